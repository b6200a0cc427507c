"""A CDP recording, or chromedriver's performance log, sent through the translator that `watch` uses."""

import re
import time
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Raw

from truefact.chrome.decoding import Encoded
from truefact.chrome.translate import Translator
from truefact.chrome.wire import About, BodyResult, Wire
from truefact.watch.replay.file import LAST_TIME, CaptureFile
from truefact.watch.replay.player import Capture, StoredBody
from truefact_rules.following.engine import Engine
from truefact_rules.traffic.events import Event

_METHOD = re.compile(r"[A-Z]\w*\.\w+")
_BODY_COMMANDS = ("Network.getResponseBody", "Network.getRequestPostData")
_ABSENT = Raw(b"{}")
_MAX_WRAPPINGS = 4


class _Recorded(Wire):
    """An event, a command or its answer, or a wrapper around one."""

    method: str = ""
    params: Raw = _ABSENT
    session_id: str | None = None
    id: int | str | None = None
    result: Raw = _ABSENT
    message: Raw = _ABSENT
    webview: str = ""


class _NavigatedFrame(Wire):
    id: str = ""
    parent_id: str | None = None


class _Navigated(Wire):
    frame: _NavigatedFrame | None = None


class CdpCapture(Capture):
    format = "cdp"

    def __init__(self, file: CaptureFile, records: Iterable[tuple[str, Encoded]]) -> None:
        """`records` gives each one's place in the file, and its JSON."""
        super().__init__(file)
        self._asked: dict[tuple[str, int | str], str] = {}
        self._has_messages = False
        self._events: list[tuple[str, str, str, Raw]] = []
        self._top_frames: dict[str, str] = {}
        for place, record in records:
            self._take(place, record)
        if not self._has_messages:
            raise file.foreign("it holds no CDP messages")

    def events(self, engine: Engine) -> Iterator[Event]:
        translator = Translator(engine, clock=time.time)
        for session, frame in self._top_frames.items():
            translator.places.source(session, frame)  # Without Target events, only this tells the top frame.
        for place, method, session, params in self._events:
            try:
                told = translator.translate(method, session, params)
            except (ValueError, RecursionError) as error:
                raise self.file.damaged(f"{place} ({method})", error) from None
            if not all(0 <= getattr(each, "time", 0) < LAST_TIME for each in told):
                raise self.file.damaged(place, "its time is out of range")
            yield from told

    def _take(self, place: str, record: Encoded) -> None:
        message, session = self._unwrapped(place, record)
        method = message.method
        if not (_METHOD.fullmatch(method) if method else message.id is not None and self._has_messages):
            if message.id is not None and message.result != _ABSENT:
                return  # The answer to a command from before the recording began.
            problem = "it is not a CDP message with a method and params"
            raise self.file.damaged(place, problem) if self._has_messages else self._not_cdp(place)
        self._has_messages = True
        if method in _BODY_COMMANDS:
            request_id = self.file.parse(About, message.params, place).request_id
            self._keep_body(request_id, message.result, place)
            if message.id is not None:
                self._asked[session, message.id] = request_id
        elif not method and message.id is not None:
            if request_id := self._asked.pop((session, message.id), ""):
                self._keep_body(request_id, message.result, place)
        elif method == "Page.frameNavigated":
            frame = self.file.parse(_Navigated, message.params, place).frame
            if frame and not frame.parent_id:
                self._top_frames.setdefault(session, frame.id)
        else:
            self._events.append((place, method, session, message.params))

    def _not_cdp(self, place: str) -> Exception:
        return self.file.foreign(f"{place} is neither a HAR log nor a CDP message")

    def _unwrapped(self, place: str, record: Encoded) -> tuple[_Recorded, str]:
        """chromedriver wraps each event twice, once as text, and unflattened sessions wrap theirs too."""
        session = ""
        for _ in range(_MAX_WRAPPINGS):
            if not self._has_messages and not isinstance(self.file.parse(Any, record, place), dict):
                raise self._not_cdp(place)
            message = self.file.parse(_Recorded, record, place)
            if message.method == "Target.receivedMessageFromTarget":
                message = self.file.parse(_Recorded, message.params, place)
            session = message.session_id or message.webview or session
            if message.method or message.message == _ABSENT:
                return message, session
            record = message.message
            if bytes(record).startswith(b'"'):
                record = self.file.parse(str, record, place)
                if not self._has_messages and not record.startswith("{"):
                    raise self._not_cdp(place)
        raise self.file.damaged(place, "it is nested too deeply")

    def _keep_body(self, request_id: str, result: Raw, place: str) -> None:
        given: BodyResult | None = self.file.parse(BodyResult | None, result, place)  # type: ignore[arg-type]
        if given is None or (given.body is None and given.post_data is None):
            return
        bodies = self.request_bodies if given.body is None else self.reply_bodies
        try:
            bodies[request_id] = StoredBody(given.content(), is_raw=given.base64_encoded)
        except ValueError:
            raise self.file.damaged(place, "its body is not base64") from None
