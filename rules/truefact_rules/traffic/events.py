"""What the rules are told. Chrome, a HAR file and a test all speak in these events.

`time` is in seconds since the epoch, by the browser's clock. A request's `RequestSent` comes before its
other events; those may come in any order, or twice.
"""

from enum import Enum

from msgspec import Struct

from truefact_rules.base.payload import HEAD_BYTES, MAX_BODY_BYTES
from truefact_rules.web.http import Reply, Request
from truefact_rules.web.notices import Look

READ_METHODS = frozenset(
    ("GET", "HEAD", "OPTIONS", "TRACE", "CONNECT", "PROPFIND", "REPORT", "SEARCH", "QUERY")
)


class Source(Struct, frozen=True, kw_only=True):
    """Where in the browser a request came from."""

    context: str = ""
    """The browser context, whose tabs share cookies and storage."""
    tab: str = ""
    frame: str = ""
    target: str = ""
    """The page, iframe or worker whose end leaves the request unanswered."""
    page_url: str = ""
    """The top page, or a service or shared worker's own URL; "" when unknown."""
    frame_url: str = ""
    is_top_frame: bool = True
    is_popup: bool = False
    is_worker: bool = False
    is_service_worker: bool = False


class Witness(Enum):
    """How much the events tell of what the user does."""

    INPUTS = "every input that the page listens for"
    GESTURES = "only Chrome's flag that there was one in the last seconds"
    PERSON = "nothing, but they come at a person's pace"
    ROBOT = "nothing, and a program may act the moment that a page has loaded"


class Trigger(Enum):
    """What is known of the code that sent a request."""

    UNKNOWN = "the page's own, for whatever reason"
    LOADING = "the page's own, before its load event"
    HANDLER = "a handler of the user's input, or a driver's command as it ran"
    DRIVER = "code that a driver put into the page"


class RequestSent(Struct, frozen=True):
    """A `request.body` of None is asked for with `WantRequestBody`."""

    id: str
    time: float
    request: Request
    source: Source
    user_action: bool = False
    witness: Witness = Witness.GESTURES
    trigger: Trigger = Trigger.UNKNOWN


class Fetched(Struct, frozen=True):
    """A read was answered whose other events are not told. `channel` is to be given back to get its body."""

    id: str
    time: float
    url: str
    source: Source
    is_script: bool = False
    media_type: str = ""
    status: int = 200
    channel: str = ""
    began: float = 0.0
    is_cached: bool = False


class RequestBody(Struct, frozen=True):
    id: str
    body: bytes | None


class SentOnWire(Struct, frozen=True):
    """Headers that the browser added to any hop of a request, such as its cookies."""

    id: str
    headers: dict[str, str]


class Redirected(Struct, frozen=True):
    id: str
    time: float
    reply: Reply
    method: str
    url: str
    is_mock: bool = False


class Responder(Enum):
    SERVER = "server"
    MOCK = "a test's mock"
    WORKER_RELAY = "a service worker, passing on the server's reply"
    WORKER_ALONE = "a service worker's own code"


class Answered(Struct, frozen=True):
    """The final reply's status and headers, as the page saw them."""

    id: str
    time: float
    reply: Reply
    responder: Responder = Responder.SERVER
    is_cached: bool = False


class AnsweredOnWire(Struct, frozen=True):
    """Any hop's status and full headers as the network saw them, even when the page never will."""

    id: str
    status: int
    headers: dict[str, str]


class ReplyBody(Struct, frozen=True):
    """`body` is None when it could not be had, and its head when it is `too_large`.

    An incomplete body is all that has come so far. A `withheld` one was never on offer: a capture lacks it.
    """

    id: str
    body: bytes | None
    too_large: bool = False
    complete: bool = True
    withheld: bool = False
    is_raw: bool = False
    """It is in the server's own charset, not in Chrome's UTF-8."""

    @classmethod
    def of(cls, request_id: str, body: bytes | None, *, is_raw: bool = False) -> "ReplyBody":
        too_large = body is not None and len(body) > MAX_BODY_BYTES
        return cls(request_id, body[:HEAD_BYTES] if body and too_large else body, too_large, is_raw=is_raw)


class Finished(Struct, frozen=True):
    id: str
    time: float


class Failed(Struct, frozen=True):
    """`error` is a net error such as ERR_ABORTED; `blocked` and `cors` are Chrome's reasons, if any."""

    id: str
    time: float
    error: str
    blocked: str = ""
    cors: str = ""


class PageShown(Struct, frozen=True):
    """The live DOM of a page that loaded before observation began."""

    frame: str
    url: str
    html: bytes


class JoinedLate(Struct, frozen=True):
    """A request was first seen in mid-redirect or at its reply, so a write to `url` may have gone unseen."""

    url: str


class Missed(Struct, frozen=True):
    """The source of the events had to let some go. `reason` is the gap's."""

    reason: str
    why: str


class UserActed(Struct, frozen=True):
    """A click, key or other action in a tab, from `time` on. It may be told after the requests it caused."""

    tab: str
    time: float
    lasted: float = 0.0
    typing: bool = False
    event: str = ""
    """The DOM's name for it, such as `click`, or `step` for a step's action that is about to be made."""
    source: Source | None = None


class PageLooked(Struct, frozen=True):
    """What a tab, or a frame in a process of its own, shows. With no `look`, nothing has changed."""

    target: str
    time: float
    look: Look | None


class DialogOpened(Struct, frozen=True):
    """`kind` is alert, confirm, prompt or beforeunload."""

    target: str
    kind: str
    text: str


class PressFound(Struct, frozen=True):
    """What was under the pointer at the press that `began` then."""

    tab: str
    began: float
    is_button: bool = False
    submits: bool = False
    is_invalid: bool = False
    """Its form breaks a constraint that the browser checks."""
    is_in_form: bool = False


class SocketFrame(Struct, frozen=True):
    """`url` is "" for a socket opened before observation began; a binary frame has `data`, not `text`."""

    id: str
    time: float
    url: str
    source: Source
    sent: bool
    text: str | None
    witness: Witness = Witness.GESTURES
    data: bytes = b""


class Pushed(Struct, frozen=True):
    """A server-sent event."""

    time: float
    source: Source
    name: str
    text: str
    url: str = ""


class SocketClosed(Struct, frozen=True):
    id: str
    time: float


class TargetGone(Struct, frozen=True):
    """A tab, iframe or worker ended; `how` completes "its ...", as in "tab closed"."""

    target: str
    time: float
    how: str


class Tick(Struct, frozen=True):
    time: float


class End(Struct, frozen=True):
    """Nothing more will be heard of what is open, as in "the browser closed"."""

    time: float
    why: str


RequestEvent = (
    RequestBody | SentOnWire | Redirected | Answered | AnsweredOnWire | ReplyBody | Finished | Failed
)
Event = (
    RequestSent
    | RequestEvent
    | Fetched
    | Pushed
    | PageShown
    | JoinedLate
    | Missed
    | UserActed
    | PageLooked
    | DialogOpened
    | PressFound
    | SocketFrame
    | SocketClosed
    | TargetGone
    | Tick
    | End
)
