"""Which failures a landed write puts right: the same job done wrong, or a refusal that the page expected.

A corrected failure keeps its verdict, and no longer fails the run.
"""

import re
from difflib import SequenceMatcher

from msgspec import Struct

from truefact_rules.base.payload import fold
from truefact_rules.base.recent import Recent
from truefact_rules.base.verdict import Reason
from truefact_rules.traffic.outputs import Attempt
from truefact_rules.traffic.purpose import Purpose
from truefact_rules.web.names import vocabulary, words_of
from truefact_rules.web.signin import is_one_time_code, is_password

_MAX_FAILURES, _MAX_EXPECTED = 50, 8
_IDENTIFYING = vocabulary("id ids sku item product variant pk isbn asin")
_OF_THE_REQUEST = vocabulary("form build session request client mutation trace unique correlation tab window")
_NAMING = vocabulary("name title text label subject message comment body content firstname lastname fullname")
_RANDOM = re.compile(r"[\w-]{16,}")


class Resubmission(Struct, frozen=True, kw_only=True):
    """A write as a form: where it goes and what it holds."""

    paths: frozenset[str]
    """Its own, and for a failure the action of the form that came back."""
    names: frozenset[str]
    values: tuple[tuple[str, object], ...] = ()
    came_back: bool = False
    """It failed, and its form is before the user again with the errors marked."""
    key: bytes | None = None
    """The same for copies of one request."""
    press: float = 0.0
    """When the last input before it came. Calls that share it were sent by the page with no user between."""
    is_upload: bool = False
    complaint: str = ""
    """What the server said of it, in lower case."""


def values_of(purpose: Purpose) -> tuple[tuple[str, object], ...]:
    return tuple(purpose.leaves[:100])


class _Failure(Struct, frozen=True):
    number: int
    attempt: Attempt
    form: Resubmission


class Corrections:
    def __init__(self) -> None:
        self._by_url: Recent[tuple[str, str], list[_Failure]] = Recent(1024)
        self._by_frame: Recent[str, list[_Failure]] = Recent(256)
        self._landed: Recent[tuple[bytes | None, float], int] = Recent(256)
        self._refused: Recent[str, list[_Failure]] = Recent(256)
        self._unsent: Recent[tuple[str, str], list[int]] = Recent(256)

    def forget(self) -> None:
        for failures in (self._by_url, self._by_frame, self._unsent, self._refused, self._landed):
            failures.clear()

    def failed(self, number: int, attempt: Attempt, form: Resubmission | None) -> int | None:
        """Gives the number of a copy that has landed already, and so puts it right."""
        if attempt.judgement.reason is Reason.VALIDATION_ERROR:  # Only its page tells which form it was.
            page = attempt.sent.source.tab, attempt.sent.source.page_url
            self._unsent.put(page, [*self._unsent.get(page, [])[-_MAX_FAILURES:], number])
        if form is None:
            return None
        sent, failure = attempt.sent, _Failure(number, attempt, form)
        if self._landed.get((form.key, form.press)) == number:  # Later evidence has overturned it.
            del self._landed[form.key, form.press]
        if sent.method in ("PUT", "PATCH"):
            place = sent.source.context, sent.url
            self._by_url.put(place, [*self._by_url.get(place, [])[-_MAX_FAILURES:], failure])
        # After a failure that may have applied, an edited copy may be a second thing.
        is_refusal = not attempt.judgement.may_have_applied and (attempt.status or 0) < 500
        if form.came_back or (is_refusal and sent.method in ("POST", "WS")):
            earlier = self._by_frame.get(sent.source.frame, [])[-_MAX_FAILURES:]
            self._by_frame.put(sent.source.frame, [*earlier, failure])
        if not is_refusal:
            return None
        self._refused.put(
            sent.source.tab, [*self._refused.get(sent.source.tab, [])[-_MAX_EXPECTED:], failure]
        )
        return self._landed.get((form.key, form.press)) if form.key else None

    def corrected_by(self, number: int, attempt: Attempt, form: Resubmission | None) -> tuple[int, ...]:
        """The failures' numbers, latest first."""
        sent, corrected = attempt.sent, set[int]()
        if sent.user_action:
            corrected.update(self._unsent.pop((sent.source.tab, sent.source.page_url), ()))
        if form and form.key:
            self._landed.put((form.key, form.press), number)
            twins = self._refused.get(sent.source.tab, ())
            corrected |= {
                each.number for each in twins if (each.form.key, each.form.press) == (form.key, form.press)
            }
        for failures, puts_right in (
            (self._refused.get(sent.source.tab), _was_expected),
            (self._by_url.get((sent.source.context, sent.url)), _overwrites),
            (self._by_frame.get(sent.source.frame), _resubmits),
        ):
            if failures and form:
                earlier = (each for each in failures if each.attempt.sent.began < sent.began)
                corrected |= {each.number for each in earlier if puts_right(each, attempt, form)}
                failures[:] = [each for each in failures if each.number not in corrected]
        return tuple(sorted(corrected - {number}, reverse=True))

    def left_page(self, frame: str) -> None:
        """A form filled in afresh is another write, not a correction."""
        self._by_frame.pop(frame, None)


def _was_expected(failure: _Failure, attempt: Attempt, form: Resubmission) -> bool:
    """The refusal was a step on the way, and this write is what the user was after. A side request is not."""
    refused, sent = failure.attempt, attempt.sent
    if not refused.answered_by(attempt):
        return False
    if refused.status in (401, 403) and any(map(is_password, failure.form.names)):
        return any(map(is_one_time_code, form.names))  # It asked for a second factor.
    # The page made sure of a folder, which was there already, and went on to put something in it.
    exists = refused.status in (405, 409, 412) or "exist" in failure.form.complaint
    is_within = sent.url.startswith(refused.sent.url.rstrip("/") + "/") and sent.method == "PUT"
    goes_on = failure.form.press == form.press and not failure.form.is_upload
    return exists and goes_on and (form.is_upload or is_within)


def _overwrites(failure: _Failure, attempt: Attempt, form: Resubmission) -> bool:
    if attempt.sent.method == "PUT":
        return failure.attempt.sent.method == "PUT" or not _is_another_thing(failure.form, form)
    same_fields = failure.form.names <= form.names and _keys(failure.form) <= _keys(form)
    return attempt.sent.method == "PATCH" and same_fields and not _is_another_thing(failure.form, form)


def _resubmits(failure: _Failure, attempt: Attempt, form: Resubmission) -> bool:
    failed, sent = failure.form, failure.attempt.sent
    if sent.operation != attempt.sent.operation or failed.paths.isdisjoint(form.paths):
        return False
    shared, either = failed.names & form.names, failed.names | form.names
    if (len(shared) * 2 < len(either) and not failed.names < form.names) or _is_another_thing(failed, form):
        return False
    if failed.came_back:
        return True
    if (sent.method, sent.url) != (attempt.sent.method, attempt.sent.url) or not failure.attempt.answered_by(
        attempt
    ):
        return False
    changes = [
        (key, old, new) for key, old, new in _changes(failed, form) if not _is_of_the_request(key, old)
    ]
    unexplained = [key for key, old, new in changes if not _is_mended(key, old, new, failed.complaint)]
    if any(fold(key) in _NAMING for key in unexplained):
        return False
    # Something ties the two together: a value that stayed, a change that answers the error, or a lone field.
    stayed = any(value not in ("", None) for _, value in set(failed.values) & set(form.values))
    is_invalid = failure.attempt.status in (400, 422) and len(failed.values) == 1
    return bool(form.values) and (stayed or len(unexplained) < len(changes) or is_invalid or not changes)


def _is_another_thing(failed: Resubmission, landed: Resubmission) -> bool:
    return any(
        _IDENTIFYING.intersection(words_of(key)[-1:]) and old and not _is_of_the_request(key, old)
        for key, old, _ in _changes(failed, landed)
    )


def _is_of_the_request(key: str, value: str) -> bool:
    """An id that is made anew for each sending."""
    words = words_of(key)
    return bool(_OF_THE_REQUEST.intersection(words)) or (words == ["id"] and bool(_RANDOM.fullmatch(value)))


def _is_mended(key: str, old: str, new: str, complaint: str) -> bool:
    is_blamed = bool(key) and re.search(rf"\b{'.?'.join(words_of(key))}\b", complaint) is not None
    if not old.strip() or is_blamed or old.lower() in new.lower() or (new and new.lower() in old.lower()):
        return True
    return fold(key) not in _NAMING and SequenceMatcher(None, old, new).ratio() > 0.7


def _changes(failed: Resubmission, landed: Resubmission) -> list[tuple[str, str, str]]:
    old, new = _texts(failed), _texts(landed)
    return [(key, old.get(key, ""), text) for key, text in new.items() if old.get(key, "") != text]


def _texts(form: Resubmission) -> dict[str, str]:
    texts: dict[str, str] = {}
    for key, value in form.values:
        text = "" if value is None else str(value)
        texts[key] = f"{texts[key]},{text}"[:400] if key in texts else text
    return texts


def _keys(form: Resubmission) -> set[str]:
    """With JSON Patch, the paths are the fields."""
    return {str(value) if key == "path" else key for key, value in form.values}
