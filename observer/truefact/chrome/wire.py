"""The parts of CDP's events that we read. msgspec skips every other field, known or not."""

from typing import Any

from msgspec import Struct, field

START_REPORTS = "Log.startViolationsReport"
STOP_REPORTS = "Log.stopViolationsReport"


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


class _RequestHead(Wire):
    method: str
    headers: _Accepts = field(default_factory=_Accepts)


class RequestHead(Wire):
    """Enough of `requestWillBeSent` to tell whether the rest matters."""

    request_id: str
    request: _RequestHead
    timestamp: float = 0.0
    wall_time: float = 0.0
    type: str = "Other"
    frame_id: str = ""
    has_user_gesture: bool = False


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
        """It came over no connection, and from none of the browser's own stores."""
        stored = self.from_service_worker or self.from_disk_cache or self.from_prefetch_cache
        return self.connection_id == 0 and not self.remote_address and not stored


class CallFrame(Wire):
    function_name: str = ""
    url: str = ""


class Stack(Wire):
    call_frames: list[CallFrame] = []


class Initiator(Wire):
    stack: Stack | None = None


class RequestWillBeSent(Wire):
    request: WireRequest
    document_url: str = field(default="", name="documentURL")
    redirect_response: WireResponse | None = None
    initiator: Initiator | None = None


class _Length(Wire):
    upper: str = field(default="", name="Content-Length")
    lower: str = field(default="", name="content-length")


class RequestExtra(Wire):
    request_id: str
    headers: _Length = field(default_factory=_Length)


class _ResponseHead(Wire):
    url: str = ""
    status: int = 0
    mime_type: str = ""


class ResponseHead(Wire):
    """Enough of `responseReceived` for a read that is not followed."""

    response: _ResponseHead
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


class SocketCreated(Wire):
    request_id: str
    url: str


class _Frame(Wire):
    opcode: int = 1
    payload_data: str = ""


class SocketMessage(Wire):
    response: _Frame


class ServerEvent(Wire):
    request_id: str = ""
    timestamp: float = 0.0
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
    browser_context_id: str = ""


class Attached(Wire):
    session_id: str
    target_info: TargetInfo
    waiting_for_debugger: bool = False


class Detached(Wire):
    session_id: str = ""
