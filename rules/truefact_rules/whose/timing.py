"""Evidence in when a call was sent: at a press, after some input, or while the page was loading."""

from collections.abc import Iterator

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import parse_query
from truefact_rules.base.urls import path_of, query_of
from truefact_rules.traffic.activity import LONGEST_PAUSE_S, Moment
from truefact_rules.traffic.events import Source, Trigger, Witness
from truefact_rules.traffic.purpose import CURSOR_KEYS, Purpose
from truefact_rules.whose.names import name_evidence

_SHORT_PAUSE_S = 1.2
_PERSON_REACTS_S = 2.0
_SHORTEST_TOKEN, _SHORTEST_TOKEN_IN_PATH = 6, 16
_TOKEN_NAMES = ("token", "code", "secret", "key", "ticket", "session_id", "intent", "payerid")


def timing_evidence(purpose: Purpose, moment: Moment, source: Source) -> Iterator[Evidence]:
    if moment.is_direct:
        yield Evidence(Seen.PRESSED)
    elif not source.is_worker and _is_loading(purpose, moment):
        yield Evidence(Seen.WHILE_LOADING)
        if source.is_popup and not moment.visit.has_scripts and _may_be_meant(purpose):
            yield Evidence(Seen.CARRIES_LINK_TOKEN, "so slight a popup was opened to make this call")
        elif _carries_link_token(purpose, moment.visit.url):
            yield Evidence(Seen.CARRIES_LINK_TOKEN)
    elif moment.is_prompted or not moment.tells_of_users:
        yield Evidence(Seen.AFTER_INPUT, "" if moment.tells_of_users else "the capture does not show inputs")
    elif not source.is_worker and _would_be_heard(purpose, moment):
        yield Evidence(Seen.NO_INPUT)


def _may_be_meant(purpose: Purpose) -> bool:
    """It looks meant, or at least is named like no read and no call of the page's own."""
    return purpose.looks_meant or not (list(name_evidence(purpose)) or _has_only_cursors(purpose))


def _has_only_cursors(purpose: Purpose) -> bool:
    return bool(purpose.keys) and purpose.keys <= CURSOR_KEYS


def _would_be_heard(purpose: Purpose, moment: Moment) -> bool:
    """A click that the page's own timer makes is not heard, so it must also look like a program's call."""
    is_a_programs = moment.visit.has_scripts or _has_only_cursors(purpose)
    return moment.witness is Witness.INPUTS and moment.visit.arrived is not None and is_a_programs


def _is_loading(purpose: Purpose, moment: Moment) -> bool:
    """The more a call looks meant, the sooner after the page's other requests it must have come."""
    if moment.trigger is Trigger.LOADING:
        return moment.age <= _PERSON_REACTS_S or not purpose.looks_meant
    if moment.trigger is Trigger.DRIVER or moment.pause > LONGEST_PAUSE_S or not moment.is_untouched:
        return False
    is_soon = moment.pause <= _SHORT_PAUSE_S or (moment.visit.has_scripts and not purpose.looks_meant)
    match moment.witness:
        case Witness.INPUTS:
            # A driver's polling sets the gesture flag too, so it counts only beside a call that looks meant.
            return is_soon and not (purpose.looks_meant and moment.gesture)
        case Witness.GESTURES:
            return is_soon and not (moment.gesture or purpose.carries_text)
        case Witness.PERSON if moment.visit.has_scripts:
            return is_soon and (moment.age <= _PERSON_REACTS_S or not purpose.looks_meant)
    return False


def _carries_link_token(purpose: Purpose, page_url: str) -> bool:
    """As a payment's return page and a mailed link do, to finish what brought the user there."""
    carried = parse_query(query_of(page_url)) + parse_query(page_url.partition("#")[2].rpartition("?")[2])
    named = (value for key, value in carried if key.lower().endswith(_TOKEN_NAMES))
    tokens = {value for value in named if len(value) >= _SHORTEST_TOKEN or purpose.has_verb}
    if purpose.has_verb or "token" in purpose.keys:
        tokens |= {
            segment for segment in path_of(page_url).split("/") if len(segment) >= _SHORTEST_TOKEN_IN_PATH
        }
    return not tokens.isdisjoint([*(str(value) for _, value in purpose.leaves), *purpose.path.split("/")])
