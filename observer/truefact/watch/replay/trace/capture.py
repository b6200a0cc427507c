"""Each browser context of a trace as a capture."""

import re
from collections.abc import Iterable, Iterator
from heapq import merge
from typing import Any

import msgspec
from msgspec.structs import replace

from truefact.watch.replay.file import LAST_TIME, CaptureFile
from truefact.watch.replay.har.capture import HarCapture
from truefact.watch.replay.har.format import HarEntry, HarLog
from truefact.watch.replay.trace.actions import Action, Actions
from truefact.watch.replay.trace.format import CallParams, FrameSnapshot, Line, Resource, Stacks, lines_of
from truefact.watch.replay.trace.pages import Pages, Sight
from truefact_rules.base.text import text_of
from truefact_rules.following.engine import Engine
from truefact_rules.page.refusals import SEND_S
from truefact_rules.page.ties import PROMPT_S
from truefact_rules.traffic.events import (
    Event,
    PageLooked,
    RequestSent,
    SocketFrame,
    Trigger,
    UserActed,
    Witness,
)
from truefact_rules.traffic.outputs import Gap, WantLook, WantPress

_MAX_SHEET_BYTES = 4 << 20
_LINE_IN_TITLE = re.compile(r":\d+(?= › )")
_LOCATOR = re.compile(r"waiting for ((?:locator|get_?[bB]y|frame_?[lL]ocator).*)")


def trace_captures(file: CaptureFile, fallback_name: str | None) -> list["TraceCapture"]:
    """The runner's own steps, and a context that only sent API requests, have no browser."""
    captures = []
    for name in (each for each in file.traces if each != "test.trace"):
        lines = list(lines_of(file, name))
        if not lines or lines[0][1].type != "context-options":
            raise file.damaged(name, "it does not open with the context's options")
        if lines[0][1].browser_name:
            captures.append(TraceCapture(file, name.removesuffix(".trace"), lines, fallback_name))
    return captures


def _with_both_clocks(lines: list[Line]) -> Line:
    """The context's options. Before Playwright 1.45 only calls gave both, and wall time a little early."""
    options = lines[0]
    offsets = [line.wall_time - line.start_time for line in lines if line.wall_time and line.start_time]
    if options.monotonic_time or not offsets:
        return options
    return replace(options, monotonic_time=options.wall_time - max(offsets))


class TraceCapture(HarCapture):
    format = "trace"

    def __init__(
        self, file: CaptureFile, name: str, lines: list[tuple[str, Line]], fallback_name: str | None
    ) -> None:
        self._options = options = _with_both_clocks([line for _, line in lines])
        self._sheets: dict[str, str] = {}
        entries, places = self._entries(file, f"{name}.network")
        super().__init__(file, HarLog(entries), places)
        self.browser = options.browser_name
        self.test = _LINE_IN_TITLE.sub("", options.title or "", 1) or fallback_name
        self._pages, self._calls = Pages(self._sheet_at), dict[str, Action]()
        self._latest, self._undrawn = dict[str, Sight](), dict[str, Sight]()
        self._wanted_until: dict[str, float] = {}
        self._ignored: tuple[str, ...] = ()
        self._now = 0.0
        for place, line in lines:
            self._take(place, line)
        self._place_calls(f"{name}.stacks")
        self._actions = Actions(list(self._calls.values()))
        for chain in self._chains:
            if chain.type == "Document":
                self._pages.loads[chain.hops[0].frameref or ""].append(chain.hops[-1].answered)
        if self._actions.all and not (entries or self._pages.sights):
            why = "the trace was recorded without snapshots, so it holds no requests"
            self.gaps[""] = Gap("trace-without-network", why, time=self._actions.all[0].time)

    def events(self, engine: Engine) -> Iterator[Event]:
        self._ignored = engine.settings.ignored_elements
        sights = [(each.time, each) for each in self._pages.sights if engine.settings.reads_pages]
        inputs = [(each.time, each) for each in self._actions.all if each.event and each.page]
        timeline: list[Iterable[tuple[float, Sight | Action | Event]]] = [
            sights,
            inputs,
            self._timed_events(),
        ]
        for _, each in merge(*timeline, key=lambda pair: pair[0]):
            if isinstance(each, Sight):
                self._latest[each.tab] = self._undrawn[each.tab] = each
                is_wanted = each.time < self._wanted_until.get(each.tab, 0) + PROMPT_S
                if is_wanted and (looked := self._draw(each.tab)):
                    yield looked
            elif isinstance(each, Action):
                yield from self._input(each)
            else:
                self._now = getattr(each, "time", self._now)
                yield self._witnessed(each)

    def answer(self, want: WantLook | WantPress) -> Event | None:
        if isinstance(want, WantPress):
            sight = self._latest.get(want.tab)
            return self._pages.press(sight, want.began) if sight else None
        if want.is_after_load:
            self._undrawn.pop(want.target, None)  # It is of the document before.
            return None
        until = self._now + max(want.seconds, SEND_S)
        self._wanted_until[want.target] = max(self._wanted_until.get(want.target, 0), until)
        return self._draw(want.target) if want.at_once else None

    def _input(self, action: Action) -> Iterator[Event]:
        """Drawing a snapshot is slow, so it waits until a press or a write needs it."""
        if not action.is_typing and (looked := self._draw(action.page)):
            yield looked
        sight, self._now = self._latest.get(action.page), action.time
        lasted, source = max(action.ended - action.time, 0), self._pages.source(sight) if sight else None
        yield UserActed(action.page, action.time, lasted, action.is_typing, action.event or "", source)

    def _draw(self, tab: str) -> PageLooked | None:
        sight = self._undrawn.pop(tab, None)
        look = self._pages.look(sight, self._ignored) if sight else None
        return PageLooked(tab, sight.time, look) if sight and look else None

    def step_at(self, time: float) -> str | None:
        action = self._actions.behind(time)
        return str(action) if action else None

    @property
    def caveats(self) -> list[str]:
        return [f"a snapshot in {self.file.path} was not read: it {why}" for why in self._pages.unread]

    def _witnessed(self, event: Event) -> Event:
        if isinstance(event, SocketFrame):
            return replace(event, witness=Witness.INPUTS)
        if not isinstance(event, RequestSent):
            return event
        is_page = event.request.resource_type == "Document"
        return replace(
            event,
            witness=Witness.INPUTS,
            user_action=event.user_action or self._actions.has_gesture(event.time),
            trigger=Trigger.UNKNOWN if is_page else self._actions.trigger_at(event.time),
        )

    def _entries(self, file: CaptureFile, name: str) -> tuple[list[msgspec.Raw], list[str]]:
        """Not a test's own API requests, which no browser sent, nor those from before this chunk began."""
        entries, places = [], []
        for place, line in lines_of(file, name):
            if line.type != "resource-snapshot":
                continue
            resource = file.parse(Resource, line.snapshot, place)
            entry = file.parse(HarEntry, line.snapshot, place)
            if "css" in entry.reply.content_type and entry.reply.content:
                self._sheets[entry.url] = entry.reply.content.attachment or ""
            is_earlier = 0 < resource.time < self._options.monotonic_time
            if not (resource.api_request or resource.api_context or is_earlier):
                entries.append(line.snapshot)
                places.append(place)
        return entries, places

    def _sheet_at(self, url: str) -> str:
        name = self._sheets.get(url)
        return text_of((name and self.file.attachment(name, _MAX_SHEET_BYTES)) or b"")

    def _take(self, place: str, line: Line) -> None:
        action = self._calls.get(line.call_id)
        if line.type == "before":
            params = self.file.parse(CallParams | None, line.params, place)  # type: ignore[arg-type]
            began = self._time(line.start_time, place)
            page = self._senders.tab_of(line.page_id) if line.page_id else ""
            self._calls[line.call_id] = Action(line.call_id, line.method, params or CallParams(), began, page)
        elif line.type == "frame-snapshot":
            self._take_snapshot(self.file.parse(FrameSnapshot, line.snapshot, place), place)
        elif line.type == "log" and action:
            message = str(self.file.parse(Any, line.message, place)).strip()
            if named := _LOCATOR.match(message):
                action.locator = named[1]
            elif message.endswith("action done"):  # What follows is waiting for a navigation.
                action.ended = self._time(line.time, place)
        elif line.type == "after" and action:
            action.ended = action.ended or self._time(line.end_time, place)
            action.has_failed = line.has_failed

    def _take_snapshot(self, snapshot: FrameSnapshot, place: str) -> None:
        action, tab = self._calls.get(snapshot.call_id), self._senders.tab_of(snapshot.page_id)
        time, is_at_action = self._time(snapshot.timestamp, place), snapshot.moment == "action"
        if action:
            action.page = tab
            if is_at_action:
                action.acted = time
        self._pages.add(snapshot, tab, time, action if is_at_action else None)

    def _place_calls(self, name: str) -> None:
        stacks = self.file.parse(Stacks, self.file.part(name) or b"{}", name)
        for call, frames in stacks.stacks:
            action = self._calls.get(f"call@{call}" if isinstance(call, int) else call)
            match frames:
                case [[int(file), int(line), *_], *_] if action and 0 <= file < len(stacks.files):
                    file_name = re.split(r"[/\\]", stacks.files[file])[-1]
                    action.place = f"{file_name}:{line}"

    def _time(self, millis: float, place: str) -> float:
        seconds = (self._options.wall_time + millis - self._options.monotonic_time) / 1000
        if not 0 < seconds < LAST_TIME:
            raise self.file.damaged(place, "its time is out of range")
        return seconds
