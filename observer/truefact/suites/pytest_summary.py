"""The end of `pytest --truefact`: what every worker's judge said, and what the whole suite had to send."""

import shutil
import tempfile
from collections import Counter
from functools import partial
from typing import Any

import pytest

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted, printable
from truefact.log.wording import read_back_lines
from truefact.suites.client import Json

_LINES_SHOWN = 20
_KEY = "truefact"


class Summary:
    def __init__(self, config: pytest.Config) -> None:
        here, kept = config.invocation_params.dir, config.getoption("truefact_jsonl")
        self.rule_files = [str(here / path) for path in config.getoption("truefact_with") or ()]
        self.folder = str(here / kept) if kept else getattr(config, "workerinput", {}).get(_KEY)
        if self.rule_files and not self.folder:  # Their [[expect]] are judged on the workers' logs.
            self.folder = tempfile.mkdtemp(prefix="truefact-")
            config.add_cleanup(partial(shutil.rmtree, self.folder, ignore_errors=True))
        self._config, self._keeps_logs = config, bool(kept)
        self._parts: list[Json] = []
        self._unmet: list[str] = []

    def add(self, part: Json) -> None:
        self._parts.append(part)
        getattr(self._config, "workeroutput", {})[_KEY] = self._parts

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_KEY] = self.folder

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._parts += getattr(node, "workeroutput", {}).get(_KEY, [])

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        is_cut_short = session.shouldfail or session.shouldstop or session.exitstatus not in (0, 1)
        if self.rule_files and self._parts and not (is_cut_short or hasattr(self._config, "workerinput")):
            self._unmet = _unmet(self.rule_files, [part["log"] for part in self._parts if part.get("log")])
        if session.exitstatus == pytest.ExitCode.OK and (self._unmet or self._lines("problems")):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._parts:
            return
        say = terminalreporter.line
        counts: Counter[str] = Counter()
        for part in self._parts:
            counts.update(part["counts"])
        terminalreporter.section("TrueFact")
        if total := counts.total():
            say(f"{counted(total, 'write')}: " + ", ".join(f"{n:,} {name}" for name, n in counts.items()))
            read_back = sum(part.get("readBack", 0) for part in self._parts)
            for line in read_back_lines(read_back, counts["landed"]):
                say(line)
        else:
            saw_browser = any(part["sawBrowser"] for part in self._parts)
            why = "No writes seen" if saw_browser else "No test started a Chrome on this machine"
            say(f"{why}, so nothing is confirmed.", yellow=True)
        problems = self._unmet + self._lines("problems")
        for lines, colour in ((problems, "red"), (self._lines("warnings"), "yellow")):
            for line in lines[:_LINES_SHOWN]:
                say(line, **{colour: True})
            if len(lines) > _LINES_SHOWN:
                say(f"and {len(lines) - _LINES_SHOWN:,} more")
        if problems:
            say("So the run fails.", red=True, bold=True)
        for part in self._parts if self._keeps_logs else ():
            if part.get("log"):
                say(f"Sealed {printable(part['log'])}, head {part['head']}")

    def _lines(self, kind: str) -> list[str]:
        return [line for part in self._parts for line in part[kind]]


def _unmet(rule_files: list[str], logs: list[str]) -> list[str]:
    from truefact.log.reader import LogReader
    from truefact.reports.assertions.gate import Gate, judge_logs, judge_records
    from truefact.reports.assertions.report import case_lines
    from truefact.reports.assertions.rule_file import load_assertions
    from truefact_rules.base.tally import Tally
    from truefact_rules.checks.assertions import Assertions

    try:
        gate = Gate(Assertions(load_assertions(rule_files).expect), allow_empty=True)
        results = judge_logs([LogReader(log) for log in logs], gate) or [judge_records([], Tally(), gate)]
    except TrueFactError as error:
        return [printable(f"error: {error}")]
    unmet = [case for result in results for case in result.failures if case.is_rule]
    return [line for case in unmet for line in case_lines(case, colour=False)]
