"""The parts of CDP's events that we read. msgspec skips every other field, known or not."""

from base64 import b64decode
from typing import Any

from msgspec import Struct, field

FROM_SCRIPT = ("Fetch", "XHR")
START_REPORTS = "Log.startViolationsReport"
STOP_REPORTS = "Log.stopViolationsReport"
UNREADABLE = "TrueFact.unreadableMessage"
OUT_OF_REACH = "TrueFact.tabOutOfReach"
PRERENDER = "prerender"


class Wire(Struct, rename="camel", gc=False):
    pass


class About(Wire):
    """Enough of any Network event to drop it cheaply."""

    request_id: str = ""
    timestamp: float = 0.0


class _Accepts(Wire):
    accept: str = field(default="", name="Accept")
    lower_accept: str = field(default="", name="accept")
    htmx: str = field(default="", name="HX-Request")


class _MethodAndAccepts(Wire):
    method: str
    url: str = ""
    headers: _Accepts = field(default_factory=_Accepts)


class _Timing(Wire):
    request_time: float = 0.0


class _Hop(Wire):
    status: int = 0
    url: str = ""
    timing: _Timing | None = None


class RequestHead(Wire):
    """Enough of `requestWillBeSent` to tell whether the rest matters."""

    request_id: str
    request: _MethodAndAccepts
    timestamp: float = 0.0
    wall_time: float = 0.0
    type: str = "Other"
    frame_id: str = ""
    has_user_gesture: bool = False
    redirect_response: _Hop | None = None


class PostEntry(Wire):
    data: bytes | None = field(default=None, name="bytes")


class WireRequest(Wire):
    url: str
    method: str
    headers: dict[str, Any] = {}
    has_post_data: bool = False
    post_data: str | None = None
    post_data_entries: list[PostEntry] = []


class WireResponse(Wire):
    status: int
    url: str = ""
    headers: dict[str, Any] = {}
    mime_type: str = ""
    from_service_worker: bool = False
    service_worker_response_source: str = ""
    from_disk_cache: bool = False
    from_prefetch_cache: bool = False
    connection_id: float | None = None
    remote_address: str = field(default="", name="remoteIPAddress")

    @property
    def is_mock(self) -> bool:
        """It came over no connection, from none of the browser's stores, and is no redirect of its own."""
        stored = self.from_service_worker or self.from_disk_cache or self.from_prefetch_cache
        is_browsers = stored or "Non-Authoritative-Reason" in self.headers
        return self.connection_id == 0 and not self.remote_address and not is_browsers


class CallFrame(Wire):
    function_name: str | None = None
    url: str | None = None


class Stack(Wire):
    description: str | None = None
    call_frames: list[CallFrame] | None = None
    parent: "Stack | None" = None

    @property
    def drivers_frame(self) -> CallFrame | None:
        """A driver's code has no URL, and is at the bottom of the stack."""
        return self.call_frames[-1] if self.call_frames and self.call_frames[-1].url == "" else None


class Initiator(Wire):
    stack: Stack | None = None


class RequestWillBeSent(Wire):
    request: WireRequest
    document_url: str = field(default="", name="documentURL")
    redirect_response: WireResponse | None = None
    initiator: Initiator | None = None


class _AddedHeaders(Wire):
    """HTTP/2 spells them in lower case."""

    length: str = field(default="", name="Content-Length")
    lower_length: str = field(default="", name="content-length")
    cookie: str = field(default="", name="Cookie")
    lower_cookie: str = field(default="", name="cookie")
    authorization: str = field(default="", name="Authorization")
    lower_authorization: str = field(default="", name="authorization")


class RequestExtra(Wire):
    request_id: str
    headers: _AddedHeaders = field(default_factory=_AddedHeaders)


class _StatusAndType(Wire):
    timing: _Timing | None = None
    from_disk_cache: bool = False
    url: str = ""
    status: int = 0
    mime_type: str = ""


class ResponseHead(Wire):
    """Enough of `responseReceived` for a read that is not followed."""

    response: _StatusAndType
    request_id: str = ""
    timestamp: float = 0.0
    type: str = ""
    frame_id: str = ""


class ResponseReceived(Wire):
    response: WireResponse


class ResponseExtra(Wire):
    status_code: int = 0
    headers: dict[str, Any] = {}


class _Cors(Wire):
    cors_error: str = ""


class LoadingFailed(Wire):
    error_text: str = ""
    blocked_reason: str = ""
    cors_error_status: _Cors | None = None


class DataReceived(Wire):
    request_id: str
    data_length: int = 0
    data: bytes = b""


class BodyResult(Wire):
    """The answer to `getResponseBody` or `getRequestPostData`."""

    body: str | None = None
    post_data: str | None = None
    base64_encoded: bool = False

    def content(self) -> bytes:
        text = self.body or self.post_data or ""
        return b64decode(text) if self.base64_encoded else text.encode()


class SocketCreated(Wire):
    request_id: str
    url: str


class SocketPayload(Wire):
    opcode: int = 1
    payload_data: str = ""


class SocketMessage(Wire):
    response: SocketPayload


class ServerEvent(Wire):
    request_id: str = ""
    timestamp: float = 0.0
    time: float = 0.0
    """In a HAR, in place of `timestamp`."""
    event_name: str = ""
    data: str = ""


class _LogEntry(Wire):
    source: str = ""
    text: str = ""
    timestamp: float = 0.0


class EntryAdded(Wire):
    entry: _LogEntry


class TargetInfo(Wire):
    target_id: str
    type: str = "page"
    url: str = ""
    opener_id: str = ""
    can_access_opener: bool = False
    browser_context_id: str = ""
    subtype: str = ""
    title: str = ""

    @property
    def kind(self) -> str:
        """A page that is being prerendered is no tab until it is shown."""
        return PRERENDER if self.subtype == PRERENDER else self.type


class InfoChanged(Wire):
    target_info: TargetInfo


class Attached(Wire):
    session_id: str
    target_info: TargetInfo
    waiting_for_debugger: bool = False


class Detached(Wire):
    session_id: str = ""


class Dialog(Wire):
    type: str = ""
    message: str = ""
