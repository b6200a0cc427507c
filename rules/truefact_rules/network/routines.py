"""Telling the calls that a page makes by itself from its user's writes, one call at a time.

Each needs evidence. That no user was seen is never enough for a call that looks meant.
"""

import re

from truefact_rules.base.payload import fold, parse_query
from truefact_rules.base.urls import path_of, query_of
from truefact_rules.base.verdict import Routine
from truefact_rules.network.activity import LONGEST_PAUSE_S, Moment
from truefact_rules.network.events import Trigger, Witness
from truefact_rules.network.purpose import CURSOR_KEYS, Purpose, Weight
from truefact_rules.web.names import vocabulary, words_of

_PRESENCE = re.compile(r"heartbeats?|keep(?:alive|sessionalive)|presence|typing|lastseen|lastactiv|imalive")
_WEAK_PRESENCE = vocabulary(
    "ping pong online alive away idle activity active touch seen viewed view views visit visits visited"
    " cursor awareness pulse beat"
)
_VIEW_STATE = re.compile(
    r"(?:ui|view|window|grid|table|panel|layout|tree|sidebar)state|scroll(?:pos|state)|lastv(?:iewed|isited)"
    r"|recent(?:ly)?(?:viewed|visited|opened)|readingposition"
)
_RESTORED_STATE = re.compile(r"(?:save|store)(?:app|application|workspace|session|tabs?)state")
_VIEW_WORDS = vocabulary(
    "scroll sidebar collapsed expanded viewport zoom pane panel splitter drawer layout restorer docked folded"
)
_VIEW_DETAILS = _VIEW_WORDS | vocabulary(
    "id key name value state view ui x y top left right width widths height size position open opened closed"
    " is active selected current last tab tabs page route url path column columns sort order by dir direction"
    " hidden visible nav menu tree mode level offset"
)
_POLLING_WORDS = vocabulary(
    "poll polling longpoll status updates changes notifications unread refresh tick progress health check"
    " checkupdates stats feed events pending sync bus"
)
_CHECKING_WORDS = vocabulary(
    "check validate validation verify available availability exists unique taken strength lint spellcheck"
    " complete completions suggest suggestions autocomplete typeahead hint hints slug slugify"
)
_COMPLETING_WORDS = vocabulary("autocomplete typeahead suggest suggestions completions spellcheck")
_ERRAND_WORDS = vocabulary(
    "confirm confirmation verify verification complete finalize finalise finish capture activate activation"
    " redeem accept magic callback return unsubscribe exchange consume claim invite invitation reset"
)
_ERRAND_KEYS = re.compile(r"token|code|secret|key|ticket|otp|session|intent|payer|payment|order|sig|hash|^t$")
_ANYBODYS_KEYS = vocabulary("n i count counter position action op do cmd method active visible token")
SHORT_PAUSE_S = 1.2
_PERSON_REACTS_S = 2.0


def routine_of(purpose: Purpose, moment: Moment, *, is_worker: bool) -> Routine | None:
    if _is_presence(purpose, moment):
        return Routine.PRESENCE
    if _is_view_state(purpose, moment):
        return Routine.VIEW_STATE
    if _is_check_while_typing(purpose, moment):
        return Routine.LOOK_UP
    if moment.is_direct or (is_worker and not purpose.is_opening):
        return None
    if _is_start_up(purpose, moment):
        return Routine.START_UP
    return Routine.POLL if _is_named_poll(purpose, moment) else None


def is_unattended(purpose: Purpose, moment: Moment, *, failed: bool) -> bool:
    """Nobody has been heard on this page, and nothing about the call suggests a user.

    It takes both, since a click that the page's own timer makes is not heard.
    """
    is_sure = moment.witness is Witness.INPUTS and moment.visit.arrived is not None
    is_harmless = moment.visit.has_scripts and purpose.weight < Weight.DELIBERATE and not failed
    return is_sure and moment.is_untouched and not moment.gesture and (is_harmless or is_a_programs(purpose))


def is_a_programs(purpose: Purpose) -> bool:
    if purpose.weight is Weight.PLAIN:
        return purpose.is_opening or bool(purpose.keys - _ANYBODYS_KEYS)
    return purpose.weight is Weight.DATA and purpose.browser_facts > 0


def is_completion(purpose: Purpose, moment: Moment) -> bool:
    """For a read: it was made for the user's typing, and not at their command."""
    return moment.is_typing or not _COMPLETING_WORDS.isdisjoint(purpose.words)


def errand_signs(purpose: Purpose, page_url: str) -> int:
    """How many signs there are that a call finishes what brought the user here: a payment, a mailed link."""
    carried = parse_query(query_of(page_url)) + parse_query(page_url.partition("#")[2].rpartition("?")[2])
    is_errand_page = not _ERRAND_WORDS.isdisjoint(words_of(path_of(page_url)))
    tokens = {value for key, value in carried if len(value) > 2 and _ERRAND_KEYS.search(key.lower())}
    if is_errand_page:
        tokens |= {segment for segment in path_of(page_url).split("/") if len(segment) > 15}
    sent = {*(str(value) for _, value in purpose.leaves), *purpose.path.split("/")}
    is_named = not _ERRAND_WORDS.isdisjoint(purpose.path_words)
    return (not tokens.isdisjoint(sent)) + (is_named and bool(tokens or is_errand_page))


def _is_presence(purpose: Purpose, moment: Moment) -> bool:
    if purpose.is_authored and not purpose.keys <= {"name", "username", *CURSOR_KEYS, "id", "typing", "user"}:
        return False
    # A call with nothing in it may be named by the folder that it is in: /heartbeat/log.
    if _PRESENCE.search(
        "".join(purpose.words if purpose.weight else words_of(purpose.path[-40:]) + purpose.words)
    ):
        return purpose.weight < Weight.DELIBERATE or not moment.is_direct or moment.is_typing
    is_asked_for = moment.is_direct if moment.witness is Witness.INPUTS else moment.gesture
    is_named = bool(purpose.words) and purpose.words[-1] in _WEAK_PRESENCE
    return is_named and not is_asked_for and purpose.method != "DELETE" and not purpose.is_authored


def _is_view_state(purpose: Purpose, moment: Moment) -> bool:
    if purpose.method == "DELETE":
        return False
    if _VIEW_STATE.search("".join(purpose.words)):
        return True
    named = [words_of(key) for key, _ in purpose.leaves if fold(key) not in CURSOR_KEYS]
    settings = [
        words_of(value) for key, value in purpose.leaves if key in ("key", "name") and isinstance(value, str)
    ]
    words = {word for each in (*named, *settings) for word in each}
    if words & (_VIEW_WORDS - {"layout"}) and words <= _VIEW_DETAILS:
        return True
    # A layout may be what the user is editing, so it is the page's own only when no click asked for it.
    is_asked_for = moment.is_direct or (moment.witness is not Witness.INPUTS and purpose.has_verb)
    if not is_asked_for and _RESTORED_STATE.search("".join(purpose.words)):
        return True
    return not is_asked_for and not _VIEW_WORDS.isdisjoint(_section_words(purpose))


def _section_words(purpose: Purpose) -> list[str]:
    """Of its name, and of the objects that it carries at the top or just below."""
    tops = purpose.sent if isinstance(purpose.sent, dict) else {}
    if any(isinstance(value, str) and " " in value for value in tops.values()):
        return []
    inner = [each for value in list(tops.values())[:20] if isinstance(value, dict) for each in value.items()]
    sections = (key for key, value in inner[:100] if isinstance(value, dict) and len(words_of(key)) > 1)
    return [*purpose.words, *(word for key in sections for word in words_of(key))]


def _is_check_while_typing(purpose: Purpose, moment: Moment) -> bool:
    if purpose.method not in ("POST", "WS") or purpose.has_verb or _CHECKING_WORDS.isdisjoint(purpose.words):
        return False
    if not _COMPLETING_WORDS.isdisjoint(purpose.words):
        return not (moment.is_direct and not moment.is_typing and purpose.is_authored)  # A suggestion box.
    of_a_field = {"username", "email", "password", "slug", "field", "handle", "domain", "name"}
    if of_a_field & purpose.path_words and not {"verify", "complete"}.intersection(purpose.words):
        return True
    has_text = any(isinstance(value, str) and value for _, value in purpose.leaves)
    return moment.is_typing and has_text and not {"verify", "complete"}.intersection(purpose.words)


def _is_start_up(purpose: Purpose, moment: Moment) -> bool:
    if moment.trigger is Trigger.LOADING:
        return moment.age <= _PERSON_REACTS_S or purpose.weight < Weight.DELIBERATE
    if moment.trigger is Trigger.DRIVER or moment.pause > LONGEST_PAUSE_S:
        return False
    if purpose.is_opening:
        return True
    is_meant = purpose.weight is Weight.DELIBERATE
    match moment.witness:
        case Witness.INPUTS:
            # A driver's polling sets the gesture flag too, so it counts only beside a call that looks meant.
            may_be_slow = is_a_programs(purpose) or (moment.visit.has_scripts and not is_meant)
            is_in_time = may_be_slow or moment.pause <= SHORT_PAUSE_S
            return moment.is_untouched and is_in_time and not (is_meant and moment.gesture)
        case Witness.GESTURES:
            is_soon = moment.pause <= SHORT_PAUSE_S and not purpose.is_authored
            return moment.is_untouched and not moment.gesture and is_soon
        case Witness.PERSON if moment.visit.has_scripts:
            if is_meant:
                return moment.age <= _PERSON_REACTS_S and moment.pause <= 0.5
            return purpose.weight is Weight.PLAIN or moment.pause <= SHORT_PAUSE_S
    return False


def _is_named_poll(purpose: Purpose, moment: Moment) -> bool:
    if not purpose.words or purpose.words[-1] not in _POLLING_WORDS or purpose.is_authored:
        return False
    if purpose.method not in ("POST", "WS") or purpose.is_write:
        return False
    if "poll" in purpose.words[-1] and not purpose.has_verb and purpose.keys & CURSOR_KEYS:
        return True
    is_unasked = moment.witness is Witness.INPUTS or (moment.tells_of_users and not moment.gesture)
    has_no_id = not re.search(r"/\d+/", purpose.path)
    is_bare = purpose.keys <= CURSOR_KEYS and has_no_id and (not purpose.has_verb or len(purpose.words) == 1)
    return (
        is_bare
        and (is_unasked or purpose.words[-1].startswith("poll"))
        and moment.trigger is not Trigger.DRIVER
    )
