"""One aligned line for a record: time, verdict, method, path, status, duration, why."""

from datetime import datetime
from typing import Any

import click

from truefact.base.printable import printable
from truefact.log.fields import count_of, is_not_judged
from truefact.log.records import Record
from truefact_rules.base.urls import host_of, origin_of, path_of, query_of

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


def record_line(record: Record, *, colour: bool, message: str | None = None) -> str:
    """For a record with a verdict, a gap or an unjudged request. `message` is the server's own."""
    when = clock_time(record.get("timestamp"))
    why = printable(record.get("why", ""), 400)
    if is_not_judged(record):
        return f"{when}  {badge('not judged', colour)}  {why}"
    if record.get("kind") == "gap":
        target = f" ({printable(record['target'], 120)})" if record.get("target") else ""
        return f"{when}  {badge('gap', colour)}  {why}{target}"
    network = _mapping(_mapping(record.get("evidence")).get("network"))
    label = str(record.get("verdict"))
    if record.get("kind") == "unjudged":
        label, why = "excluded", printable(record.get("rule", ""), 40)
        network = {**network, "page": ""}  # So that its host is shown.
    elif record.get("kind") == "background":
        why = f"{printable(record.get('routine', ''), 20)}, {badge(label, colour, width=0)}: {why}"
        label = "background"
    message = message or network.get("message")
    if message:
        why += f' "{printable(message, 160)}"'
    if notes := _notes(record, network):
        why += f" [{', '.join(notes)}]"
    if network and "transactions" not in record["evidence"]:
        return request_line(when, label, network, why, colour=colour)
    action = printable(record.get("action", ""), 100)
    return f"{when}  {badge(label, colour)}  {action:<{_METHOD_WIDTH + _PATH_WIDTH + 14}}  {why}"


def request_line(when: str, label: str, network: Record, why: str, *, colour: bool) -> str:
    """`network` is shaped as `evidence.network`; `why` is already printable."""
    method = printable(network.get("method", ""), 9)
    status = printable(network.get("status") or "-", 3)
    columns = (
        f"{method:<{_METHOD_WIDTH}} {_place(network):<{_PATH_WIDTH}} {status:>3} {_duration(network):>8}"
    )
    return f"{when}  {badge(label, colour)}  {columns}  {why}"


def badge(label: str, colour: bool, *, width: int = 12) -> str:
    symbol, shade = _LOOKS.get(label, ("?", "yellow"))
    text = f"{printable(label, 12):<{width}}"
    return click.style(f"{symbol} {text}", fg=shade, bold=label == "did-not-land" or None) if colour else text


def clock_time(stamp: object) -> str:
    try:
        return f"{datetime.fromisoformat(str(stamp)).astimezone():%H:%M:%S}"
    except (ValueError, OverflowError, OSError):
        return "--:--:--"


def _place(network: Record) -> str:
    url = str(network.get("url", ""))
    elsewhere = "page" in network and origin_of(str(network["page"])) != origin_of(url)
    place = (host_of(url) if elsewhere else "") + path_of(url)
    if operation := network.get("operation"):
        return f"{printable(place, 60)} {printable(operation, 40)}"
    # The query gets what room is left in the column. The path is what names a write, so it may overflow.
    if (query := query_of(url)) and len(place) + 4 < _PATH_WIDTH:
        return printable(f"{place}?{query}", _PATH_WIDTH)
    return printable(place, 100)


def _duration(network: Record) -> str:
    millis = network.get("durationMs")
    if not isinstance(millis, int | float):
        return "-"
    return f"{millis:.0f} ms" if millis < 1000 else f"{millis / 1000:.1f} s"


def _notes(record: Record, network: Record) -> list[str]:
    attempts = network.get("attempts")
    notes = [f"{len(attempts)} attempts"] if isinstance(attempts, list) and len(attempts) > 1 else []
    if record.get("possibleDuplicate"):
        notes.append("possible duplicate")
    if (count := count_of(record)) != 1:
        notes.append(f"{count:,} times")
    elif record.get("supersedes") is not None:
        notes.append("replaces the earlier verdict")
    if record.get("corrects") is not None:
        notes.append("corrects an earlier failure")
    return notes


def _mapping(value: Any) -> Record:
    return value if isinstance(value, dict) else {}
