"""Which records are worth a message to a webhook, and that message, in a form that Slack takes."""

import re
from typing import Literal

from msgspec import Struct

from truefact.base.printable import counted, printable
from truefact.log.records import (
    GapRecord,
    Json,
    LogRecord,
    ObservedRecord,
    RunRecord,
    SealRecord,
    WriteRecord,
)
from truefact.log.wording import brief, counts_text, request_ids_text
from truefact_rules.base.recent import Recent
from truefact_rules.base.verdict import Verdict

Event = Literal["failure", "withdrawn", "gap", "summary"]

_FAILURES_REMEMBERED = 10_000
_MAX_SECTION = 3000  # Slack refuses a longer one.
# What starts a mention or a link in the chat programs that take Slack's form, and ignore its plain text.
_ACTIVE = re.compile(r"(?<=@)|(?<=:)(?=//)|(?<=\])(?=\()|(?<=\bwww)(?=\.)", re.IGNORECASE)


class Alert(Struct, frozen=True):
    event: Event
    record: LogRecord
    header: RunRecord
    dropped: int = 0

    def payload(self) -> Json:
        """`record` is for programs, and is as the log has it."""
        text = _inert("\n".join(self._lines()))
        return {
            "text": text,
            "blocks": [{"type": "section", "text": {"type": "plain_text", "text": text, "emoji": False}}],
            "mrkdwn": False,
            "unfurl_links": False,
            "unfurl_media": False,
            "event": self.event,
            "run": self.header.run,
            "actor": self.header.actor,
            "record": self.record.json,
            **({"dropped": self.dropped} if self.event == "summary" else {}),
        }

    def _lines(self) -> list[str]:
        record, lines = self.record, []
        if isinstance(record, SealRecord):
            lines.append(f"TrueFact: run {record.verdict}: {_totals(record)}")
        elif isinstance(record, ObservedRecord):
            label = {"failure": "did not land", "gap": "gap"}.get(
                self.event, f"no failure after all ({record.verdict})"
            )
            lines.append(f"TrueFact: {label}: {brief(record)}")
            if network := record.evidence.network:
                lines += [f'Its message: "{printable(network.message, 300)}"'] if network.message else []
                lines += request_ids_text(network)[:2]
        if self.dropped:
            lines.append(f"{counted(self.dropped, 'message')} of this run could not be delivered")
        actor = [f"{name}={text}" for name, text in self.header.actor.items()]
        return [*lines, printable(", ".join([f"run {self.header.run}", *actor]), 300)]


class Alerts:
    def __init__(self) -> None:
        self._header: RunRecord | None = None
        self._failures: Recent[int | None, bool] = Recent(_FAILURES_REMEMBERED)

    def about(self, record: LogRecord) -> Alert | None:
        if isinstance(record, RunRecord):
            self._header = record
        event = self._event(record)
        return Alert(event, record, self._header) if event and self._header else None

    def _event(self, record: LogRecord) -> Event | None:
        """A write that fails again is told of once."""
        if isinstance(record, SealRecord | GapRecord):
            return "gap" if isinstance(record, GapRecord) else "summary"
        was_told = self._failures.pop(record.supersedes, False)
        if isinstance(record, WriteRecord) and record.verdict is Verdict.DID_NOT_LAND:
            if record.seq is not None:
                self._failures.put(record.seq, True)
            return None if was_told else "failure"
        return "withdrawn" if was_told else None


def _totals(seal: SealRecord) -> str:
    parts = {
        counts_text(seal.counts) or "no writes seen": True,
        f"{seal.corrected:,} corrected later": seal.corrected,
        counted(seal.gaps, "gap"): seal.gaps,
    }
    return ", ".join(part for part, holds in parts.items() if holds)


def _inert(text: str) -> str:
    """Slack's three control characters are escaped, and a zero-width space breaks up the rest."""
    escaped = _ACTIVE.sub("\u200b", text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return (
        escaped if len(escaped) <= _MAX_SECTION else re.sub(r"&\w*$", "", escaped[: _MAX_SECTION - 1]) + "…"
    )
