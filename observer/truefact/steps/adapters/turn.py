"""One call of a framework, bracketed as a step."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from truefact.base.errors import TrueFactError
from truefact.checks.readback.run import Written
from truefact.log.outcome import Outcome
from truefact.log.records import AgentClaim, Evidence, Json, WriteRecord
from truefact.log.wording import brief
from truefact.steps.adapters.attachment import Attachment
from truefact.steps.engine.bracket import Plan
from truefact.steps.session.session import Step
from truefact.steps.session.waiting import then
from truefact_rules.base.verdict import Judgement, Reason

_QUEUE_S = 3.0
_NOTHING: Future[None] = Future()
_NOTHING.set_result(None)


class Told(Struct, frozen=True, kw_only=True):
    """What a framework's result says: its claim, and the action if that was not known beforehand."""

    claim: AgentClaim | None = None
    action: Json | None = None


Tell = Callable[[Any], Told]


def returned(_: object) -> Told:
    return Told(claim=AgentClaim(True, ""))


class _Turn(Step):
    """One call's step. Whatever goes wrong on our side, the call is still made and its result delivered."""

    def __init__(self, link: Attachment, plan: Plan) -> None:
        kind = "write" if plan.kind == "auto" and plan.expect else plan.kind
        super().__init__(link._open(), replace(plan, kind=kind))
        self._link, self._told, self._known_gaps = link, Told(), link._not_judged()
        self._begun: Future[None] | None = None
        self._holds_until = time.monotonic() + _QUEUE_S
        self._session.transcriber.recorder.redactor.hide(plan.secrets)

    def _begin(self) -> Future[None]:
        if self._link._open_turn:
            return _NOTHING
        self._link._open_turn, self._begun = self, self._session.begin(self._plan)
        return then(self._begun, lambda _: None, lambda _: None)

    def _end(self, claim: AgentClaim | None, *, wait: bool) -> Future[Outcome]:
        if (ending := self._begun) is None:
            return then(_NOTHING, lambda _: self._unjudged("it ran within another step"))
        self._holds_until = math.inf
        has_failed = ending.done() and ending.exception()
        action, claim = self._told.action, claim or self._told.claim
        ended = ending if has_failed else self._session.finish(action=action, claim=claim, wait=wait)
        (ended if wait else _NOTHING).add_done_callback(lambda _: setattr(self._link, "_open_turn", None))
        return then(ended, self._with_gaps, lambda error: self._unjudged(_cause(error)))

    def _with_gaps(self, outcome: Outcome) -> Outcome:
        gaps = (gap for gap in self._link._not_judged() if gap not in self._known_gaps)
        outcome.not_judged = tuple(map(brief, gaps))
        return outcome

    def _unjudged(self, why: str) -> Outcome:
        """Not stored: the log has the step that it ran within, or a gap."""
        return Outcome(WriteRecord.of(self._plan.name, Judgement(Reason.PAGE_UNREADABLE, why), Evidence()))


def bracket(link: Attachment, plan: Plan, call: Callable[[], Any]) -> Any:
    """The call's result or exception, with its `.truefact`."""
    with _Turn(link, plan) as turn:
        turn._told = returned(result := call())
    return _with_outcome(result, turn.truefact)


async def bracket_async(
    link: Attachment, plan: Plan, call: Callable[[], Awaitable[Any]], tell: Tell = returned
) -> Any:
    """Concurrent calls take turns, but not for long: the open step's call may be waiting for this one."""
    while link._open_turn and time.monotonic() < link._open_turn._holds_until:
        await asyncio.sleep(0.01)
    async with _Turn(link, plan) as turn:
        turn._told = tell(result := await call())
    return _with_outcome(result, turn.truefact)


def strings_in(data: object) -> tuple[str, ...]:
    """The values of a framework's table of secrets, at any depth."""
    if isinstance(data, dict):
        return tuple(text for value in data.values() for text in strings_in(value))
    return (data,) if isinstance(data, str) and data else ()


def _cause(error: BaseException) -> str:
    return error.cause if isinstance(error, TrueFactError) else f"TrueFact failed with {type(error).__name__}"


class _Text(str):
    pass


class _Items(list[Any]):
    pass


def _with_outcome(result: Any, outcome: Outcome) -> Any:
    if isinstance(result, str):
        result = _Text(result)
    elif isinstance(result, list):
        result = _Items(result)
    elif not hasattr(result, "__dict__"):
        return Written(result, outcome)
    vars(result)["truefact"] = outcome  # Past pydantic's guard, and left out of what a model dumps.
    return result
