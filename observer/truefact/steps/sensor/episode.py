"""One moment in a tab and all that followed it, until the next."""

import math
import time
from contextlib import suppress
from typing import TypeVar

import trio
from msgspec.structs import replace

from truefact.chrome.connection import CdpError
from truefact.chrome.decoding import decode
from truefact.steps.page.reader import Reader
from truefact.steps.page.world import World
from truefact.steps.sensor.moments import Context
from truefact_rules.network.outputs import Sent, Write
from truefact_rules.page.presses import LastSend, Onset, Press
from truefact_rules.page.reading import Dialog, Frame, Input, TabReading
from truefact_rules.page.scene import Scene, SeenRequest

T = TypeVar("T")

_KEPT = 200
_OTHER_FRAMES_S = 1.0


class Episode:
    """Whoever holds it adds to its lists with `keep`."""

    def __init__(self, tab: str, context: Context, moment: Onset, previous: "Episode | None") -> None:
        self.tab, self.moment = tab, replace(moment, closing=None, reading=None)
        self.inputs: list[Input] = []
        self.dialogs: list[Dialog] = []
        self.writes: list[Write] = []
        self.frames: list[Sent] = []
        self.out_of_scope: list[Sent] = []
        self.excluded: list[Sent] = []
        self.beacons: list[str] = []
        self.tabs_opened = 0
        self.is_cut = self.is_recorded = False
        self.cut_at = math.inf
        """When the next episode began."""
        if previous:
            previous.cut_at = moment.began
        self.past: LastSend = previous.legacy if previous else LastSend()
        self.legacy: LastSend = self.past
        """The past as the next episode will have it."""
        self.after: TabReading | None = None
        self._context = context
        self._frame = tab if moment.is_top else ""
        read = moment.reading
        self.before = TabReading(tab, (replace(read, id=self._frame),), whole=False) if read else None
        self._knows_frames = False
        skew = (moment.reading.time if moment.reading else moment.began) - time.time()
        self._skew = skew if abs(skew) > 1 else 0.0  # Any less is the time that the message took.

    def now(self) -> float:
        """By the browser's clock."""
        return time.time() + self._skew

    def see(self, frame: Frame | None) -> None:
        """Take a reading that one frame made of itself, if it is of this episode's document."""
        page = self.after or self.before
        if frame is None or page is None or self.is_cut:
            return
        frames = tuple(
            replace(frame, id=each.id)
            if each.document == frame.document and each.time <= frame.time
            else each
            for each in page.frames
        )
        if frames != page.frames:
            self.after = replace(page, frames=frames)

    async def look(self, reader: Reader) -> TabReading | None:
        if not self._knows_frames and not self.is_cut:
            self._knows_frames = True
            with trio.move_on_after(_OTHER_FRAMES_S):
                await self._read_other_frames(reader)
        page = None if self.is_cut else await reader.read(self.tab)
        if page and not self.is_cut:  # Else the reading is of what was done next.
            self.after = page
        return page

    def press(
        self, reader: Reader, requests: list[SeenRequest], earlier: list[float], unjudged: list[Sent]
    ) -> Press:
        """`earlier` are the times of inputs, and `unjudged` the writes that have no verdict yet."""
        began = self.moment.began
        waiting = None if self.is_cut else reader.open_dialogs.get(self.tab)
        since = [each.number for each in requests if each.began >= began - 0.005]
        scene = Scene(
            before=self.before,
            after=self.comparable(self.after),
            began=began,
            acted=max((each.ended for each in self.inputs), default=began),
            now=self.now(),
            inputs=tuple(replace(each, frame=each.frame or self._frame) for each in self.inputs),
            earlier_inputs=tuple(each for each in earlier if each < began),
            dialogs=(*self.dialogs, *filter(None, [waiting])),
            tabs_opened=self.tabs_opened,
            is_closed=not reader.sessions(self.tab),
            requests=tuple(requests),
            first_request=min(since, default=requests[-1].number + 1 if requests else 0),
            writes=tuple(self.writes),
            open_writes=tuple(unjudged),
            out_of_scope=tuple(self.out_of_scope),
            excluded=tuple(self.excluded),
        )
        return Press(
            moment=self.moment,
            scene=scene,
            frames=tuple(self.frames),
            beacons=frozenset(self.beacons),
            is_cut=self.is_cut,
            past=self.past,
        )

    def comparable(self, page: TabReading | None) -> TabReading | None:
        """A frame that was there and not read beforehand would seem to be all new."""
        if page is None or self.before is None or self.before.whole:
            return page
        known = {frame.document: frame.id for frame in self.before.frames}
        same = tuple(replace(each, id=known[each.document]) for each in page.frames if each.document in known)
        return replace(page, frames=same) if same else page

    async def _read_other_frames(self, reader: Reader) -> None:
        """They are read a little late, but before any server can have answered."""
        if self.before is None:
            return
        worlds = await reader.worlds(self.tab)
        own = next((each for each in worlds if (each.session, each.context) == self._context), None)
        if own is None:
            return
        self._frame = own.frame
        frames = [
            replace(self.before.top, id=own.frame) if each is own else await self._baseline(each)
            for each in worlds
        ]
        if all(frames):
            self.before = TabReading(self.tab, tuple(filter(None, frames)))

    async def _baseline(self, other: World) -> Frame | None:
        with suppress(CdpError, ValueError):
            if not self.is_cut:
                text, *_ = await other.call("read", {"selectors": [], "begin": True})
                return replace(decode(Frame, text), id=other.frame)
        return None


def keep(items: list[T], item: T) -> None:
    """In a flood, the first and the latest."""
    items.append(item)
    del items[_KEPT // 2 : -_KEPT // 2]
