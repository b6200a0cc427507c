"""Requests that a page may answer: writes, and links that act. Other failures may explain an error."""

import re

import msgspec
import trio

from truefact.chrome import wire
from truefact.chrome.decoding import decode
from truefact.chrome.translate import MAX_URL
from truefact.watch.glance.deeds import Deeds, Followed
from truefact.watch.glance.presses import UnsentPresses
from truefact_rules.base.recent import Recent
from truefact_rules.base.urls import origin_of, path_of
from truefact_rules.base.verdict import Verdict
from truefact_rules.network import events
from truefact_rules.network.engine import Engine
from truefact_rules.network.outputs import Background, Excluded, Finding, Gap, OutOfScope, Sent, Write
from truefact_rules.page import links
from truefact_rules.page.answers import KEPT_BYTES, PROMPT_S, Kind
from truefact_rules.web.signin import is_sign_in_url, may_end_at_sign_in, names_a_password

_FAILED_STATUS = re.compile(rb'"status":[45]\d\d')


class SentRequests:
    def __init__(self, deeds: Deeds, presses: UnsentPresses, engine: Engine) -> None:
        self._deeds, self._presses, self._engine = deeds, presses, engine
        self._navigations: Recent[str, events.Source] = Recent(64)
        self._routines: Recent[tuple[str, str], None] = Recent(256)

    def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.RequestSent):
            self._on_request(event)
        elif isinstance(event, events.Answered) and (source := self._navigations.pop(event.id, None)):
            self._on_document(event, source)
        elif isinstance(event, events.Redirected) and (followed := self._deeds.by_id.get(event.id)):
            self._on_redirect(followed, event)
        elif (
            isinstance(event, events.ReplyBody)
            and event.body
            and (followed := self._deeds.by_id.get(event.id))
        ):
            followed.deed.reply = event.body[:KEPT_BYTES]
        elif (
            isinstance(event, events.RequestBody)
            and event.body
            and (followed := self._deeds.by_id.get(event.id))
        ):
            followed.deed.request = event.body[:KEPT_BYTES]
            followed.deed.signs_in &= names_a_password(event.body)

    def on_finding(self, finding: Finding) -> None:
        if isinstance(finding, Write):
            followed = self._deeds.behind(finding.attempts[-1].sent)
            if followed and finding.judgement is not followed.said:
                self._on_verdict(followed, finding)
        elif isinstance(finding, Background):
            failed = finding.call.judgement.verdict is Verdict.DID_NOT_LAND
            self._let_go(finding.call.attempts[-1].sent, has_failed=failed)
        elif isinstance(finding, Excluded | OutOfScope):
            self._let_go(finding.sent, has_failed=False)
        elif isinstance(finding, Gap) and finding.sent:
            self._let_go(finding.sent, has_failed=True)

    def _on_request(self, event: events.RequestSent) -> None:
        request, source = event.request, event.source
        navigates, is_read = request.resource_type == "Document", request.method in events.READ_METHODS
        if (is_read and not navigates) or not (page := self._deeds.page_for(source)):
            return
        sent = Sent(
            method=request.method,
            url=request.url,
            began=event.time,
            source=source,
            user_action=event.user_action,
        )
        if navigates or event.user_action or _shape(sent) not in self._routines:
            self._presses.void(page)
        if navigates:
            self._navigations.put(event.id, source)
        # A sensitive field may have been filled since the last look.
        if names := {name for name, _ in page.answers.look.sensitive}:
            entries = (*request.query.items(), *request.entries)
            self._deeds.confide(text for name, text in entries if name.split(" ")[-1] in names)
        if not is_read:
            deed = self._deeds.follow(Kind.WRITE, event.id, sent, page).deed
            if self._engine.follows(event.id) and (event.user_action or _shape(sent) not in self._routines):
                if not (navigates and source.is_top_frame):
                    page.at_once()
                self._deeds.run(page)
            deed.request = (request.body or b"")[:KEPT_BYTES]
            at_sign_in = (
                is_sign_in_url(request.url) or is_sign_in_url(source.page_url) or page.answers.look.sign_in
            )
            has_password = request.body is None or names_a_password(deed.request)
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
                self._deeds.follow(Kind.LINK, event.id, sent, page).is_action = is_action

    def on_possible_link(self, session: str, params: msgspec.Raw) -> None:
        head = decode(wire.RequestHead, params)
        if head.request.method != "GET" or head.type not in wire.FROM_SCRIPT or not head.has_user_gesture:
            return
        url = decode(wire.RequestWillBeSent, params).request.url[:MAX_URL]
        source = self._deeds.places.source(session, head.frame_id)
        is_own = origin_of(url) == origin_of(source.page_url) and head.request_id not in self._deeds.by_id
        if is_own and links.names_a_deed(url) and (page := self._deeds.page_for(source)):
            sent = Sent(method="GET", url=url, began=head.wall_time, source=source, user_action=True)
            self._deeds.follow(Kind.LINK, head.request_id, sent, page).is_action = links.carries_a_token(url)
            page.at_once()
            self._deeds.run(page)

    def _on_redirect(self, followed: Followed, event: events.Redirected) -> None:
        deed = followed.deed
        if deed.kind is Kind.LINK:
            # Adding a slash or a locale, and asking to sign in, are redirects that any link may meet.
            is_moved = links.names_a_deed(event.url) or is_sign_in_url(event.url)
            followed.is_action |= links.names_a_deed(deed.sent.url) and not is_moved
            followed.came_back = path_of(event.url) == path_of(deed.sent.source.page_url)

    def _on_document(self, event: events.Answered, source: events.Source) -> None:
        followed = self._deeds.by_id.get(event.id)
        if followed and followed.deed.kind is Kind.LINK and not (followed.is_action or followed.came_back):
            self._deeds.drop(followed)  # It only led to a page, which may have errors of its own.
        if event.reply.status != 204 and (page := self._deeds.page_for(source)):
            page.answers.loaded(source.frame, trio.current_time(), is_top=source.is_top_frame)
            if source.is_top_frame:
                self.on_load(source.tab)

    def on_load(self, tab: str) -> None:
        if page := self._deeds.page_of(tab):
            page.stir(has_loaded=True)
            self._deeds.run(page)

    def on_response(self, session: str, params: msgspec.Raw) -> None:
        by_id = self._deeds.by_id
        followed = by_id.get(decode(wire.About, params).request_id) if by_id else None
        if followed or _FAILED_STATUS.search(params):
            head = decode(_Outcome, params)
            if followed:
                followed.deed.status = head.response.status
                self._on_answer(followed)
            elif head.type in wire.FROM_SCRIPT and head.response.status >= 400:
                self._on_other_failure(session)

    def on_failure(self, session: str, params: msgspec.Raw) -> None:
        if followed := self._deeds.by_id.get(decode(wire.About, params).request_id):
            self._on_answer(followed)
        elif (head := decode(_Outcome, params)).type in wire.FROM_SCRIPT and not head.canceled:
            self._on_other_failure(session)

    def _on_other_failure(self, session: str) -> None:
        if page := self._deeds.page_for(self._deeds.places.source(session)):
            page.answers.something_failed(trio.current_time())

    def _on_answer(self, followed: Followed) -> None:
        deed = followed.deed
        followed.answer()
        if deed.sent.user_action or _shape(deed.sent) not in self._routines:
            followed.page.stir()
            self._deeds.run(followed.page)

    def _on_verdict(self, followed: Followed, write: Write) -> None:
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
        self._deeds.run(followed.page)

    def _let_go(self, sent: Sent, *, has_failed: bool) -> None:
        if sent.method != "WS" and (followed := self._deeds.behind(sent)):
            self._routines.put(_shape(sent), None)
            if has_failed or followed.deed.has_failed:
                followed.page.answers.something_failed(min(followed.deed.answered, trio.current_time()))
            self._deeds.drop(followed)


class _Status(msgspec.Struct):
    status: int = 0


class _Outcome(msgspec.Struct):
    type: str = ""
    canceled: bool = False
    response: _Status = msgspec.field(default_factory=_Status)


def _shape(sent: Sent) -> tuple[str, str]:
    return sent.method, origin_of(sent.url) + path_of(sent.url)
