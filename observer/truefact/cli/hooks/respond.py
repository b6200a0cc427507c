"""One call of the hook. Each part goes on when another fails, so a full disk loses no correction."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted, printable
from truefact.cli.hooks.payload import AFTER_TOOL, STOP, Event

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
    if event.name == AFTER_TOOL:
        with response.part(), redirect_stdout(sys.stderr):  # A predicate may print.
            _check_contracts(setup, event, response)
    # Until `watch` starts there is no log, and nothing to pass on.
    if event.name in (AFTER_TOOL, STOP) and setup.watch_log and os.path.lexists(setup.watch_log):
        with response.part():
            response.lines += _browser_failures(setup.watch_log, event)
    return response


def _check_contracts(setup: Setup, event: Event, response: Response) -> None:
    from truefact.checks.contracts.load import contracts_for, load_contracts

    if not (contracts := contracts_for(event.tool, load_contracts(setup.contracts))):
        return
    from truefact.base.effects import perform_to_the_end
    from truefact.checks.agent_claim import agent_claim
    from truefact.checks.contracts.evaluate import contract_record, evaluate, tool_call
    from truefact.checks.contracts.results import Verification
    from truefact.log.redact import Redactor
    from truefact_rules.base.values import ABSENT

    with suppress(OSError):  # The tool may have removed the folder that it ran in.
        os.chdir(event.cwd or ".")
    call = tool_call(event.tool, event.args, event.result, ABSENT, Redactor(setup.log["redact_fields"]).masks)
    claim = agent_claim(_without_files(event.result), call.mask, raised=False)
    records = []
    for contract in contracts:
        finding = perform_to_the_end(evaluate(contract, call))
        if not finding.holds:
            response.lines.append(f"TrueFact: {printable(Verification.of(event.tool, finding), 1200)}")
        records.append(contract_record(contract, call, finding, claim=claim))
    if setup.log["jsonl"]:
        _record(setup, event, records)


def _without_files(result: Any) -> Any:
    """The file tools answer with whole files, and the log holds no bodies."""
    if isinstance(result, dict) and result.keys() & {"filePath", "notebook_path"}:
        return {key: result[key] for key in ("type", "filePath", "notebook_path", "success") if key in result}
    return result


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
    with standing_failures(path, event.session, event.transcript) as standing:
        if stopping and event.continuing:
            return []
        due = standing.to_object_to() if stopping else standing.to_tell()
    if not due:
        return []
    failed, unjudged = ([each.text for each in due if each.judged is judged] for judged in (True, False))
    if stopping:
        remedy = "put that right" if failed else "check that"
        advice = f"Before you stop, {remedy} or tell the user that it failed."
    else:
        advice = "Do not report success." if failed else "Check before you report success."
    return [
        *_listed(failed, "did not land, whatever the page shows"),
        *_listed(unjudged, "seemed to fail, but could not be judged"),
        advice,
    ]


def _listed(failures: list[str], what: str) -> list[str]:
    left_out = len(failures) - _MAX_LISTED
    return failures and [
        f"TrueFact: {counted(len(failures), 'browser write')} {what}.",
        *(f"- {text}" for text in failures[-_MAX_LISTED:]),
        *([f"- and {left_out:,} before these"] if left_out > 0 else []),
    ]
