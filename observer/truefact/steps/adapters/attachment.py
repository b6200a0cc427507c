"""The session behind a wrapped object."""

import asyncio
import threading
from contextlib import suppress
from typing import Any

from truefact.base.effects import Ready
from truefact.base.errors import TrueFactError
from truefact.log.records import GapRecord
from truefact.log.wording import brief
from truefact.steps.session.api import open_session
from truefact.steps.session.session import Session
from truefact.watch.transcriber import Listener

SETTLE_S = 10.0
_SHOWN = 3
WAYS_TO_A_BROWSER = ("port", "cdp_url", "user_data_dir")


class Attachment:
    """A wrapped object's `.truefact`. Only the names without an underscore are public."""

    def __init__(
        self, source: str, options: dict[str, Any], session: Session | None, listener: Listener | None = None
    ) -> None:
        self._source = source
        self._options = options
        self._session = session
        self._owns_session = session is None
        self._listener = listener
        self._opening = threading.Lock()
        self._open_turn: Any = None
        self._closed = False

    @property
    def verdict(self) -> str:
        """The run's verdict so far."""
        return self._session.verdict if self._session else "inconclusive"

    @property
    def head(self) -> str:
        """The log's last hash, for `truefact verify --head`."""
        return self._session.head if self._session else ""

    @property
    def failures(self) -> tuple[str, ...]:
        """A line for each write that did not land and has not been put right, with the site's message."""
        standing = self._session.transcriber.standing.failures if self._session else ()
        return tuple(failure.text for failure in standing if failure.judged)

    @property
    def not_judged(self) -> tuple[str, ...]:
        """A sentence for each write that failed out of scope, and so keeps the run from being landed."""
        return tuple(map(brief, self._not_judged()))

    def __repr__(self) -> str:
        lists = {"failures": self.failures, "not_judged": self.not_judged}
        shown = "".join(f", {name}={_abridged(lines)}" for name, lines in lists.items() if lines)
        return f"TrueFact({self._source}, verdict={self.verdict!r}{shown})"

    def _not_judged(self) -> list[GapRecord]:
        return list(self._session.transcriber.not_judged) if self._session else []

    def close(self) -> Any:
        """Wait for pending writes and seal the run, leaving the browser open. Async code may await it."""
        session, self._closed = None if self._closed else self._session, True
        if session:
            with suppress(TrueFactError):  # A session that was lent to us may be closed already.
                session.wait(session.settle(SETTLE_S))
            if self._owns_session:
                session.close()
        return Ready()

    async def _close_async(self) -> None:
        await asyncio.to_thread(self.close)

    @property
    def _must_find_browser(self) -> bool:
        return self._session is None and not any(self._options.get(way) for way in WAYS_TO_A_BROWSER)

    def _open(self, **found: Any) -> Session:
        with self._opening:
            if self._session is None:
                options = self._options | found if self._must_find_browser else self._options
                self._session = open_session(self._source, listener=self._listener, **options)
            return self._session


def _abridged(lines: tuple[str, ...]) -> str:
    earlier = f"{len(lines) - _SHOWN:,} earlier, " if len(lines) > _SHOWN else ""
    return f"[{earlier}{', '.join(map(repr, lines[-_SHOWN:]))}]"
