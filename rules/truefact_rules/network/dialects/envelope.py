"""The `ok`, `success`, `status` and `error` envelopes, in a whole reply or in another dialect's result."""

from typing import Any

from msgspec import Struct

from truefact_rules.network.dialects.interface import Call, Dialect, Reading
from truefact_rules.network.dialects.messages import message_in
from truefact_rules.network.dialects.names import vocabulary, words_of
from truefact_rules.network.dialects.outcomes import CONFIRMED, failed, one, unclear
from truefact_rules.network.dialects.redirects import judge_json_redirect
from truefact_rules.network.dialects.resources import (
    echoes,
    has_identity,
    has_timestamps,
    own_keys,
    sent_values,
)
from truefact_rules.network.payload import MAX_ITEMS, fold, folded, whole_number
from truefact_rules.verdict import Judgement, Reason, Verdict

_MAX_WRAPPERS = 3
_SUCCESS_FLAGS = ("ok", "success", "succeeded", "issuccess", "successful", "issuccessful", "isok")
_FAILURE_FLAGS = ("iserror", "haserror", "haserrors", "failed")
_STATE_KEYS = ("status", "result", "state", "type", "outcome", "stat", "ack", "code")
_GOOD_STATES = vocabulary("ok success succeeded successful saved created updated deleted done")
_BAD_STATES = vocabulary(
    "error err fail failed failure invalid unauthorized unauthenticated forbidden ko nok"
)
_ERROR_KEYS = vocabulary(
    "error errors err errormessage errormessages errormsg errmsg errorlist formerror formerrors fielderror"
    " fielderrors validationerror validationerrors servererror nonfielderrors inputerrors"
)
_NO_ERROR = vocabulary("0 200 ok no none null nil false success successful noerror noerrors $undefined")
_ERROR_CODES = ("errcode", "errno", "errorcode")
_STATUS_CODES = ("code", "status", "statuscode")
_TEXT_KEYS = ("message", "msg", "errmsg", "errormessage", "detail", "reason", "description", "messages")
_ROW_COUNTS = ("affectedrows", "affectedcount", "rowsaffected", "deletedcount", "matchedcount")
_PROGRESS = vocabulary(
    "created imported updated inserted saved succeeded successes successful processed accepted uploaded"
    " deleted added sent successcount importedcount createdcount results"
)
_DEEDS = ("saved", "created", "updated", "deleted", "removed", "added", "sent", "valid", "authenticated")
_WRAPPERS = ("d", "data", "result", "response", "meta", "ocs", "payload", "body", "status", "form")
_FALSE_MEANS_FAILED = vocabulary(
    "add create insert save update delete remove destroy send submit login register"
)
_FALSE_MAY_BE_STATE = vocabulary("toggle like favorite favourite star follow bookmark flag vote status state")


class _Mark(Struct, frozen=True):
    """A field that would mean failure in an envelope."""

    key: str
    judgement: Judgement


def judge_envelope(value: object, sent: object = None, name: str = "") -> Judgement | None:
    """What a JSON object says of the call that it answers, or None if it says nothing.

    `sent` is the request's JSON value or fields, and `name` the operation.
    """
    return _judge(value, sent, name, _MAX_WRAPPERS)


def judge_result(value: object, sent: object = None, name: str = "") -> Judgement:
    """For the return value of a call that its protocol reports as a success."""
    words = set(words_of(name))
    if value is False:
        if "toggle" in words:
            return CONFIRMED
        sent_false = any(text == "false" for _, text in sent_values(sent))
        if words & _FALSE_MEANS_FAILED and not words & _FALSE_MAY_BE_STATE and not sent_false:
            return failed("it returned false")
        return unclear("it returned false")
    if type(value) is int and value == 0 and words & {"update", "delete", "remove"}:
        return unclear("it returned 0")
    return judge_envelope(value, sent, name) or CONFIRMED


def _judge(value: object, sent: object, name: str, wrappers: int) -> Judgement | None:
    if not isinstance(value, dict):
        return None
    named = folded(value)
    approves = _approves(named)
    if marks := _marks(named):
        pairs = sent_values(sent)
        if marks := [mark for mark in marks if not _was_asked_for(mark.key, named[mark.key], pairs, name)]:
            return _weigh(marks, named, pairs, approves)
    inner = _unwrap(named, sent, name, wrappers) if wrappers and not has_identity(named) else None
    if inner and inner.verdict is not Verdict.LANDED:
        return inner
    return CONFIRMED if approves else inner


def _approves(named: dict[str, Any]) -> bool:
    flagged = any(named.get(key) in (True, "true", "1") for key in _SUCCESS_FLAGS)
    return flagged or any(_state(named.get(key)) in _GOOD_STATES for key in _STATE_KEYS)


def _state(value: object) -> str:
    """The word that decides in a state such as "error" or "validation_failed"."""
    words = words_of(value) if isinstance(value, str) and len(value) < 40 and " " not in value else []
    return words[-1] if words and words[0] not in ("no", "not", "partial", "partially") else ""


def _marks(named: dict[str, Any]) -> list[_Mark]:
    """Every field that speaks of failure, the surest first."""
    has_text = any(named.get(key) for key in _TEXT_KEYS)
    sure: list[tuple[str, str]] = []
    doubtful: list[tuple[str, str]] = []
    for key, value in named.items():
        if key in _SUCCESS_FLAGS:
            if value in (False, "false", "0"):
                sure.append((key, f"`{key}` is false"))
        elif key in _FAILURE_FLAGS:
            if value is True:
                sure.append((key, "it is flagged as an error"))
        elif key in _ERROR_KEYS or key.endswith("usererrors"):
            # Some vendors put every message in errmsg, and the outcome in a code.
            coded = key in ("errmsg", "errormsg", "errormessage") and _has_good_code(named)
            if holds_error(value) and not coded:
                sure.append((key, "it holds an error"))
        elif key in _STATE_KEYS and _state(value) in _BAD_STATES:
            is_envelope = has_text or not own_keys(named)
            (sure if is_envelope else doubtful).append((key, f"its `{key}` is a failure"))
        elif key in _ERROR_CODES:
            if holds_error(value):
                (sure if has_text else doubtful).append((key, "it holds an error code"))
        elif key in _STATUS_CODES and has_text and (code := whole_number(value)) is not None:
            if 400 <= code < 600:
                sure.append((key, f"its `{key}` is {code}"))
            elif _is_doubtful_code(key, code, named):
                doubtful.append((key, f"its `{key}` may mean failure"))
        elif value is False and (key in ("status", "result") or key in _DEEDS):
            if own_keys(named) <= {key} and not has_identity(named):
                doubtful.append((key, f"`{key}` is false"))
        elif key.endswith("errors") and isinstance(value, list) and holds_error(value):
            doubtful.append((key, "it lists errors"))
    marks = [_Mark(key, failed(detail, named)) for key, detail in sure]
    if counted := _zero_rows(named):
        marks.append(_Mark(counted, Judgement(Reason.NOTHING_MATCHED, "no row was affected")))
    return marks + [_Mark(key, unclear(detail, named)) for key, detail in doubtful[:1]]


def holds_error(value: object, depth: int = 4) -> bool:
    """False for the many spellings of no error: null, "", 0, "none", [], {"title": []}, {"code": 0}."""
    if isinstance(value, str):
        return bool(value.strip()) and fold(value[:40].replace(" ", "")) not in _NO_ERROR
    if isinstance(value, dict):
        if value.get("code") in (0, "0", 200) and value.keys() <= {"code", "message", "msg"}:
            return False
        value = [item for key, item in value.items() if key != "__typename"]
    if isinstance(value, list):
        return bool(value) and (depth == 0 or any(holds_error(item, depth - 1) for item in value[:MAX_ITEMS]))
    return bool(value) and value != 200


def _has_good_code(named: dict[str, Any]) -> bool:
    return any(whole_number(named.get(key)) in (0, 200) for key in (*_ERROR_CODES, "code", "ret"))


def _is_doubtful_code(key: str, code: int, named: dict[str, Any]) -> bool:
    """Success is 0, 1, 200 or 20000 by vendor, so another code with no data is only a doubt."""
    if code in (0, 1000, 10000, 20000) or 200 <= code < 400 or (key != "code" and code > 0):
        return False
    said = fold(message_in(named) or "").rstrip(".!")
    return not (named.get("data") or own_keys(named) or _approves(named) or said in _GOOD_STATES)


def _zero_rows(named: dict[str, Any]) -> str | None:
    if any(named.get(key) for key in ("upsertedid", "upsertedcount", "insertedcount", *_ROW_COUNTS)):
        return None
    return next((key for key in _ROW_COUNTS if whole_number(named.get(key)) == 0), None)


def _was_asked_for(key: str, value: object, sent: set[tuple[str, str]], name: str) -> bool:
    """Marking a build as failed is answered with a failed build."""
    if key in _STATE_KEYS and isinstance(value, str):
        named_so = _state(value).startswith("fail") and {"fail", "failed"} & set(words_of(name))
        return bool(named_so) or any(text == value.lower() for _, text in sent)
    return echoes(key, value, sent)


def _weigh(
    marks: list[_Mark], named: dict[str, Any], sent: set[tuple[str, str]], approves: bool
) -> Judgement | None:
    judgement = marks[0].judgement
    keys = {mark.key for mark in marks}
    refuses = bool(keys.intersection(_SUCCESS_FLAGS))
    explained = bool(keys & _ERROR_KEYS)
    doubt = Judgement(Reason.UNCLEAR_REPLY, judgement.detail, judgement.message)
    if has_identity(named) or has_timestamps(named):
        if _blames_sent_field(named, sent):
            return judgement
        if has_timestamps(named) or any(echoes(key, named[key], sent) for key in own_keys(named)):
            return doubt if refuses and explained and not has_timestamps(named) else None
        if own_keys(named):
            return doubt if refuses or explained else None
        if not (refuses or explained):
            return doubt
    if judgement.verdict is not Verdict.DID_NOT_LAND:
        return judgement
    if any(_is_progress(named[key]) for key in _PROGRESS & named.keys()):
        return Judgement(Reason.PARTLY_FAILED, judgement.detail, judgement.message)
    if not refuses and (approves or _carries_saved_data(named, keys)):
        return doubt
    return judgement


def _blames_sent_field(named: dict[str, Any], sent: set[tuple[str, str]]) -> bool:
    """A model that comes back with {"errors": {"title": [...]}} was refused, id or no id."""
    errors = named.get("errors")
    fields = {key for key, _ in sent}
    return isinstance(errors, dict) and any(fold(key) in fields and errors[key] for key in errors)


def _is_progress(value: object) -> bool:
    return (type(value) is int and 0 < value < 10**8) or (isinstance(value, list) and bool(value))


def _carries_saved_data(named: dict[str, Any], marked: set[str]) -> bool:
    """An error beside a saved resource may be about a side effect, such as the confirmation mail."""
    if not marked <= {"error", "errors"}:
        return False
    data = named.get("data")
    return isinstance(data, dict) and has_identity(folded(data))


def _unwrap(named: dict[str, Any], sent: object, name: str, wrappers: int) -> Judgement | None:
    """An envelope inside a wrapper. It could be a resource too, so only a plain refusal is a failure."""
    present = [key for key in named if key != "typename"]
    for key in present if len(present) == 1 else [key for key in _WRAPPERS if key in named]:
        inner = _judge(named[key], sent, name, wrappers - 1)
        if inner is None:
            continue
        if inner.verdict is Verdict.LANDED:
            return inner
        within = folded(named[key])
        refuses = any(within.get(flag) is False for flag in _SUCCESS_FLAGS)
        if has_identity(within) or (own_keys(within) and key != "form" and len(within) > 1 and not refuses):
            continue
        if inner.verdict is Verdict.DID_NOT_LAND and (key == "d" or (refuses and len(present) == 1)):
            return inner if key in _WRAPPERS or not own_keys(within) else unclear(inner.detail, inner.message)
        return unclear(f"inside the reply, {inner.detail}".removesuffix(", "), inner.message)
    return None


def _read(call: Call) -> Reading | None:
    request, body = call.request, call.landing.json
    if body is False:
        return one(unclear("the reply is `false`"))
    if not isinstance(body, dict | list):
        return None
    sent = request.form or request.json
    name = request.path.rpartition("/")[2]
    if isinstance(body, list):
        return _read_batch(body, sent)
    judgement = judge_envelope(body, sent, name)
    if judgement is None:
        return one(judge_json_redirect(body, request))
    if judgement.verdict is not Verdict.LANDED and call.reply.status == 201:
        # 201 says that a resource was made, and this may be it. Some frameworks answer every POST so.
        named = folded(body)
        if has_identity(named):
            return None
        if own_keys(named) and not any(named.get(flag) is False for flag in _SUCCESS_FLAGS):
            return one(unclear(f"the status says created, but {judgement.detail}", judgement.message))
    # A 202's "ok" says that it was queued, not that it was done.
    return None if judgement is CONFIRMED and call.reply.status == 202 else one(judgement)


def _read_batch(body: list[Any], sent: object) -> Reading | None:
    """A list is a batch's answer only when each entry is an envelope."""
    entries = [folded(entry) if isinstance(entry, dict) else {} for entry in body[:MAX_ITEMS]]
    is_envelope = (
        any(isinstance(entry.get(flag), bool) for flag in _SUCCESS_FLAGS) or holds_error(entry.get("error"))
        for entry in entries
    )
    if not entries or not all(is_envelope):
        return None
    pairs = sent_values(sent)
    items = []
    for entry in entries:
        marks = [mark for mark in _marks(entry) if not echoes(mark.key, entry[mark.key], pairs)]
        items.append((_weigh(marks, entry, pairs, _approves(entry)) if marks else None) or CONFIRMED)
    return Reading(items=items)


DIALECT = Dialect(name="envelope", read=_read)
