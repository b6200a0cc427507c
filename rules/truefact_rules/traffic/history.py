"""The HTML that each frame has shown, kept in memory so that a write's page can be compared with it."""

from dataclasses import dataclass, field
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.recent import Recent
from truefact_rules.base.urls import origin_of, path_of
from truefact_rules.web.http import Reply, Request
from truefact_rules.web.notices import standing_key
from truefact_rules.web.page import Form, Page, page_of

_BUDGET_BYTES = 8 << 20
_FRAGMENTS_PER_FRAME = 4
_PAGES_PER_ORIGIN = 6


class Summary(Struct, frozen=True):
    lines: frozenset[int]
    text: str
    furniture: frozenset[str]


@dataclass(eq=False)
class Shown:
    """A document or fragment. `caused` are the keys of messages that a write raised, which do not stand."""

    reply: Reply | None
    caused: frozenset[int] = frozenset()

    @cached_property
    def summary(self) -> Summary | None:
        """None if the page could not be had or read."""
        if (page := self._page()) is None:
            return None
        lines = frozenset(map(standing_key, page.lines)) - self.caused
        return Summary(lines, "\n".join(page.lines), page.furniture)

    @cached_property
    def marks(self) -> frozenset[int]:
        page = self._page()
        return frozenset(standing_key(mark.text) for mark in (page.marks if page else ())) - self.caused

    @cached_property
    def forms(self) -> list[Form]:
        return page.forms if (page := self._page()) else []

    def hold(self, reply: Reply | None) -> None:
        self.reply = reply
        for name in ("summary", "marks", "forms"):
            self.__dict__.pop(name, None)

    def _page(self) -> Page | None:
        if self.reply is None or self.reply.body is None:
            return None
        page = page_of(self.reply.url, replace(self.reply).text, ())  # A copy, so that the text is not kept.
        return page if page.readable else None

    @property
    def size(self) -> int:
        return len(self.reply.body or b"") if self.reply else 0


@dataclass(frozen=True)
class Earlier:
    """What a frame showed when a write left it, and a few other pages of that site."""

    document: Shown | None
    fragments: tuple[Shown, ...]
    elsewhere: tuple[Shown, ...]
    referer: str | None
    """Going back restores a page with no request, and then only this tells which page it is."""

    @property
    def is_known(self) -> bool:
        return self.document is not None and self.document.summary is not None

    def forms(self) -> list[Form]:
        return [form for shown in self._here() for form in shown.forms]

    def input_names(self) -> frozenset[str]:
        return frozenset(name for form in self.forms() for name in form.names)

    def marks(self, landing_url: str) -> frozenset[int]:
        """The keys of those that stood here, or on the landing page when that was last seen."""
        before = (
            each for each in self.elsewhere if each.reply and each.reply.url in (landing_url, self.referer)
        )
        return frozenset(key for shown in (*self._here(), *before) for key in shown.marks)

    def lines(self) -> frozenset[int]:
        """The keys of those on any of the site's pages."""
        return frozenset[int]().union(*(summary.lines for summary in self._site()))

    def has_seen(self, url: str) -> bool:
        return any(shown.reply and path_of(shown.reply.url) == path_of(url) for shown in self.elsewhere)

    def furniture(self) -> frozenset[str]:
        return frozenset(name for summary in self._site() for name in summary.furniture)

    def showed(self, text: str) -> bool:
        return any(shown.summary and text in shown.summary.text for shown in self._here())

    def text(self) -> str:
        return "\n".join(shown.summary.text for shown in self._here() if shown.summary)

    def is_same(self, page: Page) -> bool:
        summary = self.document.summary if self.document else None
        return summary is not None and summary.lines == frozenset(map(standing_key, page.lines))

    def _site(self) -> list[Summary]:
        return [shown.summary for shown in (*self._here(), *self.elsewhere) if shown.summary]

    def _here(self) -> list[Shown]:
        return [shown for shown in (self.document, *self.fragments) if shown]


@dataclass
class _Frame:
    document: Shown | None = None
    fragments: list[Shown] = field(default_factory=list)


class History:
    def __init__(self) -> None:
        self._frames: Recent[str, _Frame] = Recent(256)
        self._sites: Recent[str, list[Shown]] = Recent(16)
        self._held: dict[Shown, None] = {}
        self._held_bytes = 0

    def earlier(self, frame: str, request: Request) -> Earlier:
        state = self._frames.get(frame) or _Frame()
        elsewhere = tuple(self._sites.get(origin_of(request.url), ()))
        return Earlier(state.document, tuple(state.fragments), elsewhere, request.headers.get("referer"))

    def knows(self, frame: str) -> bool:
        return frame in self._frames

    def navigated(self, frame: str) -> Shown:
        """The frame has a new document, whose body will come later."""
        shown = Shown(None)
        self._frames.put(frame, _Frame(shown))
        return shown

    def swapped(self, frame: str) -> Shown:
        """The frame has fetched HTML to put into its document."""
        state = self._frames.get(frame) or _Frame()
        shown = Shown(None)
        state.fragments = [*state.fragments[1 - _FRAGMENTS_PER_FRAME :], shown]
        self._frames.put(frame, state)
        return shown

    def fill(self, shown: Shown, reply: Reply, caused: frozenset[int] = frozenset()) -> None:
        self._held_bytes -= shown.size
        shown.hold(replace(reply, headers={"content-type": reply.headers.get("content-type", "")}))
        shown.caused = caused
        origin = origin_of(reply.url)
        self._sites.put(origin, [*self._sites.get(origin, [])[1 - _PAGES_PER_ORIGIN :], shown])
        self._held[shown] = None
        self._held_bytes += shown.size
        if self._held_bytes > _BUDGET_BYTES or len(self._held) > 1024:
            self._shed()

    def _shed(self) -> None:
        """Pages that no frame shows any more go first, oldest first."""
        current = {state.document for state in self._frames.values()}
        for shown in sorted(self._held, key=lambda shown: shown in current):
            if self._held_bytes <= _BUDGET_BYTES // 2 and len(self._held) <= 512:
                return
            del self._held[shown]
            self._held_bytes -= shown.size
            shown.hold(None)
