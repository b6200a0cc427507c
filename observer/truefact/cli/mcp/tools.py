"""The tools as a client sees them. Their docstrings are read by a model on every turn, so they are short."""

from typing import Annotated, Any

import trio
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from truefact.base.effects import perform_to_the_end
from truefact.base.errors import TrueFactError
from truefact.base.printable import printable
from truefact.checks.contracts.evaluate import contract_record, evaluate, tool_call
from truefact.checks.contracts.load import contracts_for
from truefact.checks.contracts.results import Verification
from truefact.cli.hooks.payload import tool_result
from truefact.cli.mcp.answers import RunAnswers
from truefact.cli.mcp.history import WriteHistory
from truefact.log.advice import inert
from truefact.log.recorder import Recorder
from truefact_rules.base.values import ABSENT
from truefact_rules.checks.contracts.edits import worst
from truefact_rules.checks.contracts.model import Contract

Wait = Annotated[float, Field(ge=0, le=50, description="Seconds to wait for pending writes")]
_READ_ONLY = ToolAnnotations(read_only_hint=True)
_WAIT_S = 10
_KINDS = (
    'Each is {kind: "text", matches: regex, role?}, {kind: "element", selector, absent?} or '
    '{kind: "probe", get: path, text?: regex, status?}. A probe asks the server, with the page\'s cookies.'
)


def add_write_tools(server: MCPServer, answers: RunAnswers) -> None:
    tool = server.tool(annotations=_READ_ONLY, structured_output=False)

    @tool
    async def recent_writes(wait_s: Wait = _WAIT_S) -> str:
        """What happened to the browser's writes since you last asked. Call it after you submit or save."""
        return await answers.recent_writes(wait_s)

    @tool
    async def already_landed(
        like: Annotated[
            str,
            Field(
                min_length=1, max_length=2000, description="A URL or path (* is any text), or a word in one"
            ),
        ],
        method: Annotated[str, Field(description="Such as POST; any by default")] = "",
        wait_s: Wait = _WAIT_S,
    ) -> str:
        """Did a write like this land already? Ask before you repeat an order, payment or message."""
        return await answers.already_landed(like.strip(), method, wait_s)

    @tool
    async def check_expectations(expect: Annotated[list[dict[str, Any]], Field(description=_KINDS)]) -> str:
        """Check that the current page meets all of these, waiting up to 5 s."""
        try:
            return await answers.check_expectations(expect)
        except TrueFactError as error:
            raise ToolError(printable(error, 600)) from None

    @tool
    async def run_verdict(wait_s: Wait = _WAIT_S) -> str:
        """The verdict on all writes so far, and the failures that stand. Ask before you report success."""
        return await answers.run_verdict(wait_s)


def add_contract_tool(
    server: MCPServer, contracts: list[Contract], recorder: Recorder, history: WriteHistory
) -> None:
    """A client names a tool and describes a call. The checks are only ever the user's."""
    names = ", ".join(dict.fromkeys(contract.tool for contract in contracts))

    @server.tool(
        description=f"Check that a call you made to one of these tools took effect: {names}.",
        structured_output=False,
    )
    async def run_contract(tool: str, args: dict[str, Any] | None = None, result: Any = None) -> str:
        if not (chosen := contracts_for(tool, contracts)):
            raise ToolError(f"no contract is configured for {printable(tool, 80)}; there are: {names}")
        returned = ABSENT if result is None else tool_result(result)
        call = tool_call(tool, args or {}, returned, ABSENT, recorder.redactor.masks)
        findings = []
        for contract in chosen:
            # Off the observer's thread: while that is busy, the browser's new tabs wait.
            findings.append(await trio.to_thread.run_sync(perform_to_the_end, evaluate(contract, call)))
            record = recorder.append(contract_record(contract, call, findings[-1], claim=None))
            history.add(record, reported=True)
        verification = Verification.of(tool, worst(findings, findings[0]))
        if verification.ok:
            return inert(f"landed: {record.why}", 400)
        return inert(f"{'inconclusive' if verification.error else 'did-not-land'}: {verification}", 1200)
