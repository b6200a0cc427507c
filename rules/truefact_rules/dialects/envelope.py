"""The `ok`, `success`, `status` and `error` envelopes, in a whole reply or in another dialect's result.

A mark of failure counts only if the request did not ask for it and the object is no saved resource.
"""

from typing import Any

from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen, Side
from truefact_rules.base.payload import MAX_ITEMS, fold, folded, object_at
from truefact_rules.dialects.caveats import caveat_in
from truefact_rules.dialects.interface import Call, Dialect, Reading
from truefact_rules.dialects.misgivings import misgiving_in, refusal_within
from truefact_rules.dialects.outcomes import CONFIRMED, doubt, failed, one, unreadable
from truefact_rules.dialects.payments import judge_payment
from truefact_rules.dialects.redirects import judge_json_redirect
from truefact_rules.dialects.stray_output import json_in
from truefact_rules.web.flags import (
    ERROR_KEYS,
    STATE_KEYS,
    SUCCESS_FLAGS,
    Flag,
    approves,
    has_text,
    holds_error,
    marks_in,
    refuses,
    state_word,
)
from truefact_rules.web.messages import message_in
from truefact_rules.web.names import vocabulary, words_of
from truefact_rules.web.resources import Asked, asked_by, has_identity, has_timestamps, own_keys

_MAX_WRAPPERS = 3
_WRAPPERS = ("d", "data", "result", "response", "meta", "ocs", "payload", "body", "content", "status")
_PROGRESS = vocabulary(
    "created imported updated inserted saved succeeded successes successful processed accepted uploaded"
    " deleted added sent successcount importedcount createdcount results"
)
_FALSE_MEANS_FAILED = vocabulary(
    "add create insert save update delete remove destroy send submit login register"
)
_FALSE_MAY_BE_STATE = vocabulary("like favorite favourite star follow bookmark flag vote status state")


def judge_envelope(value: object, sent: object = None, name: str = "") -> Evidence | None:
    """What a JSON object says of the call that it answers, or None if it says nothing.

    `sent` is the request's JSON value or fields, and `name` the operation.
    """
    return _judge_whole(value, Asked(sent, name))


def judge_result(value: object, sent: object = None, name: str = "") -> Evidence:
    """For the return value of a call that its protocol reports as a success."""
    return judge_result_of(Asked(sent, name), value, name)


def judge_result_of(asked: Asked, value: object, name: str) -> Evidence:
    """The same, for one of several results that answer one request."""
    words = set(words_of(name))
    if value is False and "toggle" not in words:
        is_verdict = words & _FALSE_MEANS_FAILED and not words & _FALSE_MAY_BE_STATE
        sure = is_verdict and not asked.mentions(False)
        return failed("it returned false") if sure else doubt("it returned false")
    if type(value) is int and value == 0 and words & {"update", "delete", "remove"}:
        return doubt("it returned 0")
    return _judge_whole(value, asked) or misgiving_in(value, asked) or CONFIRMED


def _judge_whole(value: object, asked: Asked) -> Evidence | None:
    found = _judge(value, asked, _MAX_WRAPPERS)
    if found and found.side is not Side.SUCCESS:
        return found
    return caveat_in(value, asked) or (found and (refusal_within(value, asked) or found))


def _judge(value: object, asked: Asked, wrappers: int) -> Evidence | None:
    if not isinstance(value, dict):
        return None
    named = folded(value)
    if marks := [mark for mark in marks_in(named) if not _was_asked_for(mark.key, named[mark.key], asked)]:
        return _weigh(marks, named, asked)
    inner = _unwrap(named, asked, wrappers) if wrappers and not has_identity(named) else None
    if inner and inner.side is not Side.SUCCESS:
        return inner
    return CONFIRMED if approves(named) else inner


def _was_asked_for(key: str, value: object, asked: Asked) -> bool:
    """Marking a build as failed is answered with a failed build."""
    if key in STATE_KEYS and isinstance(value, str) and (word := state_word(value)):
        return asked.orders(word) or asked.mentions(value)
    return asked.is_repeated_by(key, value)


def _weigh(marks: list[Flag], named: dict[str, Any], asked: Asked) -> Evidence | None:
    found = Evidence(marks[0].seen, marks[0].detail, message_in(named))
    unsure = replace(found, seen=Seen.REPLY_HINTS_FAILURE)
    keys = {mark.key for mark in marks}
    flagged, explained = bool(keys & SUCCESS_FLAGS), bool(keys & ERROR_KEYS)
    repeats = any(asked.is_repeated_by(key, named[key]) for key in own_keys(named))
    if has_identity(named) or has_timestamps(named):
        if "errors" in keys and _blames_sent_field(named, asked):
            return found
        if has_identity(named) and has_timestamps(named):
            return None
        if own_keys(named):
            says_why = explained or has_text(named)
            is_suspect = (flagged and says_why) if repeats else (flagged or says_why)
            return unsure if is_suspect else None
        if not (flagged or explained):
            return unsure
    elif repeats and keys <= STATE_KEYS and not has_text(named):
        return None
    if found.side is not Side.FAILURE:
        return found
    if any(_is_progress(named[key]) for key in _PROGRESS & named.keys()):
        return replace(found, seen=Seen.PARTLY_FAILED)
    # An error beside a saved resource may be about a side effect, such as the confirmation mail.
    beside_resource = keys <= {"error", "errors"} and has_identity(folded(object_at(named, "data")))
    # A submission or a job that was made, and has a number, may record a failure of its own.
    made = f"{fold(asked.name).removesuffix('s')}id"
    is_made = made not in asked.keys and bool(named.get(made)) and bool(keys & STATE_KEYS)
    return unsure if not flagged and (approves(named) or beside_resource or is_made) else found


def _blames_sent_field(named: dict[str, Any], asked: Asked) -> bool:
    """A model that comes back with {"errors": {"title": [...]}} was refused, id or no id."""
    return any(errors and fold(field) in asked.keys for field, errors in object_at(named, "errors").items())


def _is_progress(value: object) -> bool:
    """A count or a list. A larger number is a timestamp."""
    return (type(value) is int and 0 < value < 10**8) or (isinstance(value, list) and bool(value))


def _unwrap(named: dict[str, Any], asked: Asked, wrappers: int) -> Evidence | None:
    """An envelope inside a wrapper. It could be a resource too, so only a plain refusal is a failure."""
    present = [key for key in named if key != "typename"]
    is_alone = len(present) == 1
    for key in present if is_alone else [key for key in _WRAPPERS if key in named]:
        inner = _judge(named[key], asked, wrappers - 1)
        if inner is None:
            continue
        if inner.side is Side.SUCCESS:
            return inner
        within = folded(named[key])
        only_wraps = not marks_in(within)
        if not only_wraps and (has_identity(within) or (own_keys(within) and not refuses(within))):
            continue
        is_plain = (
            only_wraps or key == "d" or (refuses(within) and (key in _WRAPPERS or not own_keys(within)))
        )
        return inner if is_alone and is_plain else replace(inner, seen=Seen.REPLY_HINTS_FAILURE)
    return None


def _read(call: Call) -> Reading | None:
    request, body = call.request, json_in(call.landing)
    if not isinstance(body, dict | list):
        return None
    asked = asked_by(request)
    if isinstance(body, list):
        return _read_batch(body, asked)
    found = _judge_whole(body, asked)
    if found and found.seen is Seen.PENDING and call.reply.status == 202:
        return None
    if found is None:
        return one(judge_json_redirect(body, request))
    if found.side is not Side.SUCCESS and call.reply.status == 201:
        # 201 says that a resource was made, and this may be it. Some frameworks answer every POST so.
        named = folded(body)
        if has_identity(named):
            payment = judge_payment(named, asked)
            return one(payment and (payment if payment.side is Side.DOUBT else doubt(payment.detail)))
        if own_keys(named) and not refuses(named):
            return one(doubt(f"the status says created, but {found.detail}", found.message))
    # A 202's "ok" says that it was queued, not that it was done.
    return None if found is CONFIRMED and call.reply.status == 202 else one(found)


def _read_batch(body: list[Any], asked: Asked) -> Reading | None:
    """A list is a batch's answer only when each entry is an envelope."""
    entries = body[:MAX_ITEMS]
    if not entries or not all(map(_is_envelope, entries)):
        return None
    items = [_judge(entry, asked, wrappers=0) or CONFIRMED for entry in entries]
    if len(body) > MAX_ITEMS:
        items.append(unreadable(f"only the first {MAX_ITEMS} items were read"))
    return Reading(items=items)


def _is_envelope(entry: object) -> bool:
    named = folded(object_at(entry))
    flagged = any(isinstance(named[key], bool) for key in named.keys() & {*SUCCESS_FLAGS, "error"})
    is_rpc = "jsonrpc" in named or ("data" in named and named.keys() <= {"data", "errors", "extensions"})
    return flagged or is_rpc or holds_error(named.get("error"))


DIALECT = Dialect(name="envelope", read=_read)
