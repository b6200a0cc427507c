"""A CDP recording, or chromedriver's performance log, sent through the translator that `watch` uses."""

import base64
import re
import time
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from msgspec import Raw, Struct

from truefact.chrome.decoding import Encoded
from truefact.chrome.translate import Translator
from truefact.chrome.wire import About, Wire
from truefact.watch.replay.capture import LAST_TIME, Body, Capture
from truefact.watch.replay.file import CaptureFile
from truefact_rules.network.engine import Engine
from truefact_rules.network.events import Event

_METHOD = re.compile(r"[A-Z]\w*\.\w+")
_BODY_COMMANDS = ("Network.getResponseBody", "Network.getRequestPostData")
_ABSENT = Raw(b"{}")
_MAX_WRAPPINGS = 4


class _Message(Wire):
    """An event, a command or its answer, or a wrapper around one."""

    method: str = ""
    params: Raw = _ABSENT
    session_id: str | None = None
    id: int | str | None = None
    result: Raw = _ABSENT
    message: Raw = _ABSENT
    webview: str = ""


class _BodyResult(Wire):
    body: str | None = None
    post_data: str | None = None
    base64_encoded: bool = False


class _Frame(Wire):
    id: str = ""
    parent_id: str | None = None


class _Navigated(Wire):
    frame: _Frame | None = None


class _Event(Struct, frozen=True, gc=False):
    method: str
    session: str
    params: Raw
    place: str


def read_cdp(file: CaptureFile, records: Iterable[tuple[str, Encoded]]) -> Capture:
    """`records` gives each one's place in the file, and its JSON."""
    reader = _Reader(file)
    for place, record in records:
        reader.take(place, record)
    if not reader.has_messages:
        raise file.foreign("it holds no CDP messages")
    return Capture(
        format="cdp",
        events=partial(_translated, file, reader),
        request_bodies=reader.request_bodies,
        reply_bodies=reader.reply_bodies,
    )


class _Reader:
    def __init__(self, file: CaptureFile) -> None:
        self._file = file
        self._asked: dict[tuple[str, int | str], str] = {}
        self.has_messages = False
        self.events: list[_Event] = []
        self.top_frames: dict[str, str] = {}
        self.request_bodies: dict[str, Body] = {}
        self.reply_bodies: dict[str, Body] = {}

    def take(self, place: str, record: Encoded) -> None:
        message, session = self._unwrapped(place, record)
        method = message.method
        if not (_METHOD.fullmatch(method) if method else message.id is not None and self.has_messages):
            if message.id is not None and message.result != _ABSENT:
                return  # The answer to a command from before the recording began.
            problem = "it is not a CDP message with a method and params"
            raise self._file.damaged(place, problem) if self.has_messages else self._not_cdp(place)
        self.has_messages = True
        if method in _BODY_COMMANDS:
            request_id = self._file.parse(About, message.params, place).request_id
            self._keep_body(request_id, message.result, place)
            if message.id is not None:
                self._asked[session, message.id] = request_id
        elif not method and message.id is not None:
            if request_id := self._asked.pop((session, message.id), ""):
                self._keep_body(request_id, message.result, place)
        elif method == "Page.frameNavigated":
            frame = self._file.parse(_Navigated, message.params, place).frame
            if frame and not frame.parent_id:
                self.top_frames.setdefault(session, frame.id)
        else:
            self.events.append(_Event(method, session, message.params, place))

    def _not_cdp(self, place: str) -> Exception:
        return self._file.foreign(f"{place} is neither a HAR log nor a CDP message")

    def _unwrapped(self, place: str, record: Encoded) -> tuple[_Message, str]:
        """chromedriver wraps each event twice, once as text, and unflattened sessions wrap theirs too."""
        session = ""
        for _ in range(_MAX_WRAPPINGS):
            if not self.has_messages and not isinstance(self._file.parse(Any, record, place), dict):
                raise self._not_cdp(place)
            message = self._file.parse(_Message, record, place)
            if message.method == "Target.receivedMessageFromTarget":
                message = self._file.parse(_Message, message.params, place)
            session = message.session_id or message.webview or session
            if message.method or message.message == _ABSENT:
                return message, session
            record = message.message
            if bytes(record).startswith(b'"'):
                record = self._file.parse(str, record, place)
                if not self.has_messages and not record.startswith("{"):
                    raise self._not_cdp(place)
        raise self._file.damaged(place, "it is nested too deeply")

    def _keep_body(self, request_id: str, result: Raw, place: str) -> None:
        given: _BodyResult | None = self._file.parse(_BodyResult | None, result, place)  # type: ignore[arg-type]
        if given is None:
            return
        for text, bodies in (given.body, self.reply_bodies), (given.post_data, self.request_bodies):
            try:
                if text is not None:
                    bodies[request_id] = base64.b64decode(text) if given.base64_encoded else text.encode()
            except ValueError:
                raise self._file.damaged(place, "its body is not base64") from None


def _translated(file: CaptureFile, reader: _Reader, engine: Engine) -> Iterator[Event]:
    translator = Translator(engine, clock=time.time)
    for session, frame in reader.top_frames.items():
        translator.places.source(session, frame)  # Without Target events, nothing else tells the top frame.
    for event in reader.events:
        try:
            told = translator.translate(event.method, event.session, event.params)
        except (ValueError, RecursionError) as error:
            raise file.damaged(f"{event.place} ({event.method})", error) from None
        if not all(0 <= getattr(each, "time", 0) < LAST_TIME for each in told):
            raise file.damaged(event.place, "its time is out of range")
        yield from told
