"""The bracket of a step that nobody announces: a press or a run of typing, and all until the next."""

import math
from collections.abc import Callable
from contextlib import suppress

import trio
from msgspec.structs import replace

from truefact.chrome.connection import CdpError
from truefact.steps.engine.bracket import Bracket
from truefact.steps.page.reader import Reader, WorldAddress, read_frame
from truefact.steps.page.traffic import Traffic
from truefact_rules.steps.presses import ControlKind, LastSend, Onset, Press, judge_press
from truefact_rules.steps.reading import Frame, TabReading
from truefact_rules.traffic.outputs import Sent

NEVER_WRITES = (ControlKind.FIELD, ControlKind.OPENER, ControlKind.OTHER)
_OTHER_FRAMES_S = 1.0
_TRAILS_S = 0.05


class PressBracket(Bracket):
    SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 0.05, 0.4

    def __init__(
        self,
        reader: Reader,
        traffic: Traffic,
        context: WorldAddress,
        onset: Onset,
        past: LastSend,
        behind: Callable[[Sent], Bracket | None],
    ) -> None:
        super().__init__(reader, traffic, context.tab)
        self.onset, self.began = replace(onset, closing=None, reading=None), onset.began
        self.frames: list[Sent] = []
        self.beacons: list[str] = []
        self.is_followed = self.is_recorded = False
        self.cut_at = math.inf
        """When the next one began."""
        self.legacy = self._past = past
        """The past as the next one will have it."""
        self._context, self._behind = context, behind
        self._frame = self.tab if onset.is_top else ""
        self._knows_frames = False
        if onset.reading:
            self.before = TabReading(self.tab, (replace(onset.reading, id=self._frame),), whole=False)
        self._set_clock(onset.reading.time if onset.reading else onset.began)

    @property
    def submits(self) -> bool:
        return any(each.submits for each in self.inputs)

    def see(self, frame: Frame | None) -> None:
        """Take a reading that one frame made of itself, if it is of this step's document."""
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

    async def look(self) -> TabReading | None:
        if not self._knows_frames and not self.is_cut:
            self._knows_frames = True
            with trio.move_on_after(_OTHER_FRAMES_S), suppress(CdpError, ValueError):
                await self._read_other_frames()
        page = None if self.is_cut else await self._reader.read(self.tab)
        if page and not self.is_cut:  # Else the reading is of what was done next.
            self.after = page
        return page

    def press(self) -> Press:
        requests = self._traffic.around(self.tab, self.began - 0.005, self.cut_at + _TRAILS_S)
        since = (each.number for each in requests if each.began >= self.began - 0.005)
        scene = self._scene([self.tab], requests, min(since, default=self._traffic.count))
        scene = replace(
            scene,
            after=self.comparable(self.after),
            acted=max((each.ended for each in self.inputs), default=self.began),
            inputs=tuple(replace(each, frame=each.frame or self._frame) for each in self.inputs),
            open_writes=tuple(sent for sent in scene.open_writes if self._behind(sent) is self),
        )
        return Press(
            onset=self.onset,
            scene=scene,
            frames=tuple(self.frames),
            beacons=frozenset(self.beacons),
            is_cut=self.is_cut,
            past=self._past,
        )

    def comparable(self, page: TabReading | None) -> TabReading | None:
        """A frame that was there and not read beforehand would seem to be all new."""
        if page is None or self.before is None or self.before.whole:
            return page
        known = {frame.document: frame.id for frame in self.before.frames}
        same = tuple(replace(each, id=known[each.document]) for each in page.frames if each.document in known)
        return replace(page, frames=same) if same else page

    async def _look_again(self, *, is_last: bool) -> None:
        if self.onset.control not in NEVER_WRITES or self.submits:
            await self.look()

    def _due(self, looked: float) -> float:
        return judge_press(self.press()).due if self.is_followed else 0

    async def _read_other_frames(self) -> None:
        """They are read a little late, but before any server can have answered."""
        if self.before is None:
            return
        worlds = await self._reader.worlds(self.tab)
        own = next((each for each in worlds if (self.tab, each.session, each.context) == self._context), None)
        if own is None:
            return
        self._frame, frames = own.frame, []
        for each in worlds:
            if self.is_cut and each is not own:
                return
            frames.append(
                replace(self.before.top, id=own.frame) if each is own else await read_frame(each, (), True)
            )
        self.before = TabReading(self.tab, tuple(frames))
