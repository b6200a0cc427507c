"""One request with its redirects, gathered from events that come in any order.

Two rules:

1. Only this file changes an exchange. Others hand it an event, or name a move.
2. It is two small machines, `Stage` and `Body`, and each moves only as `_MOVES` allows. A move that is not
   there is ignored, since Chrome repeats events and reorders them.

    Stage   FETCHING -> READY -> ADMITTED -> REPORTED
                              -> EXCLUDED
    Body    UNREAD -> AWAITED -> PARTIAL -> READ or HEAD, which are final
                                         -> LOST or WITHHELD, until a copy turns up
"""

from dataclasses import dataclass, field
from enum import Enum

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence
from truefact_rules.base.payload import closed_json, parse_json
from truefact_rules.dialects.registry import Recognised
from truefact_rules.traffic.activity import Moment
from truefact_rules.traffic.content import Content
from truefact_rules.traffic.events import (
    Answered,
    AnsweredOnWire,
    Failed,
    Finished,
    Redirected,
    ReplyBody,
    RequestBody,
    RequestEvent,
    Responder,
    Source,
)
from truefact_rules.traffic.history import Earlier
from truefact_rules.traffic.outputs import Sent
from truefact_rules.traffic.purpose import Purpose, purpose_of
from truefact_rules.traffic.settings import UserRule
from truefact_rules.web.http import Reply, Request

REDIRECTS = frozenset((301, 302, 303, 307, 308))
_MAX_HOPS = 32


class Stage(Enum):
    FETCHING = "its request's body is being fetched"
    READY = "all of its request is known"
    EXCLUDED = "the request alone shows that it is no write"
    ADMITTED = "it is to be judged"
    REPORTED = "it has a verdict, which later events may revise"


class Body(Enum):
    """What became of the final reply's body."""

    UNREAD = "not asked for, or left to the status on purpose"
    AWAITED = "asked for"
    PARTIAL = "still arriving"
    READ = "read"
    HEAD = "too large, so only its beginning was read"
    LOST = "asked for and not to be had"
    WITHHELD = "never on offer: the page was not shown it, or a capture lacks it"


_NEWS_OF_BODY = {Body.PARTIAL, Body.READ, Body.HEAD, Body.LOST, Body.WITHHELD}
_MOVES: dict[Stage | Body, set[Stage] | set[Body]] = {
    # A fault in a rule is reported whatever the stage.
    Stage.FETCHING: {Stage.READY, Stage.REPORTED},
    Stage.READY: {Stage.EXCLUDED, Stage.ADMITTED, Stage.REPORTED},
    Stage.EXCLUDED: set(),
    Stage.ADMITTED: {Stage.REPORTED},
    Stage.REPORTED: set(),
    Body.UNREAD: {Body.AWAITED, *_NEWS_OF_BODY},
    Body.AWAITED: _NEWS_OF_BODY,
    Body.PARTIAL: _NEWS_OF_BODY,
    Body.READ: set(),
    Body.HEAD: set(),
    Body.LOST: {Body.UNREAD, Body.AWAITED, *_NEWS_OF_BODY},
    Body.WITHHELD: {Body.UNREAD, Body.AWAITED, *_NEWS_OF_BODY},
}


class Traits(Struct, frozen=True, kw_only=True):
    """What the request alone tells. `key` is shared by attempts at one write."""

    recognised: Recognised | None = None
    rule: UserRule | None = None
    key: bytes | None = None
    fingerprint: bytes | None = None
    is_own: bool = True
    """It goes to the page's own site, or to one that the user named."""
    proofs: tuple[Evidence, ...] = ()
    """Of whose call it is."""
    content: Content | None = None


@dataclass(slots=True, eq=False)
class Exchange:
    id: str
    began: float
    request: Request
    source: Source
    user_action: bool
    moment: Moment
    earlier: Earlier

    stage: Stage = Stage.READY
    body_state: Body = Body.UNREAD
    traits: Traits = field(default_factory=Traits)
    twin: "Exchange | None" = None
    silence: Evidence | None = None
    """Set when waiting is over: the evidence if nothing that has come tells more."""

    redirects: list[Redirected] = field(default_factory=list)
    on_wire: list[AnsweredOnWire] = field(default_factory=list)
    answer: Answered | None = None
    failure: Failed | None = None
    ended: float | None = None
    body: bytes | None = None
    _is_raw: bool = False
    _purpose: Purpose | None = None

    def __post_init__(self) -> None:
        if self.request.body is None:
            self.stage = Stage.FETCHING

    def take(self, event: RequestEvent) -> None:
        match event:
            case Answered():
                self.answer = self.answer or event
            case Finished():
                self.ended = self.ended or event.time
            case AnsweredOnWire():
                if event.status >= 200 and event not in self.on_wire and len(self.on_wire) < _MAX_HOPS:
                    self.on_wire.append(event)
            case ReplyBody():
                self._take_body(event)
            case Failed():
                self.failure = self.failure or event
                self.ended = self.ended or event.time
            case Redirected():
                if event not in self.redirects and len(self.redirects) < _MAX_HOPS:
                    self.redirects.append(event)
                    self.redirects.sort(key=lambda hop: hop.time)
            case RequestBody():
                if self.move(Stage.READY):
                    self.request = replace(self.request, body=event.body)

    def move(self, to: Stage) -> bool:
        if is_allowed := to in _MOVES[self.stage]:
            self.stage = to
        return is_allowed

    def move_body(self, to: Body, body: bytes | None = None) -> None:
        if to in _MOVES[self.body_state]:
            self.body_state, self.body = to, self.body if body is None else body

    def identify(self, traits: Traits) -> None:
        """Waiting for the request's body is over, whether or not it came."""
        self.move(Stage.READY)
        self.traits = traits

    def stop_waiting(self, silence: Evidence | None, *, is_later_news: bool = False) -> None:
        self.silence = silence if is_later_news else self.silence or silence

    def pair(self, other: "Exchange") -> None:
        self.twin, other.twin = other, self

    def speak_for(self, page: "Exchange") -> None:
        """A worker's copy is what the server saw, and the page's is what the user did."""
        self.source, self.user_action, self.began = page.source, page.user_action, page.began
        self.earlier, self.moment = page.earlier, page.moment

    @property
    def is_admitted(self) -> bool:
        return self.stage is Stage.ADMITTED or self.stage is Stage.REPORTED

    @property
    def is_reported(self) -> bool:
        return self.stage is Stage.REPORTED

    @property
    def purpose(self) -> Purpose:
        """To be asked once it is identified."""
        if self._purpose is None:
            recognised = self.traits.recognised
            self._purpose = purpose_of(self.request, recognised.intent if recognised else None)
        return self._purpose

    @property
    def sent(self) -> Sent:
        return Sent(
            method=self.request.method,
            url=self.request.url,
            began=self.began,
            source=self.source,
            user_action=self.user_action,
            operation=self.traits.recognised.intent.operation if self.traits.recognised else None,
        )

    @property
    def is_form(self) -> bool:
        return self.request.resource_type == "Document"

    @property
    def last_url(self) -> str:
        return self.redirects[-1].url if self.redirects else self.request.url

    @property
    def is_complete(self) -> bool:
        """Whether all that is going to come has come."""
        if self.stage is Stage.FETCHING or self.body_state in (Body.AWAITED, Body.PARTIAL):
            return False
        return self.answer is not None or (self.failure is not None and not self.awaits_wire_status)

    @property
    def awaits_wire_status(self) -> bool:
        """When CORS hides a reply or a navigation ends in a 204, its status may trail the failure."""
        hides_reply = self.failure is not None and (self.failure.cors or self.failure.error == "ERR_ABORTED")
        return bool(hides_reply) and self.silence is None and self.final_reply() is None

    @property
    def answered_by_worker_alone(self) -> bool:
        return self.answer is not None and self.answer.responder is Responder.WORKER_ALONE

    @property
    def is_mocked(self) -> bool:
        if self.redirects:
            return self.redirects[0].is_mock
        return self.answer is not None and self.answer.responder is Responder.MOCK

    def final_reply(self) -> Reply | None:
        """The reply that ended the chain, from the wire alone if the page never saw it."""
        if self.answer is not None and self.answer.reply.status:
            reply = replace(self.answer.reply, body=self.body, is_raw=self._is_raw)
            # A page is never shown the cookies that a reply sets.
            if self.on_wire and (cookies := self.on_wire[-1].headers.get("set-cookie")):
                return replace(reply, headers={**reply.headers, "set-cookie": cookies})
            return reply
        final = [hop for hop in self.on_wire if hop.status not in REDIRECTS]
        unfollowed = self.on_wire if not self.redirects else []
        if not (hops := final or unfollowed):
            return None
        return Reply(url=self.last_url, status=hops[-1].status, headers=hops[-1].headers, body=None)

    def own_reply(self, final: Reply | None) -> Reply | None:
        """The answer to the write itself: the first reply that did not ask for it again elsewhere."""
        for hop in self.redirects:
            resent = hop.reply.status in (307, 308) or (hop.reply.status == 301 and hop.method != "GET")
            if not resent:
                return hop.reply
        return final

    def _take_body(self, event: ReplyBody) -> None:
        if event.body and Body.READ in _MOVES[self.body_state]:
            self._is_raw = event.is_raw
        if event.too_large and event.body:
            self.move_body(Body.HEAD, closed_json(event.body))
        elif event.body is not None:
            self.move_body(Body.READ if event.complete else Body.PARTIAL, event.body)
        elif self.body and parse_json(self.body) is not None:
            self.move_body(Body.READ)  # It broke off after a whole JSON value.
        else:
            self.move_body(Body.WITHHELD if event.withheld else Body.LOST)
