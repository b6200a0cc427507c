"""The last word on each recent write, and the answers that follow from it."""

import re
from collections import Counter

from msgspec import Struct

from truefact.log.advice import explained, inert, without_advice, without_step
from truefact.log.records import (
    BackgroundRecord,
    GapRecord,
    JudgedRecord,
    LogRecord,
    NetworkEvidence,
    ObservedRecord,
    WriteRecord,
)
from truefact.log.requests import requests_of
from truefact.log.standing import Standing
from truefact.log.wording import brief, subject
from truefact_rules.base.patterns import url_matches
from truefact_rules.base.recent import Recent
from truefact_rules.base.verdict import Reason, Verdict

MAX_REMEMBERED = 5000
_MAX_LISTED = 8
_NOT_JUDGED = "not judged"


class Mention(Struct):
    """A write; or a gap or background call, with no `verdict`. `requests` are method, URL and operation."""

    verdict: str
    line: str
    action: str = ""
    requests: tuple[tuple[str, str, str], ...] = ()
    may_have_applied: bool = False
    reported: bool = False


class WriteHistory:
    def __init__(self) -> None:
        self._entries: Recent[object, Mention] = Recent(MAX_REMEMBERED)
        self._standing = Standing()

    def add(self, record: LogRecord, message: str | None = None, *, reported: bool = False) -> None:
        """`message` is the server's own, already redacted."""
        if not isinstance(record, ObservedRecord):
            return
        key = object() if record.seq is None else record.seq
        requests = tuple(map(request_key, requests_of(record)))
        earlier = self._entries.pop(record.supersedes, None)
        line = _line(record, message)
        for seq in self._standing.take(record, lambda _: line):
            if corrected := self._entries.get(seq):
                corrected.line = f"{without_step(corrected.line)} [since corrected]"
        if isinstance(record, GapRecord) and record.not_judged:
            self._entries.put(key, Mention(_NOT_JUDGED, line, "", requests, may_have_applied=True))
        elif isinstance(record, GapRecord):
            self._entries.put(key, Mention("", f"not observed: {inert(without_advice(record.why), 200)}"))
        elif isinstance(record, WriteRecord):
            if earlier and earlier.reported and earlier.verdict:
                line += " [replaces the earlier verdict]"
            entry = Mention(record.verdict, line, record.action, requests, record.may_have_applied, reported)
            self._entries.put(key, entry)
        elif isinstance(record, BackgroundRecord) and record.verdict is Verdict.LANDED and record.times:
            # Never news, but a "no" to a question about it would invite a duplicate.
            line += " [sent by the page itself]"
            self._entries.put(key, Mention("", line, "", requests, may_have_applied=True, reported=True))

    def news(self) -> list[str]:
        """What has not been reported yet. When there is much, what went wrong comes before what landed."""
        fresh = [entry for entry in self._entries.values() if not entry.reported]
        overflowed = len(fresh) >= MAX_REMEMBERED
        for entry in fresh:
            entry.reported = True
        return listed(fresh) + (
            ["and earlier ones that are forgotten; see run_verdict"] if overflowed else []
        )

    def like(self, pattern: str, method: str) -> list[Mention]:
        return [
            entry
            for entry in self._entries.values()
            if any(is_like(request, pattern, method) for request in entry.requests)
            or (entry.verdict and not entry.requests and pattern.lower() in entry.action.lower())
        ]

    def failures(self) -> list[Mention]:
        """Those that stand."""
        return [
            Mention(Verdict.DID_NOT_LAND if failure.judged else _NOT_JUDGED, failure.text)
            for failure in self._standing.failures
        ]

    @property
    def is_whole(self) -> bool:
        return len(self._entries) < MAX_REMEMBERED


def request_key(network: NetworkEvidence) -> tuple[str, str, str]:
    return network.method, network.url, network.operation or ""


def is_like(request: tuple[str, str, str], pattern: str, method: str) -> bool:
    """A pattern that names a path must cover it, so that /order is not answered by /order/7/cancel."""
    own_method, url, operation = request
    if method and method.upper() != own_method:
        return False
    if "/" in pattern or "*" in pattern:
        return url_matches(pattern, url) or url_matches(f"*://{pattern}", url)
    return pattern.lower() in f"{url.partition('://')[2].partition('/')[2]} {operation}".lower()


def loosened(pattern: str) -> str:
    """Its last word, since a model only guesses at a URL, and a wrong no invites a duplicate."""
    words = re.findall(r"[^\W\d_]{3,}", pattern.partition("?")[0])
    return words[-1].removesuffix("s") if words else pattern


def listed(entries: list[Mention]) -> list[str]:
    repeats = Counter(entry.line for entry in entries)
    verdicts = {entry.line: entry.verdict for entry in entries}
    urgency = {Verdict.DID_NOT_LAND.value: 3, _NOT_JUDGED: 2, Verdict.LANDED.value: 0}
    shown = set(sorted(repeats, key=lambda line: urgency.get(verdicts[line], 1))[-_MAX_LISTED:])
    lines = [line + (f" (x{times})" if times > 1 else "") for line, times in repeats.items() if line in shown]
    rest = Counter(entry.verdict or "not observed" for entry in entries if entry.line not in shown)
    if rest:
        lines.append("and " + ", ".join(f"{number:,} more {verdict}" for verdict, number in rest.items()))
    return lines


def _line(record: ObservedRecord, message: str | None) -> str:
    if not isinstance(record, JudgedRecord):
        return f"{_NOT_JUDGED}: {explained(record)}"
    if record.verdict is not Verdict.LANDED:
        line = f"{record.verdict} {explained(record, message)}"
    else:
        line = inert(f"landed {brief(record) if record.reason == Reason.QUEUED.code else subject(record)}")
    return line + (" [possible duplicate]" if record.possible_duplicate else "")
