"""Questions for one page, through Chrome's read-only domains."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import trio

from truefact.chrome.commands import Json, raw
from truefact.chrome.connection import CdpError, Connection, Question

_HUNG_S = 30.0


class Tab:
    def __init__(self, connection: Connection, session: str) -> None:
        self._connection, self._session = connection, session
        self._node_ids = trio.Lock()

    def ask(self, method: str, **params: Any) -> Question[Json]:
        return Question(self._connection, raw(method, **params), self._session, _HUNG_S)

    async def call(self, method: str, **params: Any) -> Json:
        """Raises CdpError."""
        if isinstance(answer := await self.ask(method, **params).answer(), CdpError):
            raise answer
        return answer

    async def answers(self, questions: list[Question[Json]]) -> list[Json]:
        """`{}` for each that is refused, as when its node has gone."""
        answers = [await each.answer() for each in questions]
        return [{} if isinstance(each, CdpError) else each for each in answers]

    @asynccontextmanager
    async def document(self) -> AsyncIterator[Json]:
        """Node ids hold only inside it. Until it ends, Chrome tells of each change to a node that has one."""
        async with self._node_ids:
            try:
                yield (await self.call("DOM.getDocument", depth=0))["root"]
            finally:
                self.ask("DOM.disable")
