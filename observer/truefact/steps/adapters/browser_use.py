"""A Browser-Use agent: each action is a step, the agent hears the verdicts, and its claim meets them last."""

import asyncio
import sys
from functools import partial, wraps
from typing import Any

from truefact.base.errors import TrueFactError
from truefact.log.records import AgentClaim, ClaimRecord, LogRecord
from truefact.steps.adapters.attachment import SETTLE_S, Attachment
from truefact.steps.adapters.briefing import Briefing, Comparison
from truefact.steps.adapters.browser_use_steps import plan_for
from truefact.steps.adapters.subclass import override, refuse_unless_it_has
from truefact.steps.adapters.turn import Told, bracket_async
from truefact.steps.session.session import Session

_MAX_CLAIM = 2000
_NEEDED = ("step", "run", "close", "tools.act", "browser_session.start", "state.last_result", "history")


class _Escort:
    """Stands in for `agent.tools`, which other agents may share, and so is left as it is."""

    def __init__(self, agent: Any, options: dict[str, Any], refuse_false_done: bool) -> None:
        self.agent = agent
        self.tools = agent.tools
        self.options = options
        self.refuses = refuse_false_done
        self.is_last_step = False
        self.renew()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.tools, name)

    def renew(self) -> None:
        """Each `run()` is a run of its own, as its browser may be."""
        self.briefing = Briefing()
        self.claimed: bool | None = None
        self.link = self.agent.truefact = Attachment("browser-use", self.options, None, self._hear)

    async def attach(self) -> Session:
        if self.link._closed:
            self.renew()
        return await asyncio.to_thread(self.link._open, cdp_url=self.agent.browser_session.cdp_url)

    async def act(self, action: Any, **context: Any) -> Any:
        call = partial(self.tools.act, action, **context)
        session = await self.attach()
        plan = await plan_for(action, self.agent)
        result = await (bracket_async(self.link, plan, call, _told) if plan else call())
        return await self._on_done(session, result) if result.is_done else result

    def brief(self) -> None:
        state = self.agent.state
        # After a step with no model output, Browser-Use drops the results from its prompt.
        if state.last_model_output is not None and (news := self.briefing.news()):
            state.last_result = [*(state.last_result or []), _action_result(long_term_memory=news)]

    async def finish(self) -> None:
        if self.link._closed or self.link._session is None:
            return
        await self.link._close_async()
        failures, not_judged = self.link.failures, self.link.not_judged
        comparison = Comparison(self.link.verdict, self.claimed, failures, self.link.head, not_judged)
        vars(self.agent.history)["truefact"] = comparison
        log = self.agent.logger.warning if comparison.false_success or not_judged else self.agent.logger.info
        log(f"TrueFact: {comparison}")

    async def _on_done(self, session: Session, result: Any) -> Any:
        await asyncio.wrap_future(session.settle(SETTLE_S))
        self.claimed = result.success
        session.transcriber.append(
            ClaimRecord(AgentClaim(result.success, (result.extracted_content or "")[:_MAX_CLAIM]))
        )
        may_refuse = self.refuses and result.success and not self.is_last_step
        if may_refuse and (objection := self.briefing.objection()):
            return _action_result(long_term_memory=objection)
        return result

    def _hear(self, _: object, record: LogRecord | None) -> None:
        if record is not None:
            self.briefing.hear(record)


def wrap(agent: Any, options: dict[str, Any], session: Session | None, *, refuse_false_done: bool) -> None:
    if session is not None:
        raise TrueFactError(
            "a Browser-Use agent keeps a session of its own", "Pass its options, such as jsonl=."
        )
    refuse_unless_it_has(agent, "Browser-Use", "0.13", *_NEEDED)
    if isinstance(agent.tools, _Escort):
        agent.tools = agent.tools.tools
    agent.tools = _Escort(agent, options, refuse_false_done)
    override(agent, _overrides, _truefact=agent.tools)


def _overrides(base: Any) -> dict[str, Any]:
    @wraps(base.run)
    async def run(self: Any, *args: Any, **kwargs: Any) -> Any:
        try:  # Raised from within an action, an error would only be shown to the model.
            await self.browser_session.start()
            await self._truefact.attach()
        except BaseException:
            await self.close()
            raise
        return await base.run(self, *args, **kwargs)

    @wraps(base.step)
    async def step(self: Any, step_info: Any = None) -> None:
        self._truefact.is_last_step = step_info is not None and step_info.is_last_step()
        self._truefact.brief()
        await base.step(self, step_info)

    @wraps(base.close)
    async def close(self: Any) -> None:
        try:
            await self._truefact.finish()
        finally:
            await base.close(self)

    return {"run": run, "step": step, "close": close}


def _action_result(**fields: Any) -> Any:
    return sys.modules["browser_use.agent.views"].ActionResult(**fields)


def _told(result: Any) -> Told:
    # Its other messages repeat what was typed.
    return Told(claim=AgentClaim(not result.error, (result.error or "")[:500]))
