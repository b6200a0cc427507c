"""A record in words: an aligned line for people, and a few words for a model.

Nothing that a page or server wrote can start a new line or act on a terminal.
"""

from collections.abc import Mapping
from datetime import datetime

import click
from msgspec.structs import replace

from truefact.base.printable import counted, printable
from truefact.log.records import (
    BackgroundRecord,
    GapRecord,
    JudgedRecord,
    NetworkEvidence,
    ObservedRecord,
    UnjudgedRecord,
)
from truefact_rules.base.urls import host_of, origin_of, path_of, query_of
from truefact_rules.base.verdict import Verdict
from truefact_rules.web.request_ids import in_order

_LOOKS = {
    "landed": ("✓", "green"),
    "did-not-land": ("✗", "red"),
    "inconclusive": ("?", "yellow"),
    "pending": ("…", "cyan"),
    "excluded": ("·", "bright_black"),
    "gap": ("!", "magenta"),
    "not judged": ("!", "magenta"),
    "background": ("·", "bright_black"),
}
_METHOD_WIDTH, _PATH_WIDTH = 6, 36


def brief(record: ObservedRecord) -> str:
    if isinstance(record, GapRecord):  # Its sentence names any write.
        return printable(record.why, 400)
    why = printable(record.why or record.reason, 240)
    status = record.evidence.network and record.evidence.network.http_status
    answered = f" ({status})" if status and str(status) not in why else ""
    return f"{subject(record)}{answered}: {why}"


def subject(record: ObservedRecord) -> str:
    request = record.evidence.sole_request
    return request_subject(request) if request else printable(record.action, 100)


def request_subject(request: NetworkEvidence) -> str:
    return printable(request_name(request, host_of(request.url) + path_of(request.url)), 140)


def request_name(request: NetworkEvidence, place: str) -> str:
    """`place` is as much of its URL as is wanted."""
    return " ".join(filter(None, (request.method, place, request.operation)))


def counts_text(counts: Mapping[str, int], *, zeros: bool = False) -> str:
    return ", ".join(f"{number:,} {verdict}" for verdict, number in counts.items() if number or zeros)


def read_back_lines(read_back: int, landed: int) -> list[str]:
    return [f"Read back: {read_back:,} of {counted(landed, 'landed write')}"] if landed else []


def record_line(record: ObservedRecord, *, colour: bool, message: str | None = None) -> str:
    """Time, verdict, method, path, status, duration and why. `message` is the server's own."""
    when, label, why = clock_time(record.timestamp), record.verdict.value, printable(record.why, 400)
    network, request = record.evidence.network, record.evidence.sole_request
    if isinstance(record, GapRecord):
        target = f" ({printable(record.target, 120)})" if record.target and not record.not_judged else ""
        return f"{when}  {badge('not judged' if record.not_judged else 'gap', colour)}  {why}{target}"
    if isinstance(record, UnjudgedRecord):
        label, why = "excluded", printable(record.rule, 40)
        request = request and replace(request, page="")  # So that its host is shown.
    elif isinstance(record, BackgroundRecord):
        label, why = "background", f"{printable(record.routine, 20)}, {badge(label, colour, width=0)}: {why}"
    if said := message or (network and network.message):
        why += f' "{printable(said, 160)}"'
    if notes := _notes(record):
        why += f" [{', '.join(notes)}]"
    if network and record.verdict is not Verdict.LANDED:
        why += "".join(f" ({each})" for each in request_ids_text(network)[:1])
    if request:
        return request_line(when, label, request, why, colour=colour)
    action = printable(record.action, 100)
    return f"{when}  {badge(label, colour)}  {action:<{_METHOD_WIDTH + _PATH_WIDTH + 14}}  {why}"


def request_ids_text(request: NetworkEvidence) -> list[str]:
    """Each as its header, the most useful first."""
    return [printable(f"{name}: {value}", 170) for name, value in in_order(request.request_ids or {})]


def origin_text(record: ObservedRecord) -> str:
    """Its test and its step, if it has them."""
    return "  ".join(printable(each, 240) for each in (record.test, record.step) if each)


def request_line(when: str, label: str, request: NetworkEvidence, why: str, *, colour: bool) -> str:
    """`why` is already printable."""
    method, status = printable(request.method, 9), printable(request.http_status or "-", 3)
    columns = (
        f"{method:<{_METHOD_WIDTH}} {_place(request):<{_PATH_WIDTH}} {status:>3} {_duration(request):>8}"
    )
    return f"{when}  {badge(label, colour)}  {columns}  {why}"


def badge(label: str, colour: bool, *, width: int = 12) -> str:
    symbol, shade = _LOOKS[label]
    text = f"{label:<{width}}"
    return click.style(f"{symbol} {text}", fg=shade, bold=label == "did-not-land" or None) if colour else text


def clock_time(stamp: str) -> str:
    try:
        return f"{datetime.fromisoformat(stamp).astimezone():%H:%M:%S}"
    except (ValueError, OverflowError, OSError):
        return "--:--:--"


def _place(request: NetworkEvidence) -> str:
    url = request.url
    elsewhere = request.page is not None and origin_of(request.page) != origin_of(url)
    place = (host_of(url) if elsewhere else "") + path_of(url)
    if request.operation:
        return f"{printable(place, 60)} {printable(request.operation, 40)}"
    # The query gets what room is left in the column. The path is what names a write, so it may overflow.
    if (query := query_of(url)) and len(place) + 4 < _PATH_WIDTH:
        return printable(f"{place}?{query}", _PATH_WIDTH)
    return printable(place, 100)


def _duration(request: NetworkEvidence) -> str:
    if (millis := request.duration_ms) is None:
        return "-"
    return f"{millis:.0f} ms" if millis < 1000 else f"{millis / 1000:.1f} s"


def _notes(record: ObservedRecord) -> list[str]:
    network = record.evidence.network
    attempts = len(network.attempts or ()) if network else 0
    notes = {
        f"{attempts} attempts": attempts > 1,
        "possible duplicate": isinstance(record, JudgedRecord) and record.possible_duplicate,
        f"{record.times:,} times": record.times != 1,
        "replaces the earlier verdict": record.times == 1 and record.supersedes is not None,
        "corrects an earlier failure": isinstance(record, JudgedRecord) and record.corrects is not None,
    }
    return [note for note, holds in notes.items() if holds]
