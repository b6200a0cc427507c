"""What each page has sent and may yet answer, and telling the engine what the answers were."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

import trio

from truefact.chrome.connection import Connection
from truefact.chrome.places import Places
from truefact.watch.glance.looks import Looks
from truefact_rules.base.recent import Recent
from truefact_rules.base.verdict import Judgement, Reason
from truefact_rules.dialects.outcomes import reason_for
from truefact_rules.network import events
from truefact_rules.network.engine import Engine
from truefact_rules.network.outputs import Attempt, Confided, Gap, Output, RuleFailed, Sent, Write
from truefact_rules.page.answers import Deed, Kind


@dataclass(slots=True, eq=False)
class Followed:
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

    def answer(self) -> None:
        self.deed.concluded = trio.current_time()
        self.deed.answered = min(self.deed.answered, self.deed.concluded)


class Deeds:
    def __init__(
        self,
        connection: Connection,
        engine: Engine,
        places: Places,
        deliver: Callable[[Iterable[Output]], None],
    ) -> None:
        self.places = places
        self.nursery: trio.Nursery | None = None
        self.pages: dict[str, Looks] = {}
        self.by_id: Recent[str, Followed] = Recent(128)
        self._by_start: Recent[tuple[float, str], Followed] = Recent(128)
        self._by_deed: Recent[Deed, Followed] = Recent(128)
        self._connection, self._engine, self._deliver = connection, engine, deliver
        self._has_failed = False

    def follow(self, kind: Kind, request_id: str, sent: Sent, page: Looks) -> Followed:
        followed = Followed(Deed(kind, sent, trio.current_time()), page, request_id)
        self.by_id.put(request_id, followed)
        self._by_start.put((sent.began, sent.url), followed)
        self._by_deed.put(followed.deed, followed)
        page.answers.begin(followed.deed)
        return followed

    def drop(self, followed: Followed) -> None:
        followed.is_dropped = True
        followed.page.answers.forget(followed.deed)
        self.by_id.pop(followed.id, None)

    def behind(self, sent: Sent) -> Followed | None:
        return self._by_start.get((sent.began, sent.url))

    def tell(self, page: Looks, *, is_last: bool = False) -> None:
        self.confide(value for _, value in page.answers.look.sensitive)
        for deed, judgement in page.answers.judgements(is_last=is_last):
            if not (followed := self._by_deed.get(deed)):
                continue
            if followed.is_action and not judgement and not followed.said:
                judgement = _silent_link(deed, is_last)
            if judgement and judgement != followed.said:
                self._say(followed, judgement)

    def confide(self, values: Iterable[str]) -> None:
        if secrets := tuple(filter(None, values)):
            self._deliver([Confided(secrets)])

    def close(self, session: str) -> None:
        if page := self.pages.pop(session, None):
            self.tell(page, is_last=True)

    def page_for(self, source: events.Source) -> Looks | None:
        """A frame in a process of its own is a page of its own. A worker writes for its tab."""
        return self.page_of(source.target) or self.page_of(source.tab)

    def page_of(self, target_id: str) -> Looks | None:
        for session, target in self.places.sessions.items():
            if target.id == target_id and target.type in ("page", "iframe"):
                if session not in self.pages:
                    self.pages[session] = Looks(self._connection, session, self.tell)
                return self.pages[session]
        return None

    def run(self, page: Looks) -> None:
        page.is_running = page.is_running or self.spawn(page.run)

    def spawn(self, task: Callable[..., Awaitable[None]], *arguments: object) -> bool:
        async def guarded() -> None:
            try:
                await task(*arguments)
            except Exception as error:
                self.fail(error)

        if self.nursery is None or self.nursery.cancel_scope.cancel_called:
            return False
        self.nursery.start_soon(guarded)
        return True

    def fail(self, error: Exception) -> None:
        if not self._has_failed:
            self._has_failed = True
            self._deliver([RuleFailed(error), Gap("sensor-failed", "TrueFact failed while reading a page")])

    def adopt(self, attempt: Attempt) -> int | None:
        """A write that only the page showed. Gives its number."""
        outputs = self._engine.adopt(attempt)
        self._deliver(outputs)
        writes = (each for each in outputs if isinstance(each, Write))
        return next((each.number for each in writes if each.attempts[-1] is attempt), None)

    def _say(self, followed: Followed, judgement: Judgement) -> None:
        deed, followed.said = followed.deed, judgement
        if followed.number is not None:
            self._deliver(self._engine.revise(followed.number, judgement))
            return
        ended = deed.sent.began + max(0, deed.concluded - deed.began)
        name = f"{followed.id}/{deed.sent.began}"
        attempt = Attempt(id=name, sent=deed.sent, ended=ended, judgement=judgement, status=deed.status)
        followed.number = self.adopt(attempt)


def _silent_link(deed: Deed, is_last: bool) -> Judgement | None:
    if deed.has_failed:
        return Judgement(reason_for(deed.status or 0), f"HTTP {deed.status}")
    if is_last or trio.current_time() >= min(deed.until, deed.left):
        return Judgement(Reason.UNCLEAR_CHANGE, "the link looks like an action, and no message followed it")
    return None
