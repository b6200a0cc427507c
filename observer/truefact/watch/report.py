"""What a person sees while writes are judged, and the summary at the end."""

import shlex
import traceback
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from truefact.base.printable import counted, json_line, printable
from truefact.log.recorder import Recorder
from truefact.log.records import (
    BackgroundRecord,
    GapRecord,
    JudgedRecord,
    LogRecord,
    ObservedRecord,
    WriteRecord,
    timestamp,
)
from truefact.log.wording import (
    badge,
    clock_time,
    counts_text,
    origin_text,
    read_back_lines,
    record_line,
    request_line,
)
from truefact.watch.evidence import sent_evidence, server_message
from truefact.watch.outlets import Outlet
from truefact.watch.transcriber import Transcriber
from truefact_rules.base.recent import Recent
from truefact_rules.base.tally import Tally
from truefact_rules.base.verdict import Verdict
from truefact_rules.traffic.outputs import Excluded, Finding, OutOfScope, Pending, RuleFailed, Sent

Print = Callable[[str], None]

_FAILURES_REPEATED = 20
_GAPS_REPEATED = 10


class Report:
    """Verdicts go to `out`, and remarks to `err`. With `as_json`, `out` gets only the records."""

    def __init__(
        self,
        out: Print,
        err: Print,
        *,
        colour: bool,
        as_json: bool = False,
        show_excluded: bool = False,
        explain: bool = False,
    ) -> None:
        self.remark = err
        self.outlets: list[Outlet] = []
        self._out = out
        self._colour = colour
        self._as_json = as_json
        self._show_excluded = show_excluded
        self._to_explain: list[ObservedRecord] | None = [] if explain else None
        self._text = err if as_json else out
        self._scrub: Callable[[str], str] = str
        self._failures: Recent[object, str] = Recent(1000)
        self._background_failures: Recent[object, str] = Recent(1000)
        self._gaps: list[str] = []
        self._errors: Recent[str, None] = Recent(20)
        self._disk_was_full = False

    def note(self, text: str) -> None:
        self.remark(f"note: {printable(text)}")

    def redact_with(self, scrub: Callable[[str], str]) -> None:
        """For what is shown without having been through the log."""
        self._scrub = scrub

    def on_record(self, record: LogRecord) -> None:
        for outlet in self.outlets:
            outlet(record)
        if self._to_explain is not None and isinstance(record, ObservedRecord):
            self._to_explain.append(record)
        if self._as_json:
            self._out(json_line(record.json))
        if not record.hash and not self._disk_was_full:
            self._disk_was_full = True
            self.remark("error: the log cannot be written (is the disk full?). Verdicts go on here only.")

    def on_finding(self, finding: Finding | None, record: LogRecord | None) -> None:
        if isinstance(record, WriteRecord | BackgroundRecord):
            self._show_verdict(record, finding)
        elif isinstance(record, GapRecord):
            line = record_line(record, colour=self._colour)
            if not record.not_judged and len(self._gaps) < _GAPS_REPEATED:
                self._gaps.append(line)
            if not self._as_json:
                self._out(line)
        elif isinstance(finding, Pending):
            self.remark(self._request(finding.sent, "pending", "waiting for the answer"))
        elif isinstance(finding, Excluded) and self._show_excluded:
            self._text(self._request(finding.sent, "excluded", finding.rule.value))
        elif isinstance(finding, OutOfScope) and self._show_excluded:
            self._text(self._request(finding.sent, "excluded", "out of scope"))
        elif isinstance(finding, RuleFailed):
            self._show_error(finding.error)

    def summarise(self, transcriber: Transcriber) -> None:
        """After the seal."""
        recorder = transcriber.recorder
        self._explain()
        lines = ["", self._headline(recorder), *self._failed_lines(recorder.tally)]
        lines += read_back_lines(recorder.tally.read_back, recorder.tally.counts[Verdict.LANDED])
        if transcriber.not_judged_count:
            latest = list(transcriber.not_judged)[-_GAPS_REPEATED:]
            lines.append(
                f"Failed out of scope, so the run cannot be landed ({transcriber.not_judged_count:,}):"
            )
            lines += [f"  {record_line(record, colour=self._colour)}" for record in latest]
        if self._gaps:
            unobserved = recorder.tally.gaps - transcriber.not_judged_count
            lines += [f"Not observed ({unobserved}):", *(f"  {line}" for line in self._gaps)]
        lines += self._background_lines(recorder.tally)
        if transcriber.excluded:
            lines.append(f"Excluded: {_listed(transcriber.excluded)}" + self._how_to_list())
        if transcriber.out_of_scope:
            hosts = ",".join(host for host, _ in transcriber.out_of_scope.most_common(10))
            lines.append(f"Out of scope, so not judged: {_listed(transcriber.out_of_scope)}")
            lines.append(f"  Include them with --api-origins {printable(shlex.quote(hosts))}")
        if transcriber.not_judged_count or recorder.tally.writes > recorder.tally.counts[Verdict.LANDED]:
            lines += self._how_to_explain(recorder)
        self._text("\n".join(lines))
        if recorder.lost:
            lost = counted(recorder.lost, "record")
            self.remark(printable(f"error: the log {recorder.path} lacks {lost}: {recorder.write_error}"))
        elif recorder.path:
            self.remark(f"Sealed {printable(recorder.path)}, head {recorder.head}")

    def say(self, lines: Callable[[bool], Iterable[str]]) -> None:
        """Beside the summary. `lines` is told whether to use colour."""
        self._text("\n".join(lines(self._colour)))

    def _explain(self) -> None:
        """The last word on each request, whether or not it was taken for a write."""
        if not self._to_explain:
            return
        from truefact.log.explanation_text import explanation_text

        superseded = {record.supersedes for record in self._to_explain} - {None}
        for record in self._to_explain:
            if record.seq not in superseded and record.times:
                self._text("\n" + explanation_text(record.seq, record, colour=self._colour))

    def _how_to_explain(self, recorder: Recorder) -> list[str]:
        if self._to_explain is not None:
            return []
        if not recorder.path:
            return ["To see why, keep a log with --jsonl FILE and run: truefact explain FILE"]
        return [f"To see why: truefact explain {printable(shlex.quote(str(recorder.path)))}"]

    def _show_verdict(self, record: JudgedRecord, finding: Finding | None) -> None:
        failed = record.verdict is Verdict.DID_NOT_LAND and record.times > 0
        is_shown = not self._as_json
        failures = self._failures
        if isinstance(record, BackgroundRecord):
            failures = self._background_failures
            failures.pop(record.supersedes, None)
            takes_back = record.supersedes is not None and record.count == 1
            # With no finding, it only brings a count up to date.
            is_shown &= finding is not None and (failed or takes_back or self._show_excluded)
        if failed or is_shown:
            line = record_line(record, colour=self._colour, message=server_message(finding, self._scrub))
            if record.step:
                line += f"\n{' ' * 10}from {origin_text(record)}"
            if failed:
                failures.put(object() if record.seq is None else record.seq, line)
            if is_shown:
                self._out(line)

    def _background_lines(self, tally: Tally) -> list[str]:
        if not (counts := counts_text(tally.background)):
            return []
        failed = _last_words(self._background_failures, tally)[-_GAPS_REPEATED:]
        strict = "; --strict fails on a failed one" if failed else ""
        return [f"Background calls, made by the page itself: {counts}{strict}", *failed]

    def _request(self, sent: Sent, label: str, why: str) -> str:
        network = sent_evidence(sent, self._scrub)
        return request_line(clock_time(timestamp(sent.began)), label, network, why, colour=self._colour)

    def _show_error(self, error: Exception) -> None:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{frame.name} at line {frame.lineno} of {frame.filename}"
        if place not in self._errors:
            self._errors.put(place, None)
            self.remark(printable(f"error: a bug in TrueFact, in {place}: {self._scrub(repr(error))}", 400))

    def _headline(self, recorder: Recorder) -> str:
        tally, verdict = recorder.tally, badge(recorder.verdict, self._colour, width=0)
        if not tally.writes:
            return f"Run {verdict}: No writes seen, so nothing is confirmed."
        counts = counts_text(tally.counts, zeros=True)
        corrected = f" ({tally.corrected} corrected later)" if tally.corrected else ""
        return f"Run {verdict}: {counted(tally.writes, 'write')}: {counts}{corrected}"

    def _failed_lines(self, tally: Tally) -> list[str]:
        lines = _last_words(self._failures, tally)[-_FAILURES_REPEATED:]
        more = tally.counts[Verdict.DID_NOT_LAND] - len(lines)
        return lines + ([f"  and {more:,} more"] if more > 0 else [])

    def _how_to_list(self) -> str:
        return "" if self._show_excluded else " (--show-excluded lists them)"


def _last_words(lines: Recent[object, str], tally: Tally) -> list[str]:
    """They are kept by `seq`, if the log could take their records."""
    return [
        "  "
        + line.replace("\n", "\n  ")
        + " [corrected]" * (isinstance(seq, int) and tally.is_corrected(seq))
        for seq, line in lines.items()
        if not isinstance(seq, int) or tally.is_last_word(seq)
    ]


def _listed(counts: Counter[str]) -> str:
    listed = ", ".join(f"{printable(name)} ({number:,})" for name, number in counts.most_common(12))
    return listed + (f", and {len(counts) - 12} more" if len(counts) > 12 else "")


def reporting_transcriber(
    report: Report, *, keep_messages: bool | None = None, **log_options: Any
) -> Transcriber:
    """A transcriber on a new recorder, with this report listening. `log_options` are the recorder's."""
    recorder = Recorder(**log_options, on_record=report.on_record, on_remark=report.note)
    report.redact_with(recorder.redactor.scrub)
    if recorder.changes_signing:
        report.remark("note: the log will be signed only in part, so `verify --pubkey` will fail on it")
    return Transcriber(recorder, keep_messages=keep_messages, listener=report.on_finding)
