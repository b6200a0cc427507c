"""The fields of a JSON object that speak of success or failure, before anything is known of what it is.

Every function takes the object with its keys folded.
"""

import re
from typing import Any

from msgspec import Struct

from truefact_rules.base.evidence import Seen
from truefact_rules.base.payload import MAX_ITEMS, fold, folded, whole_number
from truefact_rules.web.messages import message_in
from truefact_rules.web.names import vocabulary, words_of
from truefact_rules.web.resources import has_identity, own_keys
from truefact_rules.web.wording import Wording, wording_of

SUCCESS_FLAGS = vocabulary(
    "ok success succeeded issuccess successful issuccessful isok"
    " erfolg erfolgreich succes sucesso successo exito exitoso sukces sukses berhasil basarili"
)
STATE_KEYS = vocabulary("status result state type outcome stat ack code")
ERROR_KEYS = vocabulary(
    "error errors err errormessage errormessages errormsg errmsg errorlist formerror formerrors fielderror"
    " fielderrors validationerror validationerrors servererror nonfielderrors inputerrors exception"
)
_FAILURE_FLAGS = vocabulary("iserror haserror haserrors failed")
_FAILURE_COUNTS = vocabulary("failed failures failedcount failurecount errorcount errors")
_DEEDS = vocabulary("saved created updated deleted removed added sent valid authenticated")
_GOOD_STATES = vocabulary("ok success succeeded successful saved created updated deleted done")
_BAD_STATES = vocabulary(
    "error err fail failed failure invalid unauthorized unauthenticated forbidden ko nok"
)
# A request can be rejected, and so can the application that it rejects.
_DOUBTFUL_STATES = vocabulary(
    "rejected declined denied refused conflict duplicate expired spam aborted not partial"
)
_NO_ERROR = vocabulary(
    "200 ok n no n/a none null nil false success successful passed noerror noerrors undefined $undefined"
    " [] {}"
)
_ERROR_CODES = ("errcode", "errno", "errorcode")
_STATUS_CODES = ("code", "status", "statuscode")
_TEXT_KEYS = ("message", "msg", "errmsg", "errormessage", "detail", "reason", "messages")
_ROW_COUNTS = ("affectedrows", "affectedcount", "rowsaffected", "deletedcount", "matchedcount")
_NUMBERED_ERROR = re.compile(r"(?:err|fail).*[1-9]", re.IGNORECASE)
_MILD_LEVELS = vocabulary("warning warn info information notice")
_SURE, _DOUBTFUL = Seen.PROTOCOL_ERROR, Seen.REPLY_HINTS_FAILURE


class Flag(Struct, frozen=True):
    """A field that would mean failure in an envelope. `detail` names only keys that are listed above."""

    key: str
    seen: Seen
    detail: str


def approves(named: dict[str, Any]) -> bool:
    return (
        any(named[key] in (True, "true", "1") for key in SUCCESS_FLAGS & named.keys())
        or any(named[key] is True for key in _DEEDS & named.keys())
        or any(state_word(named[key]) in _GOOD_STATES for key in STATE_KEYS & named.keys())
    )


def refuses(named: dict[str, Any]) -> bool:
    return any(named[key] is False for key in SUCCESS_FLAGS & named.keys())


def has_text(named: dict[str, Any]) -> bool:
    return any(named.get(key) for key in _TEXT_KEYS)


def state_word(value: object) -> str:
    """The word that decides in a state such as "error", "validation_failed" or "not_found"."""
    words = words_of(value) if isinstance(value, str) and len(value) < 40 and " " not in value else []
    if not words or "no" in words or "without" in words:
        return ""
    if any(map(str.isdigit, str(value))) and not _NUMBERED_ERROR.match(str(value)):
        return ""  # A booking's or a coupon's code may spell anything.
    return words[0] if words[0] in ("not", "partial") else words[-1]


def holds_error(value: object) -> bool:
    """False for the many spellings of no error: null, "", 0, "none", [], {"title": []}, {"code": 0}."""
    if isinstance(value, str):
        word = fold(value[:40].replace(" ", "")).rstrip(".!")
        return bool(word.strip("0\r\n\t")) and word not in _NO_ERROR
    if isinstance(value, dict) and value.get("code") in (0, "0", 200) and len(value) <= 2:
        return False
    return value != 200 and _has_content(value, depth=4)


def _has_content(value: object, depth: int) -> bool:
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key != "__typename"]
    if isinstance(value, list) and depth:
        return any(_has_content(item, depth - 1) for item in value[:MAX_ITEMS])
    return bool(value) and value != "$undefined"  # As React Flight spells it.


def marks_in(named: dict[str, Any]) -> list[Flag]:
    """The surest first."""
    marks = [Flag(key, *found) for key, value in named.items() if (found := _mark(key, value, named))]
    return sorted(marks, key=lambda mark: mark.seen is _DOUBTFUL)[:20]


def _mark(key: str, value: object, named: dict[str, Any]) -> tuple[Seen, str] | None:
    if key in SUCCESS_FLAGS:
        return (_SURE, "its success flag is false") if value in (False, "false", "0") else None
    if key in _FAILURE_FLAGS and value is True:
        return _SURE, "its error flag is true"
    if key in _FAILURE_COUNTS and (type(value) is int or key not in ERROR_KEYS):
        return (_DOUBTFUL, "it counts failures") if holds_error(value) else None
    if key in ERROR_KEYS or key.endswith("usererrors"):
        # Some vendors put every message in errmsg, and the outcome in a code.
        coded = key in ("errmsg", "errormsg", "errormessage") and (_has_good_code(named) or approves(named))
        if coded or not holds_error(value):
            return None
        return _DOUBTFUL if _may_be_no_error(value, named) else _SURE, "it holds an error"
    if key in _ERROR_CODES:
        is_sure = has_text(named) and not _may_be_no_error(None, named)
        return (_SURE if is_sure else _DOUBTFUL, "it holds an error code") if holds_error(value) else None
    if key in _ROW_COUNTS:
        wrote = any(
            named.get(other) for other in ("upsertedid", "upsertedcount", "insertedcount", *_ROW_COUNTS)
        )
        return (
            (Seen.NOTHING_MATCHED, "no row was affected") if whole_number(value) == 0 and not wrote else None
        )
    if key in _STATUS_CODES and (code := whole_number(value)) is not None:
        return _code_mark(key, code, named)
    if value is False and (key in ("status", "result") or key in _DEEDS):
        alone = own_keys(named) <= {key} and not has_identity(named)
        return (_DOUBTFUL, f"`{key}` is false") if alone else None
    if key in STATE_KEYS:
        return _state_mark(key, state_word(value), named)
    if key.endswith("errors") and isinstance(value, list) and holds_error(value):
        return _DOUBTFUL, "it lists errors"
    return None


def _may_be_no_error(value: object, named: dict[str, Any]) -> bool:
    """Some vendors always fill their error field: with a word of success, a code for none, or warnings."""
    if any(key in named and not holds_error(named[key]) and named[key] is not None for key in _ERROR_CODES):
        return True
    items = value[:MAX_ITEMS] if isinstance(value, list) else [value]
    parts = [folded(item) if isinstance(item, dict) else {} for item in items]
    return wording_of(message_in(named) or "") is Wording.SUCCESS or all(map(_is_mild, parts))


def _is_mild(error: dict[str, Any]) -> bool:
    return (
        any(state_word(error.get(key)) in _MILD_LEVELS for key in ("severity", "level"))
        or any(error.get(key) is False for key in _FAILURE_FLAGS)
        or state_word(error.get("code")) in _GOOD_STATES
    )


def _state_mark(key: str, word: str, named: dict[str, Any]) -> tuple[Seen, str] | None:
    is_envelope = has_text(named) or own_keys(named) <= {key}
    # As a `code`, these are also a language and a currency.
    if word in _BAD_STATES and is_envelope and not (key == "code" and word in ("ko", "nok")):
        return _SURE, f"its `{key}` is a failure"
    if word in _BAD_STATES or (word in _DOUBTFUL_STATES and is_envelope):
        return _DOUBTFUL, f"its `{key}` may mean failure"
    return None


def _code_mark(key: str, code: int, named: dict[str, Any]) -> tuple[Seen, str] | None:
    """Success is 0, 1, 200 or 20000 by vendor, so only an HTTP error code with a message is sure."""
    is_http_error = 400 <= code < 600
    if is_http_error and has_text(named):
        return _SURE, f"its `{key}` is {code}"
    is_usual = 200 <= code < 400 or (code in (0, 1000, 10000, 20000) if key == "code" else code == 1)
    if is_usual or named.get("data") or own_keys(named) or approves(named):
        return None
    says_well = fold(message_in(named) or "").rstrip(".!") in _GOOD_STATES
    return (
        (_DOUBTFUL, f"its `{key}` may mean failure")
        if is_http_error or (has_text(named) and not says_well)
        else None
    )


def _has_good_code(named: dict[str, Any]) -> bool:
    return any(whole_number(named.get(key)) in (0, 200) for key in (*_ERROR_CODES, "code", "ret"))
