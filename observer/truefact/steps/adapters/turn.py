"""One call of a framework, bracketed as a step."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from truefact.base.effects import describe
from truefact.base.errors import TrueFactError
from truefact.checks.readback.run import Written
from truefact.log.outcome import Outcome, attach_outcome
from truefact.log.records import AgentClaim, Evidence, GapRecord, Json, WriteRecord
from truefact.log.wording import brief
from truefact.steps.adapters.attachment import Attachment, Hold
from truefact.steps.engine.bracket import Plan
from truefact.steps.session.plans import failure_claim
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


class _Turn:
    """One call's step. Whatever goes wrong on our side, the call is still made and its result delivered."""

    def __init__(self, link: Attachment, plan: Plan) -> None:
        self._link, self.session = link, link._open()
        self._begun: Future[None] | None = None
        self._place = Hold()
        self._known_gaps: list[GapRecord] = []
        self._plan = replace(plan, kind="write") if plan.kind == "auto" and plan.expect else plan
        self.session.transcriber.recorder.redactor.hide(plan.secrets)

    def begin(self) -> Future[None]:
        if not self._link._place.left.is_set():
            return _NOTHING
        self._link._place = self._place
        self._known_gaps = self._link._not_judged()
        self._begun = self.session.begin(self._plan)
        return then(self._begun, lambda _: None, lambda _: None)

    def finish(self, told: Told, *, wait: bool = True) -> Future[Outcome]:
        if self._begun is None:
            return then(_NOTHING, lambda _: self._unjudged("it ran within another step"))
        self._place.called.set()
        has_failed = self._begun.done() and self._begun.exception()
        ending = (
            self._begun
            if has_failed
            else self.session.finish(action=told.action, claim=told.claim, wait=wait)
        )
        (ending if wait else _NOTHING).add_done_callback(lambda _: self._place.left.set())
        return then(ending, self._with_gaps, lambda error: self._unjudged(_cause(error)))

    def _with_gaps(self, outcome: Outcome) -> Outcome:
        gaps = (gap for gap in self._link._not_judged() if gap not in self._known_gaps)
        outcome.not_judged = tuple(map(brief, gaps))
        return outcome

    def _unjudged(self, why: str) -> Outcome:
        """Not stored: the log has the step that it ran within, or a gap."""
        return Outcome(WriteRecord.of(self._plan.name, Judgement(Reason.PAGE_UNREADABLE, why), Evidence()))


def bracket(link: Attachment, plan: Plan, call: Callable[[], Any], tell: Tell = returned) -> Any:
    """The call's result or exception, with its `.truefact`."""
    turn = _Turn(link, plan)
    try:
        turn.session.wait(turn.begin())
        result = call()
    except BaseException as error:
        finished = turn.finish(_raised(error), wait=isinstance(error, Exception))
        attach_outcome(error, turn.session.wait(finished))
        raise
    return _with_outcome(result, turn.session.wait(turn.finish(tell(result))))


async def bracket_async(
    link: Attachment, plan: Plan, call: Callable[[], Awaitable[Any]], tell: Tell = returned
) -> Any:
    turn = _Turn(link, plan)
    await _queue(link)
    try:
        await asyncio.wrap_future(turn.begin())
        result = await call()
    except Exception as error:
        attach_outcome(error, await asyncio.wrap_future(turn.finish(_raised(error))))
        raise
    except BaseException as error:  # Cancelled: the step gets its record, but nobody is kept waiting.
        turn.finish(_raised(error), wait=False)
        raise
    return _with_outcome(result, await asyncio.wrap_future(turn.finish(tell(result))))


async def _queue(link: Attachment) -> None:
    """Concurrent calls take turns, unless the open step's call may be waiting for this one, its handler."""
    while not (place := link._place).left.is_set():
        if not await asyncio.to_thread(place.called.wait, _QUEUE_S):
            return
        await asyncio.to_thread(place.left.wait)


def strings_in(data: object) -> tuple[str, ...]:
    """The values of a framework's table of secrets, at any depth."""
    if isinstance(data, dict):
        return tuple(text for value in data.values() for text in strings_in(value))
    return (data,) if isinstance(data, str) and data else ()


def _cause(error: BaseException) -> str:
    return error.cause if isinstance(error, TrueFactError) else f"TrueFact failed with {type(error).__name__}"


def _raised(error: BaseException) -> Told:
    return Told(claim=failure_claim(describe(error)))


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
