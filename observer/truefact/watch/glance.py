"""Asking the page what came of a write: sending starts the looks, and what they show goes to the engine."""

import math
import re
from base64 import b64decode
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from typing import Concatenate, ParamSpec

import msgspec
import trio

from truefact.chrome import wire
from truefact.chrome.connection import Connection
from truefact.chrome.decoding import decode
from truefact.chrome.places import Places
from truefact.chrome.translate import MAX_URL
from truefact.watch.looks import Looks
from truefact.watch.unsent import UnsentPress
from truefact_rules.base.recent import Recent
from truefact_rules.base.urls import host_of, origin_of, path_of
from truefact_rules.base.verdict import Judgement, Reason, Verdict
from truefact_rules.dialects.sockets import is_keepalive
from truefact_rules.network import events
from truefact_rules.network.engine import Engine
from truefact_rules.network.outputs import (
    Attempt,
    Background,
    Confided,
    Excluded,
    Finding,
    Gap,
    OutOfScope,
    Output,
    RuleFailed,
    Sent,
    Write,
)
from truefact_rules.network.settings import Settings
from truefact_rules.page import links
from truefact_rules.page.answers import KEPT_BYTES, PROMPT_S, Deed, Kind
from truefact_rules.page.presses import FRAME_S, is_the_pages_own
from truefact_rules.page.refusals import SEND_S, Unsent
from truefact_rules.web.signin import is_sign_in_url, may_end_at_sign_in

P = ParamSpec("P")

_FLUSH_S = 2.0
_START_UP_S = 0.5
_BURST_S = 0.3
_SAME_PRESS_S = 0.05
_CLOCK_GRAIN_S = 0.01
_PRESSES = frozenset("click dblclick mousedown pointerdown touchend submit change drop keydown".split())
_AFTERMATH = ("blur", "focusout", "change", "keyup")
_FAILED_STATUS = re.compile(rb'"status":[45]\d\d')
_PASSWORD = re.compile(rb"pass|pwd", re.IGNORECASE)


@dataclass(slots=True, eq=False)
class _Followed:
    deed: Deed
    page: Looks
    id: str
    number: int | None = None
    said: Judgement | None = None
    is_dropped: bool = False
    is_action: bool = False
    """For a link: it acts, so silence about it would be a gap."""
    came_back: bool = False
    """For a link: it was sent back to the page that it left."""


def _guarded(
    method: Callable[Concatenate["Glance", P], None],
) -> Callable[Concatenate["Glance", P], None]:
    @wraps(method)
    def guarded(glance: "Glance", /, *arguments: P.args, **options: P.kwargs) -> None:
        try:
            if glance.is_on:
                method(glance, *arguments, **options)
        except Exception as error:
            glance.fail(error)

    return guarded


class Glance:
    """It runs no script and changes nothing. A fault in it costs no verdict of the wire."""

    def __init__(
        self,
        connection: Connection,
        engine: Engine,
        places: Places,
        deliver: Callable[[Iterable[Output]], None],
        settings: Settings,
    ) -> None:
        self.is_on, self._api_origins = settings.read_bodies, settings.api_origins
        self.judges_presses = True
        """Those that send only frames, or nothing. False where a script in the page tells more of them."""
        self.nursery: trio.Nursery | None = None
        self._connection, self._engine, self._places, self._deliver = connection, engine, places, deliver
        self._pages: dict[str, Looks] = {}
        self._by_id: Recent[str, _Followed] = Recent(128)
        self._by_start: Recent[tuple[float, str], _Followed] = Recent(128)
        self._by_deed: Recent[Deed, _Followed] = Recent(128)
        self._navigations: Recent[str, events.Source] = Recent(64)
        self._routines: Recent[tuple[str, str], None] = Recent(256)
        self._unjudged_hosts: Recent[str, None] = Recent(256)
        self._starting_until: Recent[str, float] = Recent(256)
        self._pressed: Recent[str, float] = Recent(64)
        self._unprompted: Recent[str, events.SocketFrame] = Recent(64)
        self._unsent: dict[str, UnsentPress] = {}
        self._telling: _Followed | None = None
        self._has_failed = False

    @_guarded
    def user_acted(self, tab: str) -> None:
        """For whoever hears of a press before the page does."""
        if page := self._page_of(tab):
            page.answers.user_acted(trio.current_time(), is_early=True)
            page.at_once()
            self._run(page)

    async def flush(self, patience: float = PROMPT_S) -> None:
        """Look once more wherever an answer may be showing."""
        with trio.move_on_after(_FLUSH_S):
            async with trio.open_nursery() as nursery:
                for page in self._pages.values():
                    nursery.start_soon(page.flush, patience)
                for unsent in self._unsent.values():
                    nursery.start_soon(unsent.is_judged.wait)

    @_guarded
    def tell(self, *, is_last: bool = False) -> None:
        """Give the engine all that the looks so far have shown."""
        for page in list(self._pages.values()):
            self._tell(page, is_last=is_last)

    def fail(self, error: Exception) -> None:
        if not self._has_failed:
            self._has_failed = True
            self._deliver([RuleFailed(error), Gap("sensor-failed", "TrueFact failed while reading a page")])

    @_guarded
    def on_message(self, method: str, session: str, params: msgspec.Raw) -> None:
        """What the engine is not told: reads, and the frames of sockets that it does not understand."""
        if method == "Network.requestWillBeSent":
            if links.MAY_ACT.search(params):
                self._on_possible_link(session, params)
            if unsent := self._unsent.get(session):
                unsent.press.has_read |= decode(wire.RequestHead, params).type in wire.FROM_SCRIPT
        elif method == "Network.responseReceived":
            if _FAILED_STATUS.search(params) or self._by_id:
                self._on_response(session, params)
        elif method == "Network.loadingFailed":
            self._on_failure(session, params)
        elif method == "Network.webSocketFrameReceived":
            self._on_frame_received(params)
        elif method == "Network.webSocketHandshakeResponseReceived":
            self._starting_until.put(decode(wire.About, params).request_id, trio.current_time() + _START_UP_S)
        elif method == "Target.attachedToTarget":
            attached = decode(wire.Attached, params)
            if opener := self._page_of(attached.target_info.opener_id):
                self._void_unsent(opener)  # Its form may have been sent to the new tab.
            if attached.target_info.url.startswith("http") and not attached.waiting_for_debugger:
                self._on_load(attached.target_info.target_id)
        elif method == "Target.detachedFromTarget":
            self._on_gone(decode(wire.Detached, params).session_id)

    @_guarded
    def on_event(self, event: events.Event) -> None:
        """Call it before the engine is fed the event."""
        if isinstance(event, events.RequestSent):
            self._on_request(event)
        elif isinstance(event, events.UserActed):
            self._on_input(event)
        elif isinstance(event, events.Answered) and (source := self._navigations.pop(event.id, None)):
            self._on_document(event, source)
        elif isinstance(event, events.Redirected) and (followed := self._by_id.get(event.id)):
            self._on_redirect(followed, event)
        elif isinstance(event, events.ReplyBody) and event.body and (followed := self._by_id.get(event.id)):
            followed.deed.reply = event.body[:KEPT_BYTES]
        elif isinstance(event, events.RequestBody) and event.body and (followed := self._by_id.get(event.id)):
            followed.deed.request = event.body[:KEPT_BYTES]
            followed.deed.signs_in &= bool(_PASSWORD.search(event.body))

    @_guarded
    def after_event(self, event: events.Event) -> None:
        """By now the engine has said whether it takes what was sent for a write."""
        if isinstance(event, events.SocketFrame) and event.sent:
            self._on_frame_sent(event)
        elif isinstance(event, events.RequestSent) and (followed := self._by_id.get(event.id)):
            is_routine = not event.user_action and _shape(followed.deed.sent) in self._routines
            if followed.deed.kind is Kind.WRITE and not is_routine:
                if event.request.resource_type != "Document" or not event.source.is_top_frame:
                    followed.page.at_once()
                self._run(followed.page)

    @_guarded
    def on_finding(self, finding: Finding) -> None:
        if isinstance(finding, Write):
            followed, telling = self._behind(finding.attempts[-1].sent), self._telling
            if telling and finding.judgement is telling.said:
                telling.number = finding.number
            elif followed:
                self._on_verdict(followed, finding)
        elif isinstance(finding, Background):
            failed = finding.call.judgement.verdict is Verdict.DID_NOT_LAND
            self._let_go(finding.call.attempts[-1].sent, has_failed=failed)
        elif isinstance(finding, Excluded | OutOfScope):
            self._let_go(finding.sent, has_failed=False)
        elif isinstance(finding, Gap) and finding.sent:
            self._let_go(finding.sent, has_failed=True)
        elif isinstance(finding, Gap) and finding.reason == "socket-not-judged":
            self._unjudged_hosts.put(host_of(finding.target or ""), None)

    def _on_gone(self, session: str) -> None:
        if page := self._pages.pop(session, None):
            self._tell(page, is_last=True)

    def _on_input(self, heard: events.UserActed) -> None:
        if not (page := self._page_of(heard.tab)):
            return
        now, unsent = trio.current_time(), self._unsent.get(page.session)
        is_same_press = unsent is not None and (
            heard.time - unsent.press.sent.began < (SEND_S if heard.event == "submit" else _SAME_PRESS_S)
        )
        if unsent and is_same_press:
            unsent.press.was_handled |= heard.event == "submit"
        elif unsent and heard.event not in _AFTERMATH:
            unsent.cut()
        if heard.event in ("input", "beforeinput"):  # So the key before it was typing.
            self._pressed.pop(heard.tab, None)
        elif heard.event in _PRESSES:
            self._pressed.put(heard.tab, now)
            frame = self._unprompted.pop(heard.tab, None)
            if frame and frame.time >= heard.time - _CLOCK_GRAIN_S:  # A handler is told of once it has run.
                self._on_frame_sent(frame)
        if heard.event in ("click", "submit"):
            page.answers.user_acted(now)
            if self.judges_presses and not is_same_press:
                self._on_press(heard, page)

    def _on_press(self, heard: events.UserActed, page: Looks) -> None:
        now, answers, source = trio.current_time(), page.answers, self._places.source(page.session)
        self._void_unsent(page)
        # A second click on a form that is being sent meets the page's own guard against one.
        is_sending = any(
            now < each.began + _BURST_S or now < min(each.answered, each.until) for each in answers.deeds
        )
        if not is_sending and origin_of(source.page_url):
            sent = Sent(
                method="SUBMIT", url=source.page_url, began=heard.time, source=source, user_action=True
            )
            before = answers.look if answers.has_seen_document else None
            unsent = UnsentPress(Unsent(sent, now, before, was_handled=heard.event == "submit"), page)
            self._unsent[page.session] = unsent
            self._spawn(self._follow_unsent, unsent, page)

    async def _follow_unsent(self, unsent: UnsentPress, page: Looks) -> None:
        try:
            if await unsent.identify():
                page.expect(unsent.press.began + SEND_S * unsent.press.submits)
                page.stir()
                self._run(page)
                await unsent.wait()
        finally:  # The watch may be ending.
            if self._unsent.get(page.session) is unsent:
                del self._unsent[page.session]
            unsent.is_judged.set()
            if judgement := unsent.judgement():
                sent = unsent.press.sent
                attempt = Attempt(id=f"press/{sent.began}", sent=sent, ended=sent.began, judgement=judgement)
                self._deliver(self._engine.adopt(attempt))

    def _void_unsent(self, page: Looks) -> None:
        if unsent := self._unsent.get(page.session):
            unsent.void()

    def _on_request(self, event: events.RequestSent) -> None:
        request, source = event.request, event.source
        navigates, is_read = request.resource_type == "Document", request.method in events.READ_METHODS
        if (is_read and not navigates) or not (page := self._page_for(source)):
            return
        sent = Sent(
            method=request.method,
            url=request.url,
            began=event.time,
            source=source,
            user_action=event.user_action,
        )
        if navigates or event.user_action or _shape(sent) not in self._routines:
            self._void_unsent(page)
        if navigates:
            self._navigations.put(event.id, source)
        if names := {
            name for name, _ in page.answers.look.sensitive
        }:  # It may have been typed since the look.
            entries = (*request.query.items(), *request.entries)
            self._deliver([Confided(tuple(text for name, text in entries if name.split(" ")[-1] in names))])
        if not is_read:
            deed = self._follow(Kind.WRITE, event.id, sent, page).deed
            deed.request = (request.body or b"")[:KEPT_BYTES]
            at_sign_in = (
                is_sign_in_url(request.url) or is_sign_in_url(source.page_url) or page.answers.look.sign_in
            )
            has_password = request.body is None or _PASSWORD.search(deed.request)
            deed.signs_in = bool(at_sign_in and has_password) and not may_end_at_sign_in(request)
        elif source.is_top_frame:
            now, is_the_pages = trio.current_time(), "referer" in request.headers
            # A page that goes on by itself does so as soon as it has its reply.
            goes_on = any(0 <= now - each.answered < PROMPT_S for each in page.answers.deeds)
            if is_the_pages and goes_on and not links.names_a_deed(request.url):
                return
            page.answers.user_acted(now)
            if is_the_pages and event.user_action and origin_of(request.url) == origin_of(source.page_url):
                is_action = links.names_a_deed(request.url) and links.carries_a_token(request.url)
                self._follow(Kind.LINK, event.id, sent, page).is_action = is_action

    def _on_possible_link(self, session: str, params: msgspec.Raw) -> None:
        head = decode(wire.RequestHead, params)
        if head.request.method != "GET" or head.type not in wire.FROM_SCRIPT or not head.has_user_gesture:
            return
        url = decode(wire.RequestWillBeSent, params).request.url[:MAX_URL]
        source = self._places.source(session, head.frame_id)
        is_own = origin_of(url) == origin_of(source.page_url) and head.request_id not in self._by_id
        if is_own and links.names_a_deed(url) and (page := self._page_for(source)):
            sent = Sent(method="GET", url=url, began=head.wall_time, source=source, user_action=True)
            self._follow(Kind.LINK, head.request_id, sent, page).is_action = links.carries_a_token(url)
            page.at_once()
            self._run(page)

    def _on_redirect(self, followed: _Followed, event: events.Redirected) -> None:
        deed = followed.deed
        if deed.kind is Kind.LINK:
            # Adding a slash or a locale, and asking to sign in, are redirects that any link may meet.
            is_moved = links.names_a_deed(event.url) or is_sign_in_url(event.url)
            followed.is_action |= links.names_a_deed(deed.sent.url) and not is_moved
            followed.came_back = path_of(event.url) == path_of(deed.sent.source.page_url)

    def _on_document(self, event: events.Answered, source: events.Source) -> None:
        followed = self._by_id.get(event.id)
        if followed and followed.deed.kind is Kind.LINK and not (followed.is_action or followed.came_back):
            self._drop(followed)  # It only led to a page, which may have errors of its own.
        if event.reply.status != 204 and (page := self._page_for(source)):
            page.answers.loaded(source.frame, trio.current_time(), is_top=source.is_top_frame)
            if source.is_top_frame:
                self._on_load(source.tab)

    def _on_load(self, tab: str) -> None:
        if page := self._page_of(tab):
            page.stir(has_loaded=True)
            self._run(page)

    def _on_response(self, session: str, params: msgspec.Raw) -> None:
        followed = self._by_id.get(decode(wire.About, params).request_id)
        if followed or _FAILED_STATUS.search(params):
            head = decode(_Outcome, params)
            if followed:
                followed.deed.status = head.response.status
                self._on_answer(followed)
            elif head.type in wire.FROM_SCRIPT and head.response.status >= 400:
                self._on_other_failure(session)

    def _on_failure(self, session: str, params: msgspec.Raw) -> None:
        if followed := self._by_id.get(decode(wire.About, params).request_id):
            self._on_answer(followed)
        elif (head := decode(_Outcome, params)).type in wire.FROM_SCRIPT and not head.canceled:
            self._on_other_failure(session)

    def _on_other_failure(self, session: str) -> None:
        if page := self._page_for(self._places.source(session)):
            page.answers.something_failed(trio.current_time())

    def _on_answer(self, followed: _Followed) -> None:
        deed = followed.deed
        deed.concluded = trio.current_time()
        deed.answered = min(deed.answered, deed.concluded)
        if deed.sent.user_action or _shape(deed.sent) not in self._routines:
            followed.page.stir()
            self._run(followed.page)

    def _on_frame_sent(self, frame: events.SocketFrame) -> None:
        now, source = trio.current_time(), frame.source
        if (frame.text is not None and is_keepalive(frame.text)) or not (page := self._page_for(source)):
            return
        url = frame.url or origin_of(source.page_url).replace("http", "ws", 1) + "/"
        is_own = is_the_pages_own(url, source, self._api_origins)
        if is_own:
            self._void_unsent(page)
        kind = Kind.WRITE if self._engine.awaits_socket(frame.id) else Kind.FRAMES
        if kind is Kind.FRAMES:
            if not (self.judges_presses and is_own and host_of(url) in self._unjudged_hosts):
                return
            if now > self._pressed.get(source.tab, -math.inf) + FRAME_S:
                self._unprompted.put(source.tab, frame)
                if now < self._starting_until.get(frame.id, 0):
                    page.stir(has_loaded=True)  # What the page draws from its first frames was always there.
                    self._run(page)
                return
        burst = self._by_id.get(frame.id)
        if kind is Kind.FRAMES and burst and burst.deed.kind is kind and not burst.said:
            if now - burst.deed.began < _BURST_S:
                return
            burst.deed.left = now  # Its answer would have come by now, and this frame may get one.
        self._pressed.pop(source.tab, None)
        sent = Sent(method="WS", url=url, began=frame.time, source=source, user_action=True)
        self._follow(kind, frame.id, sent, page).deed.request = (frame.text or "").encode()[:KEPT_BYTES]
        page.at_once()
        self._run(page)

    def _on_frame_received(self, params: msgspec.Raw) -> None:
        followed = self._by_id.get(decode(wire.About, params).request_id) if self._by_id else None
        now = trio.current_time()
        if followed is None or now > followed.deed.until or len(followed.deed.reply or b"") >= KEPT_BYTES:
            return
        deed, frame = followed.deed, decode(wire.SocketMessage, params).response
        data = frame.payload_data[:KEPT_BYTES]
        deed.reply = (deed.reply or b"") + (b64decode(data) if frame.opcode == 2 else data.encode())
        if deed.answered > now:
            self._on_answer(followed)

    def _on_verdict(self, followed: _Followed, write: Write) -> None:
        deed, now = followed.deed, trio.current_time()
        if deed.wire or write.judgement.verdict is Verdict.LANDED:
            deed.concluded = now
        deed.answered = min(deed.answered, now)
        deed.wire, followed.number, followed.said = write.judgement, write.number, None
        self._routines.pop(_shape(deed.sent), None)
        if followed.is_dropped:  # It was taken for the page's own at first.
            followed.is_dropped = False
            followed.page.answers.begin(deed)
        followed.page.stir()
        self._run(followed.page)

    def _let_go(self, sent: Sent, *, has_failed: bool) -> None:
        if sent.method != "WS" and (followed := self._behind(sent)):
            self._routines.put(_shape(sent), None)
            if has_failed or followed.deed.has_failed:
                followed.page.answers.something_failed(min(followed.deed.answered, trio.current_time()))
            self._drop(followed)

    def _follow(self, kind: Kind, request_id: str, sent: Sent, page: Looks) -> _Followed:
        followed = _Followed(Deed(kind, sent, trio.current_time()), page, request_id)
        self._by_id.put(request_id, followed)
        self._by_start.put((sent.began, sent.url), followed)
        self._by_deed.put(followed.deed, followed)
        page.answers.begin(followed.deed)
        return followed

    def _drop(self, followed: _Followed) -> None:
        followed.is_dropped = True
        followed.page.answers.forget(followed.deed)
        self._by_id.pop(followed.id, None)

    def _behind(self, sent: Sent) -> _Followed | None:
        return self._by_start.get((sent.began, sent.url))

    def _tell(self, page: Looks, *, is_last: bool = False) -> None:
        if secrets := tuple(value for _, value in page.answers.look.sensitive if value):
            self._deliver([Confided(secrets)])
        for deed, judgement in page.answers.judgements(is_last=is_last):
            if not (followed := self._by_deed.get(deed)):
                continue
            if followed.is_action and not judgement and not followed.said:
                judgement = self._silent_link(followed, is_last)
            if judgement and judgement != followed.said:
                self._say(followed, judgement)

    def _silent_link(self, followed: _Followed, is_last: bool) -> Judgement | None:
        deed = followed.deed
        if deed.has_failed:
            reason = Reason.SERVER_ERROR if (deed.status or 0) >= 500 else Reason.REJECTED
            return Judgement(reason, f"HTTP {deed.status}")
        if is_last or trio.current_time() >= min(deed.until, deed.left):
            return Judgement(
                Reason.UNCLEAR_CHANGE, "the link looks like an action, and no message followed it"
            )
        return None

    def _say(self, followed: _Followed, judgement: Judgement) -> None:
        deed = followed.deed
        followed.said, self._telling = judgement, followed
        try:
            if followed.number is not None:
                self._deliver(self._engine.revise(followed.number, judgement))
                return
            attempt = Attempt(
                id=f"{followed.id}/{deed.sent.began}",
                sent=deed.sent,
                ended=deed.sent.began + max(0, deed.concluded - deed.began),
                judgement=judgement,
                status=deed.status,
            )
            self._deliver(self._engine.adopt(attempt))
        finally:
            self._telling = None

    def _page_for(self, source: events.Source) -> Looks | None:
        """A frame in a process of its own is a page of its own. A worker writes for its tab."""
        return self._page_of(source.target) or self._page_of(source.tab)

    def _page_of(self, target_id: str) -> Looks | None:
        for session, target in self._places.sessions.items():
            if target.id == target_id and target.type in ("page", "iframe"):
                if session not in self._pages:
                    self._pages[session] = Looks(self._connection, session, self._tell)
                return self._pages[session]
        return None

    def _run(self, page: Looks) -> None:
        page.is_running = page.is_running or self._spawn(page.run)

    def _spawn(self, task: Callable[..., Awaitable[None]], *arguments: object) -> bool:
        async def guarded() -> None:
            try:
                await task(*arguments)
            except Exception as error:
                self.fail(error)

        if self.nursery is None or self.nursery.cancel_scope.cancel_called:
            return False
        self.nursery.start_soon(guarded)
        return True


class _Status(msgspec.Struct):
    status: int = 0


class _Outcome(msgspec.Struct):
    type: str = ""
    canceled: bool = False
    response: _Status = msgspec.field(default_factory=_Status)


def _shape(sent: Sent) -> tuple[str, str]:
    return sent.method, origin_of(sent.url) + path_of(sent.url)
