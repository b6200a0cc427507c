"""Asking a trace's snapshots what came of each write, as `watch` asks the page."""

import math
import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Iterable

from truefact.watch.replay.trace.actions import Action
from truefact.watch.replay.trace.pages import Pages, Sight
from truefact_rules.base.urls import origin_of, path_of
from truefact_rules.base.verdict import Judgement, Reason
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
    Sent,
    Write,
)
from truefact_rules.page import links
from truefact_rules.page.answers import KEPT_BYTES, PROMPT_S, Answers, Deed, Kind
from truefact_rules.page.refusals import SEND_S, Unsent, judge_unsent
from truefact_rules.web.signin import is_sign_in_url, may_end_at_sign_in

_PASSWORD = re.compile(rb"pass|pwd", re.IGNORECASE)
_CLOCK_SLACK_S = 0.02


class _Followed:
    def __init__(self, deed: Deed, request_id: str) -> None:
        self.deed, self.id = deed, request_id
        self.number: int | None = None
        self.said: Judgement | None = None
        self.is_action = self.came_back = False
        """For a link: it acts, and it was sent back to the page that it left."""


class _Tab:
    def __init__(self) -> None:
        self.answers = Answers()
        self.unread: Sight | None = None
        """The latest, if there was no need to draw it yet."""


class TraceOnlooker:
    """`sends` are the times at which anything but a script's read left the browser."""

    def __init__(
        self,
        pages: Pages,
        sends: list[float],
        reads: list[float],
        engine: Engine,
        deliver: Callable[[Iterable[Output]], None],
    ) -> None:
        self._pages, self._engine, self._deliver = pages, engine, deliver
        self._sends, self._reads = sends, reads
        self._sights = deque(pages.sights)
        self._tabs: defaultdict[str, _Tab] = defaultdict(_Tab)
        self._requests: dict[str, events.RequestSent] = {}
        self._by_id: dict[str, _Followed] = {}
        self._by_start: dict[tuple[float, str], _Followed] = {}
        self._by_deed: dict[Deed, _Followed] = {}
        self._with_news: dict[str, None] = {}
        self._telling: _Followed | None = None
        self._unsent: Unsent | None = None

    def catch_up(self, time: float) -> None:
        """With all that the page showed before this time."""
        self._tell()
        while self._sights and self._sights[0].time <= time:
            self._see(self._sights.popleft())
            self._tell()
        if self._unsent and time > self._unsent.began + SEND_S:
            self._judge_unsent()

    def end(self) -> None:
        self._with_news = dict.fromkeys(self._tabs)
        self._tell(is_last=True)

    def on_event(self, event: events.Event) -> None:
        followed = self._by_id.get(getattr(event, "id", ""))
        match event:
            case events.RequestSent():
                self._on_request(event)
            case events.UserActed(event="click"):
                self._tabs[event.tab].answers.user_acted(event.time)
            case events.Redirected() if followed and followed.deed.kind is Kind.LINK:
                sent = followed.deed.sent
                is_moved = links.names_a_deed(event.url) or is_sign_in_url(event.url)
                followed.is_action |= links.names_a_deed(sent.url) and not is_moved
                followed.came_back = path_of(event.url) == path_of(sent.source.page_url)
            case events.Answered() | events.Failed():
                self._on_answer(event, followed)
            case events.ReplyBody(body=bytes(body)) if followed:
                followed.deed.reply = body[:KEPT_BYTES]
            case events.RequestBody(body=bytes(body)) if followed:
                followed.deed.request = body[:KEPT_BYTES]
                followed.deed.signs_in &= bool(_PASSWORD.search(body))

    def on_finding(self, finding: Finding) -> None:
        if isinstance(finding, Write):
            sent = finding.attempts[-1].sent
            if self._telling and finding.judgement is self._telling.said:
                self._telling.number = finding.number
            elif followed := self._by_start.get((sent.began, sent.url)):
                answers = self._tabs[sent.source.tab].answers
                if followed.deed not in answers.deeds and followed.number is None:
                    answers.begin(followed.deed)  # It was taken for the page's own at first.
                followed.deed.wire, followed.number, followed.said = finding.judgement, finding.number, None
                self._with_news[sent.source.tab] = None
        elif isinstance(finding, Background):
            self._let_go(finding.call.attempts[-1].sent, has_failed=finding.call.attempts[-1].has_failed)
        elif isinstance(finding, Excluded | OutOfScope | Gap) and finding.sent:
            self._let_go(finding.sent, has_failed=isinstance(finding, Gap))

    def _on_request(self, event: events.RequestSent) -> None:
        request, source, tab = event.request, event.source, self._tabs[event.source.tab]
        self._requests[event.id] = event
        sent = Sent(
            method=request.method,
            url=request.url,
            began=event.time,
            source=source,
            user_action=event.user_action,
        )
        if request.method not in events.READ_METHODS:
            deed = self._follow(Kind.WRITE, event.id, sent).deed
            at_sign_in = is_sign_in_url(request.url) or is_sign_in_url(source.page_url)
            at_sign_in |= bool(tab.answers.look.sign_in)
            deed.signs_in = at_sign_in and request.body is None and not may_end_at_sign_in(request)
            return
        navigates = request.resource_type == "Document" and source.is_top_frame
        is_the_pages, names_a_deed = "referer" in request.headers, links.names_a_deed(request.url)
        if navigates:
            # A page that goes on by itself does so as soon as it has its reply.
            goes_on = any(0 <= event.time - each.answered < PROMPT_S for each in tab.answers.deeds)
            if is_the_pages and goes_on and not names_a_deed:
                return
            tab.answers.user_acted(event.time)
        is_own = is_the_pages and event.user_action and origin_of(request.url) == origin_of(source.page_url)
        if is_own and request.method == "GET" and (navigates or names_a_deed):
            is_action = names_a_deed and links.carries_a_token(request.url)
            self._follow(Kind.LINK, event.id, sent).is_action = is_action

    def _on_answer(self, event: events.Answered | events.Failed, followed: _Followed | None) -> None:
        if not (asked := self._requests.pop(event.id, None)):
            return
        source, status = asked.source, event.reply.status if isinstance(event, events.Answered) else None
        tab = self._tabs[source.tab]
        if followed:
            followed.deed.status = status
            followed.deed.answered = followed.deed.concluded = event.time
        elif (status or 0) >= 400 or (isinstance(event, events.Failed) and event.error != "ERR_ABORTED"):
            tab.answers.something_failed(event.time)
        if asked.request.resource_type == "Document" and status not in (None, 204):
            if (
                followed
                and followed.deed.kind is Kind.LINK
                and not (followed.is_action or followed.came_back)
            ):
                tab.answers.forget(followed.deed)  # It only led to a page, which may have errors of its own.
            tab.answers.loaded(source.frame, event.time, is_top=source.is_top_frame)
            if source.is_top_frame:
                tab.unread = None

    def _follow(self, kind: Kind, request_id: str, sent: Sent) -> _Followed:
        tab, followed = self._tabs[sent.source.tab], _Followed(Deed(kind, sent, sent.began), request_id)
        self._read(tab)
        self._by_id[request_id] = self._by_start[sent.began, sent.url] = followed
        self._by_deed[followed.deed] = followed
        tab.answers.begin(followed.deed)
        return followed

    def _let_go(self, sent: Sent, *, has_failed: bool) -> None:
        if followed := self._by_start.get((sent.began, sent.url)):
            answers = self._tabs[sent.source.tab].answers
            if has_failed and followed.deed.answered < math.inf:
                answers.something_failed(followed.deed.answered)
            answers.forget(followed.deed)
            followed.number = None

    def _see(self, sight: Sight) -> None:
        tab, action = self._tabs[sight.tab], sight.action
        if self._unsent and (sight.time > self._unsent.began + SEND_S or action):
            self._judge_unsent()
        if action and action.event in ("click", "keydown") and not action.is_typing:
            tab.answers.user_acted(sight.time, is_early=True)
        tab.unread = sight
        if self._unsent or any(sight.time < deed.until + PROMPT_S for deed in tab.answers.deeds):
            self._read(tab)
        if action and action.event == "click" and not _any_between(self._sends, action):
            self._begin_unsent(sight, action)

    def _read(self, tab: _Tab) -> None:
        if (sight := tab.unread) and (look := self._pages.look(sight)):
            if secrets := tuple(value for _, value in look.sensitive if value):
                self._deliver([Confided(secrets)])
            tab.answers.see(look, sight.time)
            self._with_news[sight.tab] = None
        tab.unread = None

    def _begin_unsent(self, sight: Sight, action: Action) -> None:
        if (press := self._pages.press(sight)) and origin_of(press.sent.url):
            tab = self._tabs[sight.tab]
            self._read(tab)
            press.before, press.has_read = tab.answers.look, _any_between(self._reads, action)
            self._unsent = press

    def _judge_unsent(self) -> None:
        press, self._unsent = self._unsent, None
        assert press is not None
        answers, sent = self._tabs[press.sent.source.tab].answers, press.sent
        if judgement := judge_unsent(press, answers.look if answers.looked > press.began else None):
            attempt = Attempt(id=f"press/{sent.began}", sent=sent, ended=sent.began, judgement=judgement)
            self._deliver(self._engine.adopt(attempt))

    def _tell(self, *, is_last: bool = False) -> None:
        tabs, self._with_news = self._with_news, {}
        for name in tabs:
            answers = self._tabs[name].answers
            for deed, judgement in answers.judgements(is_last=is_last):
                followed = self._by_deed[deed]
                if followed.is_action and not judgement and not followed.said:
                    judgement = _silent_link(deed, is_last or answers.looked >= min(deed.until, deed.left))
                if judgement and judgement != followed.said:
                    self._say(followed, judgement)

    def _say(self, followed: _Followed, judgement: Judgement) -> None:
        deed = followed.deed
        followed.said, self._telling = judgement, followed
        if followed.number is not None:
            self._deliver(self._engine.revise(followed.number, judgement))
        else:
            ended = max(deed.began, deed.concluded)
            attempt = Attempt(
                id=f"link/{followed.id}", sent=deed.sent, ended=ended, judgement=judgement, status=deed.status
            )
            self._deliver(self._engine.adopt(attempt))
        self._telling = None


def _silent_link(deed: Deed, is_over: bool) -> Judgement | None:
    if deed.has_failed:
        return Judgement(
            Reason.SERVER_ERROR if (deed.status or 0) >= 500 else Reason.REJECTED, f"HTTP {deed.status}"
        )
    why = "the link looks like an action, and no message followed it"
    return Judgement(Reason.UNCLEAR_CHANGE, why) if is_over else None


def _any_between(times: list[float], action: Action) -> bool:
    """While the page could still be answering this action alone."""
    index = bisect_left(times, action.time - _CLOCK_SLACK_S)
    return index < len(times) and times[index] <= min(action.ended + SEND_S, action.followed_at)
