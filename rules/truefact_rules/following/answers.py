"""Following what each page may yet answer: asking for looks at it, and passing on their evidence.

Besides writes, a page may answer a link that acts, and a press that sent a frame in no known protocol.
"""

from collections import deque
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from itertools import count

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.recent import Recent
from truefact_rules.base.timers import Timers
from truefact_rules.base.urls import origin_of, path_of
from truefact_rules.base.verdict import Verdict
from truefact_rules.dialects.outcomes import status_evidence
from truefact_rules.following.calls import Calls
from truefact_rules.grouping.transactions import Transactions
from truefact_rules.kept.unsent import sent_empty
from truefact_rules.outcome.table import decide_outcome
from truefact_rules.page import links
from truefact_rules.page.sightings import LONG_AGO, NEVER, Instant, Sighting, Sightings
from truefact_rules.page.ties import ANSWER_S, PROMPT_S, Awaited, page_evidence
from truefact_rules.traffic import events
from truefact_rules.traffic.outputs import Attempt, Confided, Emit, Sent, WantLook
from truefact_rules.traffic.settings import Settings
from truefact_rules.web.http import Request
from truefact_rules.web.notices import Notice
from truefact_rules.web.resources import Asked, asked_by
from truefact_rules.web.signin import is_sign_in_url, signs_in

FRAME_S = 0.75
"""How long after an input a frame can still be its doing. Frameworks debounce."""
BURST_S = 0.3
_BUSY_PER_S = 8
_PRESSES = frozenset("click dblclick mousedown pointerdown touchend submit change drop keydown".split())
_LINK = Evidence(Seen.ACTING_LINK, "the link looks like an action, and no message followed it")
_MAY_ACT = (Evidence(Seen.ACTING_LINK),)


@dataclass(slots=True)
class Page:
    target: str
    sightings: Sightings = field(default_factory=Sightings)
    awaited: deque[Awaited] = field(default_factory=lambda: deque(maxlen=64))
    pressed: float = 0.0
    typed: Instant = LONG_AGO
    unprompted: tuple[events.SocketFrame, str] | None = None
    """Chrome tells of a press once its handler has run, which is after the frame that it sent."""


class Answers:
    def __init__(
        self, settings: Settings, timers: Timers, calls: Calls, transactions: Transactions, emit: Emit
    ) -> None:
        self.takes_frames: Callable[[Sent], None] | None = None
        """Whoever follows unknown frames in our place."""
        self._settings, self._timers, self._emit = settings, timers, emit
        self._calls, self._transactions = calls, transactions
        self._pages: Recent[str, Page] = Recent(256)
        self._by_id: Recent[str, tuple[Page, Awaited]] = Recent(256)
        self._navigations: Recent[str, events.Source] = Recent(64)
        self._turns = count()

    def page_of(self, target: str) -> Page:
        if target not in self._pages:
            self._pages.put(target, Page(target))
        return self._pages[target]

    def typed_before(self, call_id: str) -> Mapping[str, str]:
        """What the page's fields held until the reply came. Afterwards they may hold the server's values."""
        page, awaited = self._by_id.get(call_id, (None, None))
        return {} if not (page and awaited) else page.sightings.values_before(awaited.answered)

    def shown_in(self, source: events.Source) -> Collection[str]:
        """The page's text at the last look."""
        return self._page_for(source).sightings.look.lines

    def awaits(self, socket_id: str) -> bool:
        return socket_id in self._by_id and self._timers.now < self._by_id[socket_id][1].until

    def hear(self, event: events.Event) -> None:
        if isinstance(event, events.Fetched):
            if event.status >= 400 and not event.is_script:
                self._page_for(event.source).sightings.failures.append(self._now())
            return
        page, awaited = self._by_id.get(getattr(event, "id", ""), (None, None))
        match event:
            case events.PageLooked():
                self._on_look(self.page_of(event.target), event)
            case events.DialogOpened():
                self._on_dialog(self.page_of(event.target), event)
            case events.UserActed():
                self._on_input(self.page_of(event.tab), event)
            case events.RequestSent(request=request) if request.method == "GET":
                self._on_read(event)
            case events.RequestSent() if event.request.resource_type == "Document":
                self._navigations.put(event.id, event.source)
            case events.Redirected() if awaited and awaited.sent.method == "GET":
                _note_redirect(awaited, event.url)
            case events.Answered() | events.Failed():
                self._on_answer(event, page, awaited)
            case events.ReplyBody(body=bytes(body)) if awaited:
                awaited.hear(body)
            case events.SocketFrame(sent=False) if page and awaited and self.awaits(event.id):
                awaited.hear(awaited.reply + (event.data or (event.text or "").encode()))
                self._answered(page, awaited)

    def expect(self, call_id: str, sent: Sent, asked: Asked, *, signs_in: bool = False) -> Awaited | None:
        """A write has gone out that may be the user's."""
        if not self._settings.reads_pages:
            return None
        page, now = self._page_for(sent.source), self._now()
        # A sensitive field may have been filled since the last look.
        names = {name for name, _ in page.sightings.look.sensitive}
        if isinstance(asked.sent, dict) and names:
            self._confide(page, [value for name, value in asked.sent.items() if name in names])
        awaited = Awaited(call_id, sent, asked, now, signs_in=signs_in, is_form=call_id in self._navigations)
        page.awaited.append(awaited)
        self._by_id.put(call_id, (page, awaited))
        if not awaited.is_form and not self._is_busy(page):
            self._emit(WantLook(page.target, 0.0, at_once=True))
        return awaited

    def expect_request(self, call_id: str, sent: Sent, request: Request) -> None:
        self.expect(call_id, sent, asked_by(request), signs_in=signs_in(request))

    def concluded(self, call_id: str, attempt: Attempt, number: int | None) -> None:
        """`number` is None for a call that has turned out to be no write of the user's."""
        page, awaited = self._by_id.get(call_id, (None, None))
        if number is None:
            if attempt.has_failed:
                self._page_for(attempt.sent.source).sightings.failures.append(self._now())
            if page and awaited:
                self._forget(page, awaited)
        elif page and awaited:
            found = {each.seen for each in attempt.evidence}
            awaited.number, awaited.has_failed = number, attempt.has_failed
            awaited.is_slow = Seen.PENDING in found
            self._answered(page, awaited, is_news=True)
            self._tell(page)

    def unknown_frame(self, frame: events.SocketFrame, url: str) -> None:
        """One that went out on the app's own socket, in no known protocol."""
        sent = Sent(method="WS", url=url, began=frame.time, source=frame.source, user_action=True)
        if self.takes_frames:
            self.takes_frames(sent)
        if self.takes_frames or not self._settings.reads_pages:
            return
        page, now = self.page_of(frame.source.tab), self._timers.now
        if now > page.pressed + FRAME_S:
            if page.unprompted is None:  # What a page draws from its first frames was always there.
                self._emit(WantLook(page.target, 0.0, is_after_load=True))
            page.unprompted = frame, url
            return
        page.pressed = 0.0
        if earlier := self._by_id.get(frame.id, (None, None))[1]:
            if earlier.number is None and now - earlier.began.time < BURST_S:
                return
            # Its answer would have come by now, and this frame may get one.
            earlier.left = min(earlier.left, self._now())
        if awaited := self.expect(frame.id, sent, Asked(frame.text)):
            awaited.own, awaited.is_slow = (Evidence(Seen.UNKNOWN_FRAME),), True

    def close(self, target: str | None) -> None:
        """Of one page, or with None, of all."""
        for page in [each for each in self._pages.values() if target in (None, each.target)]:
            for awaited in page.awaited:
                awaited.left = min(awaited.left, self._now())
                self._by_id.pop(awaited.id, None)
            self._tell(page)
            del self._pages[page.target]

    def _now(self) -> Instant:
        return Instant(next(self._turns), self._timers.now)

    def _page_for(self, source: events.Source) -> Page:
        """A frame in a process of its own is a page of its own. A worker writes for its tab."""
        return self.page_of(source.tab if source.is_worker else source.target or source.tab)

    def _is_busy(self, page: Page) -> bool:
        """So much is being sent that a look for each would be felt."""
        return (
            len(page.awaited) >= _BUSY_PER_S and self._timers.now - page.awaited[-_BUSY_PER_S].began.time < 1
        )

    def _forget(self, page: Page, awaited: Awaited) -> None:
        if awaited in page.awaited:
            page.awaited.remove(awaited)
        self._by_id.pop(awaited.id, None)

    def _confide(self, page: Page, values: list[object]) -> None:
        if secrets := tuple(each for each in values if each and isinstance(each, str)):
            self._emit(Confided(secrets, page.sightings.look.lines))

    def _on_look(self, page: Page, event: events.PageLooked) -> None:
        now, sightings = self._now(), page.sightings
        look = event.look or sightings.look
        is_same_form = not sightings.has_seen_document or look.fields <= sightings.look.fields
        for each in page.awaited if look.values and is_same_form else ():
            is_first_look = max(sightings.looked, sightings.loaded, page.typed) < each.began
            if is_first_look and not (each.is_form or each.own) and sent_empty(each.asked.sent, look.values):
                each.shown = look.values
        if event.look is None:
            sightings.looked = now if sightings.has_seen_document else sightings.looked
        else:
            self._confide(page, [value for _, value in look.sensitive])
            is_awaited = any(
                each.answered < now and sightings.looked.time < each.until for each in page.awaited
            )
            sightings.see(look, now, is_awaited=is_awaited)
        self._tell(page)

    def _on_dialog(self, page: Page, event: events.DialogOpened) -> None:
        if event.kind == "alert":  # The others ask a question.
            now, notice = self._now(), Notice(parts=(event.text,), floats=True, element="alert()")
            page.sightings.news.append(Sighting(notice, now, now))
            self._tell(page)

    def _on_input(self, page: Page, event: events.UserActed) -> None:
        if event.event in ("click", "submit", "step"):
            self._move_on(page)
        if event.event in ("input", "beforeinput"):  # So the key before it was typing.
            page.pressed, page.typed = 0.0, self._now()
        elif event.event in _PRESSES:
            page.pressed = self._timers.now
            if page.unprompted and page.unprompted[0].time >= event.time - 0.01:
                self.unknown_frame(*page.unprompted)

    def _move_on(self, page: Page) -> None:
        now = self._now()
        for awaited in page.awaited:
            if awaited.answered < now:
                awaited.left = min(awaited.left, now)
        self._tell(page)

    def _on_read(self, event: events.RequestSent) -> None:
        request, source, page = event.request, event.source, self._page_for(event.source)
        navigates, acts = request.resource_type == "Document", links.names_an_action(request.url)
        is_the_pages = "referer" in request.headers
        if navigates:
            self._navigations.put(event.id, source)
        if navigates and source.is_top_frame:
            # A page that goes on by itself does so as soon as it has its reply.
            goes_on = any(0 <= self._timers.now - each.answered.time < PROMPT_S for each in page.awaited)
            if is_the_pages and goes_on and not acts:
                return
            self._move_on(page)
        is_own = is_the_pages and event.user_action and origin_of(request.url) == origin_of(source.page_url)
        if is_own and (acts or (navigates and source.is_top_frame)):
            sent = Sent(method="GET", url=request.url, began=event.time, source=source, user_action=True)
            if awaited := self.expect(event.id, sent, asked_by(request)):
                is_sure = acts and links.carries_a_token(request.url)
                awaited.own = (_LINK,) if is_sure else () if navigates else _MAY_ACT

    def _on_answer(
        self, event: events.Answered | events.Failed, page: Page | None, awaited: Awaited | None
    ) -> None:
        status = event.reply.status if isinstance(event, events.Answered) else None
        if page and awaited and awaited.sent.method == "GET" and not awaited.own:
            self._forget(page, awaited)  # It only led to a page, which may have errors of its own.
        elif page and awaited and awaited.answered is NEVER:
            awaited.status = status
            self._answered(page, awaited)
        if (
            (source := self._navigations.pop(event.id, None))
            and status not in (None, 204)
            and source.is_top_frame
        ):
            self._page_for(source).sightings.load(self._now())
            self._emit(WantLook(source.tab, 0.0, is_after_load=True))

    def _answered(self, page: Page, awaited: Awaited, *, is_news: bool = False) -> None:
        if is_news or awaited.answered is NEVER:
            awaited.answered, awaited.concluded = min(awaited.answered, self._now()), self._timers.now
            self._emit(WantLook(page.target, awaited.until - self._timers.now))
            if _LINK in awaited.own:
                self._timers.after(ANSWER_S, self._on_link_due, page.target)

    def _on_link_due(self, target: str) -> None:
        self._tell(self.page_of(target))

    def _tell(self, page: Page) -> None:
        awaited, now = page.awaited, self._timers.now
        while awaited and awaited[0].answered < NEVER and now > awaited[0].until + 2 * ANSWER_S:
            awaited.popleft()
        if not (page.sightings.news or any(each.own or each.signs_in or each.shown for each in awaited)):
            return
        for each, evidence in page_evidence(page.sightings, list(awaited)).items():
            if each.number is None and each.own:
                self._adopt(each, evidence)
            elif each.number is not None and evidence != each.told:
                self._transactions.add_evidence(each.number, "page", evidence)
                each.told = evidence

    def _adopt(self, awaited: Awaited, shown: tuple[Evidence, ...]) -> None:
        """A link or a frame gets a record once the page answers it. A link that surely acts always does."""
        own, status = list(awaited.own), awaited.status or 0
        if _LINK in own and status >= 400:
            own.append(Evidence(status_evidence(status), f"HTTP {status}"))
        is_over = _LINK in own and (self._timers.now >= awaited.until or awaited.left < NEVER)
        if (
            is_over
            or decide_outcome([*own, *shown], self._settings.switched_off).verdict is not Verdict.INCONCLUSIVE
        ):
            sent, awaited.told = awaited.sent, shown
            ended = sent.began + max(0, awaited.concluded - awaited.began.time)
            awaited.number = self._calls.adopt(
                sent, f"{awaited.id}/{sent.began}", own, shown, ended, awaited.status
            )


def _note_redirect(link: Awaited, url: str) -> None:
    # Adding a slash or a locale, and asking to sign in, are redirects that any link may meet.
    is_moved = links.names_an_action(url) or is_sign_in_url(url)
    if links.names_an_action(link.sent.url) and not is_moved:
        link.own = (_LINK,)
    elif path_of(url) == path_of(link.sent.source.page_url):
        link.own = link.own or _MAY_ACT
