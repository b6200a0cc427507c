"""Why a connection ended: the browser closing is an end, and anything else is a loss."""

from contextlib import suppress
from enum import Enum

import msgspec
import psutil
import trio

from truefact.chrome.commands import raw
from truefact.chrome.connection import CdpError, Connection
from truefact.chrome.endpoint import Endpoint
from truefact.chrome.processes import is_running, local_browser

SILENCE_LIMIT_S = 12
_PING_EVERY_S = 3
_EXIT_WAIT_S = 3.0


class Ending(Enum):
    STOPPED = "watch ended"
    SUSPENDED = "watch was suspended"
    CLOSED = "the browser closed"
    BROKEN = "the connection to the browser broke"
    SILENT = "the connection to the browser went silent"

    @property
    def is_loss(self) -> bool:
        return self in (Ending.BROKEN, Ending.SILENT)


class Liveness:
    def __init__(self, connection: Connection, endpoint: Endpoint) -> None:
        self._connection = connection
        # A driver that shares its pipe may block for any time, and tells us itself if it lets go of us.
        self._is_shared = bool(endpoint.shared_pipe)
        self._is_local = endpoint.place.startswith(("127.", "[::1]", "localhost"))
        self._process: psutil.Process | None = None
        self._said_goodbye = -_EXIT_WAIT_S
        connection.listeners.append(self._on_event)

    async def find_process(self) -> None:
        if not self._is_local:
            return
        with suppress(CdpError):  # Hosted browsers may withhold this, and then other signs decide.
            listed = await self._connection.call(raw("SystemInfo.getProcessInfo"), timeout=3)
            pids = [each["id"] for each in listed.get("processInfo", ()) if each.get("type") == "browser"]
            self._process = local_browser(pids[0]) if pids else None

    async def until_silent(self) -> None:
        """Seconds are counted as we live them, so that our own suspension is not taken for silence."""
        heard, silent_for = -1, 0
        while silent_for < SILENCE_LIMIT_S or self._is_shared:
            await trio.sleep(1)
            silent_for = silent_for + 1 if heard == self._connection.messages_heard else 0
            heard = self._connection.messages_heard
            if silent_for % _PING_EVERY_S == 1:
                self._connection.send(raw("Browser.getVersion"))

    async def why_closed(self, *, has_tabs: bool) -> Ending:
        parted = self._is_shared or trio.current_time() - self._said_goodbye < _EXIT_WAIT_S
        if self._process is None or (parted and not has_tabs):
            return Ending.CLOSED if parted else Ending.BROKEN
        with trio.move_on_after(_EXIT_WAIT_S):
            while is_running(self._process):
                await trio.sleep(0.02)
            return Ending.CLOSED
        return Ending.BROKEN

    def _on_event(self, method: str, _session: str, _params: msgspec.Raw) -> None:
        if method in ("Inspector.detached", "Target.detachedFromTarget"):
            self._said_goodbye = trio.current_time()
