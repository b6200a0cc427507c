"""The hooks of `pytest --truefact` around each test. Each process that runs tests has a judge."""

import os
from collections.abc import Generator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import pytest

from truefact.base.errors import TrueFactError
from truefact.chrome.hook import hook_variables
from truefact.suites.client import Json, JudgeClient
from truefact.suites.drivers import Calls, let_playwright_run
from truefact.suites.pytest_fixture import WRITES, Writes
from truefact.suites.pytest_summary import Summary
from truefact_rules.web.entries import entries_in

_HINT = "If the test wants that refusal, mark it with @pytest.mark.truefact_refused."


def register(config: pytest.Config) -> None:
    summary = Summary(config)
    config.pluginmanager.register(summary, "truefact-summary")
    config.pluginmanager.register(Run(config, summary), "truefact-run")


class Run:
    def __init__(self, config: pytest.Config, summary: Summary) -> None:
        self._config, self._summary = config, summary
        self._patches = pytest.MonkeyPatch()
        self._calls = Calls(self._patches)
        self._judge: JudgeClient | None = None
        self._is_hooked = self._is_ready = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        """The judge loads while tests are collected, and while Playwright starts."""
        config, here = self._config, self._config.invocation_params.dir
        if config.pluginmanager.has_plugin("dsession") or config.getoption("collectonly"):
            return
        arguments = [f"--with={path}" for path in self._summary.rule_files]
        if folder := self._summary.folder:
            arguments.append(f"--folder={folder}")
        if config.getoption("truefact_strict"):
            arguments.append("--strict")
        has_config = (here / "truefact.toml").is_file()
        self._judge = JudgeClient(arguments, here if has_config else config.rootpath)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        if judge := self._judge:
            if not self._is_hooked:
                self._hook(judge)
            # Playwright's launch waits for the judge by itself. Another driver's would be missed.
            if not self._is_ready and "playwright" not in getattr(item, "fixturenames", ()):
                self._is_ready = True
                with suppress(TrueFactError):  # The first check will say so.
                    judge.ask("ready")
            self._calls.made.clear()
            self._calls.follow_loaded_drivers()
            is_off = bool(item.get_closest_marker("truefact_off"))
            judge.tell("begin", test=item.nodeid, off=is_off, parameters=_parameters(item))
            writes = item.stash[WRITES] = Writes(lambda: self._ask(item, "writes")["writes"])
            for marker in item.iter_markers("truefact_refused"):
                writes.expect(*marker.args, **_refusal(marker))
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        self._calls.follow_loaded_drivers()
        yield from self._checked(item, "check")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        yield from self._checked(item, "end")

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        """Before the summary decides on the exit status, and before xdist sends a worker's output."""
        if self._judge and self._is_hooked:
            try:
                part = self._judge.ask("close")
            except TrueFactError as error:
                part = {"counts": {}, "sawBrowser": True, "problems": [f"error: {error}"], "warnings": []}
            self._summary.add(part)
        return (yield)

    def pytest_unconfigure(self) -> None:
        self._patches.undo()
        if self._judge:
            self._judge.close()

    def _hook(self, judge: JudgeClient) -> None:
        self._is_hooked = True
        try:
            address = judge.latest_reply()["address"]
        except TrueFactError:
            return  # The first check will say so.
        for name, value in hook_variables(address, os.environ).items():
            self._patches.setenv(name, value)

    def _checked(self, item: pytest.Item, op: str) -> Generator[None, None, None]:
        """A test that fails by itself keeps its own error, to which its failed writes are added."""
        try:
            yield
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            if problem := self._problem(item, op):
                error.add_note(problem)
            raise
        if problem := self._problem(item, op):
            pytest.fail(problem, pytrace=False)

    def _problem(self, item: pytest.Item, op: str) -> str | None:
        if WRITES not in item.stash:
            return None
        reply = self._ask(item, op, rules=item.stash[WRITES].rules, calls=list(self._calls.made), hint=_HINT)
        problem: str | None = reply["problem"]
        return problem

    def _ask(self, item: pytest.Item, op: str, **fields: Any) -> Json:
        assert self._judge
        fixtures = list((getattr(item, "funcargs", None) or {}).values())
        try:
            return self._judge.ask(op, partial(let_playwright_run, fixtures), **fields)
        except TrueFactError as error:
            problem = f"TrueFact cannot go on: {error}"
        item.session.shouldfail = "TrueFact has stopped"
        del item.stash[WRITES]
        pytest.fail(problem, pytrace=False)


def _parameters(item: pytest.Item) -> Sequence[tuple[str, str]]:
    """Each text and number in them with its name, by which the judge knows a password in the test's id."""
    callspec = getattr(item, "callspec", None)
    return entries_in(callspec.params) if callspec else ()


def _refusal(marker: pytest.Mark) -> dict[str, Any]:
    anywhere = {} if marker.args else {"url": "*"}
    return {**anywhere, **marker.kwargs, "verdict": "did-not-land"}
