"""The gate on a run as it is written, for `watch --with` and `replay --with`."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted, printable
from truefact.log.reader import Entry, Run
from truefact.log.records import LogRecord, ObservedRecord
from truefact.reports.assertions.baseline import baseline_at
from truefact.reports.assertions.cases import GateResult
from truefact.reports.assertions.gate import Findings, Gate
from truefact.reports.assertions.report import case_lines, mark
from truefact.reports.assertions.rule_file import load_assertions
from truefact.reports.assertions.sent_fields import with_sent_fields
from truefact.watch.report import Report
from truefact.watch.transcriber import Transcriber


class LiveGate:
    """It sees each record before redaction, so no rule is left undecided by that."""

    def __init__(self, paths: Sequence[str], baseline: str | None = None, *, strict: bool) -> None:
        for path in paths:
            if not path.lower().endswith(".toml"):
                raise TrueFactError(
                    f"{path} is not a rule file",
                    "Give --with a .toml file here, and checks in code to `assert`.",
                )
        self._name = ", ".join(filter(None, [*paths, baseline]))
        known = baseline_at(baseline, is_updating=False)
        self._gate = Gate(load_assertions(list(paths)), strict=strict, allow_empty=not strict, baseline=known)

    @property
    def needs_content(self) -> bool:
        return bool(self._gate.assertions.paths)

    def attach(self, transcriber: Transcriber) -> None:
        redactor = transcriber.recorder.redactor
        self._findings = Findings(replace(self._gate, redactor=redactor))
        self._run = Run(0, transcriber.recorder.tally)
        transcriber.before_storing = partial(with_sent_fields, self._gate.assertions, redactor)
        transcriber.after_storing = self._take

    def conclude(self, report: Report) -> bool:
        """After the seal. Gives whether the run passes."""
        self._findings.close_run(self._run)
        result = self._findings.result(self._name)
        if baseline := self._gate.baseline:
            report.say(lambda _: baseline.conclude(each._replace(ran_to_end=True) for each in result.used))
        report.say(partial(_lines, result))
        return not result.failures

    def _take(self, given: Any, stored: LogRecord) -> None:
        if isinstance(stored, ObservedRecord) and stored.seq is not None:
            self._findings.take(Entry(stored.seq + 1, stored.seq, stored, self._run), given)


def _lines(result: GateResult, colour: bool) -> Iterator[str]:
    """The writes that failed have been shown already."""
    rules = [case for case in result.cases if case.is_rule]
    broken = [case for case in rules if case.problem]
    for case in broken:
        yield f"{mark('FAIL', colour)}  " + "\n".join(case_lines(case, colour))
    parts = [f"{len(rules) - len(broken):,} of {counted(len(rules), 'rule')} met"] if rules else []
    parts += [remark for remark in result.remarks if remark.endswith("by rule")]
    parts += ["no new failure"] if result.used and not result.failures else []
    if not any(result.counts.values()):
        parts.append("no writes seen")
    elif others := len(result.failures) - len(broken):
        parts.append(f"{counted(others, 'failure')} that no rule allows")
    outcome = mark("FAILED" if result.failures else "ok", colour)
    yield f"{outcome}  {printable(result.log)}: {'; '.join(parts) or 'no write failed'}"
