"""A pytest plugin that reports each test. Its fixtures' set-up and teardown count as part of it."""

import pytest
from corpus_report import report as tell_runner

_outcomes: set[str] = set()


def pytest_runtest_logstart(nodeid: str) -> None:
    _outcomes.clear()
    tell_runner(test=nodeid)


def pytest_runtest_logreport(report: "pytest.TestReport") -> None:
    _outcomes.add("failed" if hasattr(report, "wasxfail") else report.outcome)


def pytest_runtest_logfinish(nodeid: str) -> None:
    if _outcomes - {"passed", "skipped"}:
        tell_runner(test=nodeid, outcome="failed")
    else:
        tell_runner(test=nodeid, outcome="skipped" if "skipped" in _outcomes else "passed")
