"""One call of the hook. Each part goes on when another fails, so a full disk loses no correction."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted
from truefact.cli.hooks.payload import AFTER_FAILURE, AFTER_TOOL, STOP, Event

if TYPE_CHECKING:
    from truefact.log.records import WriteRecord

_LOG_WAIT_S = 8
_MAX_LISTED = 5


class Setup(Struct, frozen=True):
    """Paths are absolute, since checks run in the agent's folder. `log` are the keywords of Recorder."""

    host: str
    contracts: tuple[str, ...]
    watch_log: str | None
    log: dict[str, Any]


class Response(Struct):
    """`lines` are for the model, and `problems` for the user."""

    lines: list[str] = []
    problems: list[TrueFactError] = []

    @contextmanager
    def part(self) -> Iterator[None]:
        try:
            yield
        except TrueFactError as problem:
            self.problems.append(problem)


def respond(setup: Setup, event: Event) -> Response:
    response = Response()
    after_tool = event.name in (AFTER_TOOL, AFTER_FAILURE)
    if after_tool:
        with response.part(), redirect_stdout(sys.stderr):  # A predicate may print.
            _check_contracts(setup, event, response)
    # Until `watch` starts there is no log, and nothing to pass on.
    if (after_tool or event.name == STOP) and setup.watch_log and os.path.lexists(setup.watch_log):
        with response.part():
            response.lines += _browser_failures(setup.watch_log, event)
    return response


def _check_contracts(setup: Setup, event: Event, response: Response) -> None:
    from truefact.checks.contracts.load import contracts_for, load_contracts

    if not (contracts := contracts_for(event.tool, load_contracts(setup.contracts))):
        return
    from truefact.cli.hooks.tool_check import check_call
    from truefact.log.redact import Redactor

    records, lines = check_call(event, contracts, Redactor(setup.log["redact_fields"]))
    response.lines += lines
    if setup.log["jsonl"]:
        _record(setup, event, records)


def _record(setup: Setup, event: Event, records: "list[WriteRecord]") -> None:
    from truefact.log.recorder import Recorder

    shared = setup.log["jsonl"] == setup.watch_log  # A running `watch` never lets go.
    actor = {"agent": setup.host, **setup.log["actor"]}
    recorder = Recorder(**{**setup.log, "actor": actor}, wait_s=0 if shared else _LOG_WAIT_S)
    recorder.begin("hook", settings={"host": setup.host, "session": event.session})
    for record in records:
        recorder.append(record)
    recorder.seal()
    recorder.refuse_if_incomplete()


def _browser_failures(path: str, event: Event) -> list[str]:
    from truefact.cli.hooks.watch_log import standing_failures

    stopping = event.name == STOP
    with standing_failures(path, event) as standing:
        if stopping and event.continuing:
            return []
        due = standing.to_object_to() if stopping else standing.to_tell()
    if not due:
        return []
    failed, unjudged = ([each.text for each in due if each.judged is judged] for judged in (True, False))
    lines = [
        *_listed(failed, "did not land, whatever the page shows"),
        *_listed(unjudged, "seemed to fail, but could not be judged"),
    ]
    return [*lines, "Before you stop, do that or tell the user that it failed."] if stopping else lines


def _listed(failures: list[str], what: str) -> list[str]:
    left_out = len(failures) - _MAX_LISTED
    return failures and [
        f"TrueFact: {counted(len(failures), 'browser write')} {what}.",
        *(f"- {text}" for text in failures[-_MAX_LISTED:]),
        *([f"- and {left_out:,} before these"] if left_out > 0 else []),
    ]
