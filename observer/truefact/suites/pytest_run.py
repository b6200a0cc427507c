"""The hooks of `pytest --truefact` around each test. Each process that runs tests has a judge."""

import os
from collections.abc import Generator, Sequence
from functools import partial
from typing import Any
from unittest import TestCase

import pytest

from truefact.base.errors import TrueFactError
from truefact.chrome.hook import hook_variables
from truefact.suites.client import Json, JudgeClient
from truefact.suites.drivers import Calls, let_playwright_run
from truefact.suites.pytest_fixture import WRITES, Writes
from truefact.suites.pytest_summary import Ending
from truefact_rules.web.entries import entries_in


def register(config: pytest.Config) -> None:
    ending = Ending(config)
    config.pluginmanager.register(ending, "truefact-summary")
    if not config.getoption("collectonly"):
        config.pluginmanager.register(Run(config, ending), "truefact-run")


class Run:
    def __init__(self, config: pytest.Config, ending: Ending) -> None:
        self._config, self._ending = config, ending
        self._patches = pytest.MonkeyPatch()
        self._calls = Calls(
            self._patches, lambda call: self._tell("call", call=call), lambda: self._ask("writes")
        )
        self._judge: JudgeClient | None = None
        self._item: pytest.Item | None = None
        self._problem: str | None = None
        self._has_passed = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionstart(self) -> Generator[None, None, None]:
        """Before any other plugin or conftest, since one may start a browser here to sign in."""
        config, here = self._config, self._config.invocation_params.dir
        has_config = (here / "truefact.toml").is_file()
        self._judge = JudgeClient(self._ending.arguments, here if has_config else config.rootpath)
        try:
            address = self._judge.ask("ready")["address"]
        except TrueFactError as error:
            raise pytest.UsageError(f"TrueFact: {error}") from None
        if config.pluginmanager.has_plugin("dsession"):  # Here it has only checked the files for the workers.
            self.pytest_unconfigure()
        else:
            for name, value in hook_variables(address, os.environ).items():
                self._patches.setenv(name, value)
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        self._item, self._has_passed = item, False
        self._calls.follow_loaded_drivers()
        is_off = bool(item.get_closest_marker("truefact_off"))
        self._tell("begin", test=_name(item), off=is_off, parameters=_parameters(item))
        writes = item.stash[WRITES] = Writes(lambda: self._ask("writes").get("writes"))
        for marker in item.iter_markers("truefact_refused"):
            writes.expect(*marker.args, **_refusal(marker))
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        self._calls.follow_loaded_drivers()
        with pytest.MonkeyPatch.context() as patches:
            if isinstance(case := getattr(item, "instance", None), TestCase):  # It tears down in this call.
                patches.setitem(vars(case), "tearDown", partial(self._tear_down, case.tearDown))
            yield from self._checked(item, "check")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        yield from self._checked(item, "end")

    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        """A test that fails by itself keeps its own error. unittest's is not known before this hook."""
        problem, self._problem = self._problem, None
        error = call.excinfo and call.excinfo.value
        is_ours = isinstance(error, pytest.fail.Exception) and error.msg == problem
        if error and problem and not is_ours:
            error.add_note(problem)
        if call.when == "call":
            self._has_passed = is_ours or not error

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self) -> Generator[None, None, None]:
        """Before the summary decides on the exit status, and before xdist sends a worker's output."""
        if self._judge:
            try:
                part = self._judge.ask("close")
            except TrueFactError as error:
                only_reports = self._config.getoption("truefact_report")
                part = {"problems": f"error: {error}".splitlines(), "only_reports": only_reports}
            self._ending.add(part)
        return (yield)

    def pytest_unconfigure(self) -> None:
        self._patches.undo()
        judge, self._judge = self._judge, None
        if judge:
            judge.close()

    def _checked(self, item: pytest.Item, op: str) -> Generator[None, None, None]:
        try:
            yield
        except (Exception, pytest.fail.Exception, pytest.skip.Exception):
            self._check(item, op)
            raise
        if problem := self._check(item, op):
            pytest.fail(problem, pytrace=False)

    def _check(self, item: pytest.Item, op: str) -> str | None:
        self._problem = self._ask(op, rules=item.stash[WRITES].rules, passed=self._has_passed).get("problem")
        return self._problem

    def _tear_down(self, tear_down: Any) -> Any:
        self._ask("writes")
        return tear_down()

    def _tell(self, op: str, **fields: Any) -> None:
        if self._judge:
            self._judge.tell(op, **fields)

    def _ask(self, op: str, **fields: Any) -> Json:
        """Empty once the judge has gone, which the summary will say."""
        if not (self._judge and self._item):
            return {}
        fixtures = list((getattr(self._item, "funcargs", None) or {}).values())
        try:
            return self._judge.ask(op, partial(let_playwright_run, fixtures), **fields)
        except TrueFactError:
            if not self._config.getoption("truefact_report"):
                self._item.session.shouldfail = "TrueFact has stopped"
            return {}


def _name(item: pytest.Item) -> str:
    """Under `--dist loadgroup`, xdist adds a test's group to its id."""
    is_grouped = item.get_closest_marker("xdist_group") and not item.nodeid.endswith(item.name)
    return item.nodeid.rpartition("@")[0] if is_grouped else item.nodeid


def _parameters(item: pytest.Item) -> Sequence[tuple[str, str]]:
    """Each text and number in them with its name, by which the judge knows a password in the test's id."""
    callspec = getattr(item, "callspec", None)
    return entries_in(callspec.params) if callspec else ()


def _refusal(marker: pytest.Mark) -> dict[str, Any]:
    anywhere = {} if marker.args else {"url": "*"}
    return {**anywhere, **marker.kwargs, "verdict": "did-not-land"}
