"""One request with its redirects, gathered from events that come in any order."""

from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING

from msgspec.structs import replace

from truefact_rules.base.payload import closed_json, parse_json
from truefact_rules.base.verdict import Judgement
from truefact_rules.dialects.registry import Recognised
from truefact_rules.network.activity import Moment
from truefact_rules.network.events import (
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
from truefact_rules.network.outputs import Sent
from truefact_rules.network.purpose import Purpose, purpose_of
from truefact_rules.network.user_rules import UserRule
from truefact_rules.web.http import Reply, Request

if TYPE_CHECKING:
    from truefact_rules.network.attribution import Role
    from truefact_rules.network.history import Earlier

REDIRECTS = frozenset((301, 302, 303, 307, 308))
_MAX_HOPS = 32


class Body(Enum):
    """What became of the final reply's body."""

    UNREAD = "not asked for, or left to the status on purpose"
    AWAITED = "asked for"
    PARTIAL = "still arriving"
    READ = "read"
    HEAD = "too large, so only its beginning was read"
    LOST = "asked for and not to be had"
    WITHHELD = "never on offer: the page was not shown it, or a capture lacks it"


@dataclass(slots=True, eq=False)
class Exchange:
    id: str
    began: float
    request: Request
    source: Source
    user_action: bool
    moment: Moment

    redirects: list[Redirected] = field(default_factory=list)
    on_wire: list[AnsweredOnWire] = field(default_factory=list)
    answer: Answered | None = None
    failure: Failed | None = None
    ended: float | None = None
    awaits_request_body: bool = False
    body: bytes | None = None
    body_state: Body = Body.UNREAD
    silence: Judgement | None = None
    """Set when waiting is over: the verdict if nothing that has come tells more."""

    # What the engine has worked out about it.
    admitted: bool = False
    is_own: bool = True
    """It goes to the page's own site, or to one that the user named."""
    recognised: Recognised | None = None
    rule: UserRule | None = None
    key: bytes | None = None
    fingerprint: bytes | None = None
    earlier: "Earlier | None" = None
    twin: "Exchange | None" = None
    reported: bool = False
    role: "Role | None" = None
    _purpose: Purpose | None = None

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
                if self.awaits_request_body:
                    self.awaits_request_body = False
                    self.request = replace(self.request, body=event.body)

    @property
    def purpose(self) -> Purpose:
        """To be asked once it is admitted."""
        if self._purpose is None:
            self._purpose = purpose_of(self.request, self.recognised.intent if self.recognised else None)
        return self._purpose

    @property
    def sent(self) -> Sent:
        return Sent(
            method=self.request.method,
            url=self.request.url,
            began=self.began,
            source=self.source,
            user_action=self.user_action,
            operation=self.recognised.intent.operation if self.recognised else None,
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
        if self.awaits_request_body or self.body_state in (Body.AWAITED, Body.PARTIAL):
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
            reply = self.answer.reply
            # A page is never shown the cookies that a reply sets.
            if self.on_wire and (cookies := self.on_wire[-1].headers.get("set-cookie")):
                return replace(reply, body=self.body, headers={**reply.headers, "set-cookie": cookies})
            return replace(reply, body=self.body)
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
        if self.body_state in (Body.READ, Body.HEAD):
            return
        if event.too_large and event.body:
            self.body, self.body_state = closed_json(event.body), Body.HEAD
        elif event.body is None and self.body and parse_json(self.body) is not None:
            self.body_state = Body.READ  # It broke off after a whole JSON value.
        elif event.body is None:
            self.body_state = Body.WITHHELD if event.withheld else Body.LOST
        else:
            self.body, self.body_state = event.body, Body.READ if event.complete else Body.PARTIAL
