"""What takes back a reply's success though no field is named as an error: a count, a state or a message."""

import re
from typing import Any

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import folded
from truefact_rules.dialects.outcomes import doubt
from truefact_rules.dialects.payments import PENDING, asks_for_more, judge_payment, states_in
from truefact_rules.web.flags import approves
from truefact_rules.web.messages import message_in
from truefact_rules.web.names import vocabulary, words_of
from truefact_rules.web.resources import Asked, has_identity, is_resource, own_keys
from truefact_rules.web.wording import Wording, wording_of

MESSAGE_KEYS = vocabulary(
    "message msg messages detail details reason info notice flash status result response"
    " statusmessage statustext description text feedback"
)
_WRAPPERS = ("data", "result", "response", "payload", "d", "payment", "transaction", "charge")
_COUNT = re.compile(
    r"(?:n|num|total)?(?:rows?|records?|items?)?"
    r"(?:updated?|deleted?|removed|changed|changes|modified|affected|saved|inserted|imported|added|created|matched"
    r"|applied|moved|sent|written|processed|replaced)(?:rows?|records?|items?)?(?:count)?|rowcount"
)
_UNCHANGED = vocabulary("noop unchanged nochange nochanges notmodified skipped ignored")
_STEP = r"(?:action|confirm(?:ation)?|verification|2fa|mfa|t?otp|twofactor(?:auth)?|captcha|3ds|login)"
_ASKS_FOR_STEP = re.compile(
    rf"(?:requires?|needs?){_STEP}|{_STEP}(?:required|needed)|twofactor|challengename"
)
_OUTCOME_KEYS = vocabulary("code error errcode errno")
_CONVERSES = vocabulary("message messages prompt question query")
_REFUSING_VERBS = vocabulary("decline reject deny refuse block abort fail expire revoke")


def caveat_in(value: object, asked: Asked, depth: int = 2, *, approved: bool = False) -> Evidence | None:
    if isinstance(value, str):
        return None if approved else judge_message(value, asked, is_all=False)
    if not isinstance(value, dict):
        return None
    named = folded(value)
    approved = approved or approves(named)
    if found := judge_payment(named, asked) or _by_counts(named, asked, approved):
        return found
    if is_resource(named):
        return None
    if found := _by_state(named, asked) or _by_message(named, asked, approved):
        return found
    inner = (named[key] for key in _WRAPPERS if depth and isinstance(named.get(key), dict))
    return next(filter(None, (caveat_in(each, asked, depth - 1, approved=approved) for each in inner)), None)


def judge_message(text: str, asked: Asked, *, is_all: bool) -> Evidence | None:
    """What its words say against success. `is_all` when the reply holds nothing else."""
    if asked.mentions(text) or (text.isascii() and " " not in text):  # One word is a state or a name.
        return None
    wording = wording_of(text, asked.texts, asked.verbs)
    if wording is Wording.NOTHING_CHANGED:
        return doubt("its message says that nothing was changed", text)
    if wording not in (Wording.FAILURE, Wording.BAD_INPUT, Wording.TROUBLE) or asked.is_echoed_as_done(text):
        return None
    if wording is not Wording.FAILURE and not is_all:
        return None
    # A bot's answer may speak of anything.
    if is_all and wording is not Wording.TROUBLE and _CONVERSES.isdisjoint(asked.keys):
        return Evidence(Seen.REPLY_SAYS_FAILED, "its only message is of failure", message_in(text))
    return doubt("its message speaks of failure", text)


def messages_in(named: dict[str, Any]) -> list[str]:
    values = (named[key] for key in sorted(MESSAGE_KEYS & named.keys()))
    texts = (text for value in values for text in (value[:5] if isinstance(value, list) else [value]))
    return [text for text in texts if isinstance(text, str) and text]


def _by_counts(named: dict[str, Any], asked: Asked, approved: bool) -> Evidence | None:
    """Never a sure failure: saving the values that a row already has changes nothing either."""
    zeros = [key for key, value in named.items() if value in (0, "0", []) and key not in asked.keys]
    if not zeros:
        return None
    counts = {key for key in named if _COUNT.fullmatch(key)}
    others = own_keys(named) - counts
    if (
        not counts
        and others in ({"count"}, {"n"}, {"rows"})
        and not {"cart", "basket"} & set(words_of(asked.path))
    ):
        counts, others = others, set()
    if (
        not counts
        or not counts.issubset(zeros)
        or any(key.startswith("upsert") and named[key] for key in others)
    ):
        return None
    if others and (has_identity(named) or is_resource(named) or others & asked.keys):
        return None
    # An upsert's `created: false` says that it updated.
    if counts == {"created"} and named["created"] is False:
        return None
    return doubt("it counts nothing as changed") if approved or not has_identity(named) else None


def _by_state(named: dict[str, Any], asked: Asked) -> Evidence | None:
    states = states_in(named, asked)
    flags = (key for key, value in named.items() if value and key not in asked.keys)
    if any(map(asks_for_more, states)) or any(map(_ASKS_FOR_STEP.fullmatch, flags)):
        return Evidence(Seen.FURTHER_STEP)
    if _UNCHANGED.intersection(states):
        return doubt("it says that nothing was changed")
    # With an id or anything else beside it, this is a ticket or a thing that begins life as pending.
    if PENDING.intersection(states) and not (own_keys(named) or has_identity(named) or "requestid" in named):
        return Evidence(Seen.PENDING, "the reply says that it is pending")
    return None


def _by_message(named: dict[str, Any], asked: Asked, approved: bool) -> Evidence | None:
    texts = messages_in(named)
    has_more = bool(own_keys(named) - MESSAGE_KEYS or named.get("data") or has_identity(named))
    is_all = not (approved or has_more or any(wording_of(text) is Wording.SUCCESS for text in texts))
    is_all = is_all and _OUTCOME_KEYS.isdisjoint(named) and True not in named.values()
    return next(filter(None, (judge_message(text, asked, is_all=is_all) for text in texts)), None)
