"""What a new target is told before it resumes. This runs on the inbox's thread, so it only sends."""

from collections.abc import Callable
from functools import partial

import cdp.runtime
import cdp.target

from truefact.chrome import wire
from truefact.chrome.commands import Json, auto_attach, enable_network, keep_bodies, raw
from truefact.chrome.connection import CdpError, Connection
from truefact.chrome.inputs import Inputs

FRAMES = ("page", "iframe", "webview", "background_page")
_WORKERS = ("worker", "shared_worker", "service_worker")

Answer = Callable[[wire.Attached, Json | CdpError], None]


class Greeter:
    """Commands go out with no wait between them, so that no target holds up another.

    `on_enabled` and `on_followed` hear the answers, on the loop.
    """

    def __init__(
        self, connection: Connection, inputs: Inputs, on_enabled: Answer, on_followed: Answer, *, keeps: bool
    ) -> None:
        self.prepare: list[Callable[[wire.Attached], None]] = []
        """Each is called with a new target before it resumes, on that thread, and may only send."""
        self._connection, self._inputs, self._keeps_bodies = connection, inputs, keeps
        self._on_enabled, self._on_followed = on_enabled, on_followed
        self._workers: dict[str, tuple[str, str]] = {}
        self._side_wanted: dict[str, str] = {}
        self._sides: dict[str, str] = {}

    def greet(self, parent: str, attached: wire.Attached) -> bool:
        """Listen to it if it can send requests, or else let it go. Gives whether it is followed."""
        session, info = attached.session_id, attached.target_info
        is_twice = any(known == info.target_id for known, _ in self._workers.values())
        if info.type not in (*FRAMES, *_WORKERS) or is_twice:
            self.resume(session)
            self._connection.send(cdp.target.detach_from_target(cdp.target.SessionID(session)), parent)
            return False
        self.listen(parent, attached)
        return True

    def listen(self, parent: str, attached: wire.Attached) -> int:
        """Gives the number of the command from whose answer on it is heard."""
        send, session, info = self._connection.send, attached.session_id, attached.target_info
        enabling = send(enable_network(), session, partial(self._on_enabled, attached))
        if info.type in FRAMES:
            self._inputs.listen(session)
        else:
            self._workers[session] = info.target_id, parent
        # Each tab would bring its own copy of a service worker; the browser's one copy is enough.
        send(auto_attach("service_worker"), session, partial(self._on_followed, attached))
        for prepare in self.prepare:
            prepare(attached)
        return enabling

    def open_side(self, attached: wire.Attached) -> int:
        """A second session, to ask for durable messages. Gives the number of the command, or 0 for none.

        They then hold for the whole target, but the session that asks loses the page's own store, which alone
        has unfinished replies and a service worker's.
        """
        session, info = attached.session_id, attached.target_info
        if not self._keeps_bodies or info.type not in FRAMES:
            return 0
        self._side_wanted[session] = info.target_id
        attach = raw("Target.attachToTarget", targetId=info.target_id, flatten=True)
        return self._connection.send(attach, session, partial(self._fall_back, session))

    def takes_as_side(self, parent: str, attached: wire.Attached) -> bool:
        if self._side_wanted.get(parent) != attached.target_info.target_id:
            return False
        del self._side_wanted[parent]
        self._sides[parent] = attached.session_id
        self.keep_bodies(parent)
        return True

    def keep_bodies(self, session: str) -> None:
        if side := self._sides.get(session):
            self._connection.send(keep_bodies(), side, partial(self._fall_back, session))

    def _fall_back(self, session: str, result: Json | CdpError) -> None:
        if isinstance(result, CdpError) and not result.target_gone:  # An older Chrome lacks the command.
            self._connection.send(enable_network(is_durable=True), session)

    def resume(self, session: str) -> None:
        self._connection.send(cdp.runtime.run_if_waiting_for_debugger(), session)

    def forget(self, session: str) -> None:
        self._workers.pop(session, None)
        self._side_wanted.pop(session, None)
        self._sides.pop(session, None)
        for child in [child for child, (_, parent) in self._workers.items() if parent == session]:
            self.forget(child)
