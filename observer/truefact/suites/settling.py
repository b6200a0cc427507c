"""Waiting for the verdicts of what a test has sent, and no longer."""

import trio

from truefact.watch.observer import Observer
from truefact_rules.base.recent import Recent
from truefact_rules.traffic.outputs import Sent

_ANSWER_WAIT_S = 5.0
_DRAW_S = 0.05


class Settling:
    def __init__(self) -> None:
        self._given_up: Recent[Sent, None] = Recent(4096)

    async def answers(self, observer: Observer) -> None:
        """Until the writes in flight are answered. One that is not is waited for only once."""
        await observer.catch_up(at_once=True)
        if not self.awaited(observer):
            return
        with trio.move_on_after(_ANSWER_WAIT_S):
            while self.awaited(observer) and not observer.connection.closed.is_set():
                await trio.sleep(0.005)
        for sent in self.awaited(observer):
            self._given_up.put(sent, None)
        await trio.sleep(_DRAW_S)
        await observer.catch_up(at_once=True)

    async def verdicts(self, observer: Observer) -> None:
        """No retry is waited for, and a page has said all that it will."""
        await self.answers(observer)
        observer.judge_presses()
        if not observer.connection.closed.is_set():
            observer.hurry()

    def awaited(self, observer: Observer) -> list[Sent]:
        return [sent for sent in observer.engine.in_flight() if sent not in self._given_up]
