"""The parts of HAR 1.2 that bear on a verdict, with the fields that DevTools and Playwright add."""

import base64
from datetime import UTC, datetime
from functools import cached_property
from urllib.parse import urlencode

from msgspec import Raw, Struct, field

from truefact.chrome.translate import MAX_URL
from truefact.chrome.wire import Initiator, ServerEvent
from truefact.watch.replay.file import LAST_TIME


class Pair(Struct, frozen=True):
    name: str = ""
    value: str | int | float | bool | None = None


class HarContent(Struct, frozen=True, rename="camel"):
    """A request's `postData` or a response's `content`."""

    mime_type: str | None = None
    text: str | None = None
    encoding: str | None = None
    size: float | None = None
    params: list[Pair] | None = None
    file: str | None = field(default=None, name="_file")
    digest: str | None = field(default=None, name="_sha1")

    @property
    def attachment(self) -> str | None:
        """Where its bytes are. The traces of earlier Playwright releases give only the file's name."""
        return self.file or (self.digest and f"resources/{self.digest}")

    def inline(self) -> bytes:
        if self.text and self.encoding == "base64":
            return base64.b64decode("".join(self.text.split()) + "==")
        if not self.text and self.params and "urlencoded" in (self.mime_type or ""):
            return urlencode([(pair.name, pair.value or "") for pair in self.params]).encode()
        return (self.text or "").encode()


def _header_map(pairs: list[Pair] | None, content: HarContent | None) -> dict[str, str]:
    """Repeated headers are joined by line breaks, as Chrome joins them."""
    values: dict[str, list[str]] = {}
    for pair in pairs or ():
        values.setdefault(pair.name.lower(), []).append(str(pair.value or ""))
    if content and "/" in (content.mime_type or ""):
        values.setdefault("content-type", [content.mime_type or ""])
    return {name: "\n".join(each) for name, each in values.items() if not name.startswith(":")}


class HarRequest(Struct, rename="camel", dict=True):
    method: str
    url: str
    header_list: list[Pair] | None = field(default=None, name="headers")
    post_data: HarContent | None = None
    body_size: float | None = None

    def __post_init__(self) -> None:
        self.method = self.method.strip().upper()

    @cached_property
    def headers(self) -> dict[str, str]:
        return _header_map(self.header_list, self.post_data)

    @property
    def destination(self) -> str | None:
        return self.headers.get("sec-fetch-dest")


class HarResponse(Struct, frozen=True, dict=True):
    status: float | None = None
    header_list: list[Pair] | None = field(default=None, name="headers")
    content: HarContent | None = None
    redirect_url: str | None = field(default=None, name="redirectURL")
    devtools_error: str | None = field(default=None, name="_error")
    playwright_error: str | None = field(default=None, name="_failureText")
    transfer_size: float | None = field(default=None, name="_transferSize")
    via_worker: bool | None = field(default=None, name="_fetchedViaServiceWorker")
    worker_source: str | None = field(default=None, name="_serviceWorkerResponseSource")

    @cached_property
    def headers(self) -> dict[str, str]:
        return _header_map(self.header_list, self.content)

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    @property
    def is_empty(self) -> bool:
        """Exporters also write "" for a body that they lost, but then a size gives it away."""
        if self.content is None or self.content.text != "":
            return False
        return (self.content.size or 0) <= 0 and self.headers.get("content-length", "0") == "0"


class Timings(Struct, frozen=True):
    receive: float | None = None


class HarSocketMessage(Struct, frozen=True):
    type: str
    time: float
    opcode: float = 1
    data: str = ""

    @property
    def seconds(self) -> float:
        """DevTools counts seconds here, and Playwright milliseconds."""
        return self.time / 1000 if self.time > 1e11 else self.time


def seconds_of(started: str | None) -> float | None:
    try:
        moment = datetime.fromisoformat(started or "")
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


class HarEntry(Struct, frozen=True, dict=True):
    started: str | None = field(name="startedDateTime")
    """Safari leaves it empty for some entries."""
    request: HarRequest
    response: HarResponse | None = None
    time: float | None = None
    timings: Timings | None = None
    pageref: str | None = None
    server_address: str | None = field(default=None, name="serverIPAddress")
    frameref: str | None = field(default=None, name="_frameref")
    worker: str | None = field(default=None, name="_serviceWorkerRef")
    resource_type: str | None = field(default=None, name="_resourceType")
    socket_messages: list[HarSocketMessage] | None = field(default=None, name="_webSocketMessages")
    server_events: list[ServerEvent] | None = field(default=None, name="_eventSourceMessages")
    initiator: Initiator | str | None = field(default=None, name="_initiator")
    was_fulfilled: bool | None = field(default=None, name="_wasFulfilled")
    fetch_type: str | None = field(default=None, name="_fetchType")

    def __post_init__(self) -> None:
        if self.started and not 0 < self.began <= self.ended < LAST_TIME:
            raise ValueError("its time is out of range")

    @cached_property
    def began(self) -> float:
        if (seconds := seconds_of(self.started)) is None:
            raise ValueError(f"startedDateTime {(self.started or '')[:40]!r} is not an ISO 8601 time")
        return seconds

    @property
    def url(self) -> str:
        """As Chrome's events give it."""
        return self.request.url[:MAX_URL].partition("#")[0]

    @property
    def is_mock(self) -> bool:
        return bool(self.was_fulfilled) or "override" in (self.fetch_type or "").lower()

    @property
    def ended(self) -> float:
        return self.began + max(self.time or 0, 0) / 1000

    @property
    def answered(self) -> float:
        receiving = max((self.timings and self.timings.receive) or 0, 0) / 1000
        return max(self.began, self.ended - receiving)

    @cached_property
    def reply(self) -> HarResponse:
        return self.response or HarResponse()

    @property
    def status(self) -> int:
        """0 when there was no answer, which Playwright writes as -1."""
        return int(min(max(self.reply.status or 0, 0), 999))


class Tool(Struct, frozen=True):
    name: str | None = None
    version: str | float | None = None


class _PageTimings(Struct, frozen=True, rename="camel"):
    on_load: float | None = None


class HarPage(Struct, frozen=True):
    id: str | None = None
    started: str | None = field(default=None, name="startedDateTime")
    timings: _PageTimings | None = field(default=None, name="pageTimings")


class HarLog(Struct, frozen=True):
    entries: list[Raw]
    pages: list[HarPage] | None = None
    creator: Tool | None = None
    browser: Tool | None = None
