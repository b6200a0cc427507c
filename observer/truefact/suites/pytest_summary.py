"""The end of `pytest --truefact`: what every worker's judge said, and what the whole suite had to send."""

import os
import shutil
import tempfile
from functools import partial
from typing import Any

import msgspec
import pytest

from truefact.base.errors import TrueFactError
from truefact.base.printable import printable
from truefact.log.reader import LogReader
from truefact.reports.assertions.gate import Gate, judge_logs, judge_records
from truefact.reports.assertions.report import case_lines
from truefact.reports.assertions.rule_file import load_assertions
from truefact.suites.client import Json
from truefact.suites.summary import Part, Summary
from truefact_rules.base.tally import Tally
from truefact_rules.checks.assertions import Assertions

_KEY = "truefact"


class Ending:
    """`arguments` are the judge's. xdist's workers get them from here, and send their parts back."""

    def __init__(self, config: pytest.Config) -> None:
        self._config, self._is_worker = config, hasattr(config, "workerinput")
        self._parts: list[Json] = []
        self._summary: Summary | None = None
        here = config.invocation_params.dir
        self._rule_files = [str(here / path) for path in config.getoption("truefact_with") or ()]
        self.arguments: list[str] = getattr(config, "workerinput", {}).get(_KEY) or self._arguments()

    def _arguments(self) -> list[str]:
        here, option = self._config.invocation_params.dir, self._config.getoption
        arguments = [f"--suite={os.urandom(8).hex()}", *(f"--with={path}" for path in self._rule_files)]
        switches = "strict", "report", "update-baseline"
        arguments += [f"--{name}" for name in switches if option(f"--truefact-{name}")]
        if baseline := option("truefact_baseline"):
            arguments.append(f"--baseline={here / baseline}")
        if folder := option("truefact_jsonl"):
            arguments.append(f"--folder={here / folder}")
        elif self._rule_files:  # Their [[expect]] are judged on the workers' logs.
            folder = tempfile.mkdtemp(prefix="truefact-")
            self._config.add_cleanup(partial(shutil.rmtree, folder, ignore_errors=True))
            arguments += [f"--folder={folder}", "--temporary"]
        return arguments

    def add(self, part: Json) -> None:
        self._parts.append(part)
        getattr(self._config, "workeroutput", {})[_KEY] = self._parts

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_KEY] = self.arguments

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._parts += getattr(node, "workeroutput", {}).get(_KEY, [])

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._is_worker or not self._parts:
            return
        parts = msgspec.convert(self._parts, list[Part])
        is_cut_short = session.shouldfail or session.shouldstop or session.exitstatus not in (0, 1)
        if self._rule_files and not is_cut_short:
            parts.insert(0, Part(saw_browser=False, problems=_unmet(self._rule_files, parts)))
        self._summary = Summary(parts)
        if session.exitstatus == pytest.ExitCode.OK and self._summary.fails:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._summary:
            terminalreporter.section("TrueFact")
            for line, colour in self._summary.lines():
                terminalreporter.line(line, **({colour: True} if colour else {}))


def _unmet(rule_files: list[str], parts: list[Part]) -> list[str]:
    try:
        gate = Gate(Assertions(load_assertions(rule_files).expect), allow_empty=True)
        readers = [LogReader(part.log) for part in parts if part.log]
        results = judge_logs(readers, gate) or [judge_records([], Tally(), gate)]
    except TrueFactError as error:
        return [printable(f"error: {error}")]
    unmet = [case for result in results for case in result.failures if case.is_rule]
    return [line for case in unmet for line in case_lines(case, colour=False)]
