"""The bracket of a step that nobody announces: a press or a run of typing, and all until the next."""

import math
from collections.abc import Callable

from msgspec.structs import replace

from truefact.steps.engine.bracket import Bracket
from truefact.steps.page.reader import Reader
from truefact.steps.page.traffic import Traffic
from truefact_rules.steps.presses import ControlKind, LastSend, Press, PressStart, judge_press
from truefact_rules.steps.reading import Frame, TabReading
from truefact_rules.traffic.outputs import Sent

NEVER_WRITES = (ControlKind.FIELD, ControlKind.OPENER, ControlKind.OTHER)
_TRAILS_S = 0.05


class PressBracket(Bracket):
    SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 0.05, 0.4

    def __init__(
        self,
        reader: Reader,
        traffic: Traffic,
        tab: str,
        start: PressStart,
        past: LastSend,
        behind: Callable[[Sent], Bracket | None],
    ) -> None:
        super().__init__(reader, traffic, tab)
        self.start, self.began = replace(start, closing=None, reading=None), start.began
        self.frames: list[Sent] = []
        self.is_followed = self.is_recorded = False
        self.cut_at = math.inf
        """When the next one began."""
        self.last_send = self._past = past
        """For the next press in its tab."""
        self._behind = behind
        self._frame = self.tab if start.is_top else ""
        if start.reading:
            self.before = TabReading(self.tab, (replace(start.reading, id=self._frame),), whole=False)
        self._set_clock(start.reading.time if start.reading else start.began)

    @property
    def submits(self) -> bool:
        return any(each.submits for each in self.inputs)

    def see(self, frame: Frame | None) -> None:
        """Take a reading that a frame made of itself, if it is of this step's document and the latest."""
        if frame is None or self.before is None or self.is_cut or frame.document != self.before.top.document:
            return
        if self.after is None or self.after.top.time <= frame.time:
            self.after = replace(self.before, frames=(frame,))

    async def look(self) -> TabReading | None:
        page = None if self.is_cut else await self._reader.read(self.tab)
        if page and not self.is_cut:  # Else the reading is of what was done next.
            self.after = page
        return page

    def press(self) -> Press:
        requests = self._traffic.around(self.tab, self.began - 0.005, self.cut_at + _TRAILS_S)
        since = (each.number for each in requests if each.began >= self.began - 0.005)
        observed = self._observed([self.tab], requests, min(since, default=self._traffic.count))
        observed = replace(
            observed,
            after=self.comparable(self.after),
            acted=max((each.ended for each in self.inputs), default=self.began),
            inputs=tuple(replace(each, frame=self._frame) for each in self.inputs),
            open_writes=tuple(sent for sent in observed.open_writes if self._behind(sent) is self),
        )
        return Press(
            start=self.start,
            step=observed,
            frames=tuple(self.frames),
            is_cut=self.is_cut,
            past=self._past,
        )

    def comparable(self, page: TabReading | None) -> TabReading | None:
        """Only the pressed frame was read beforehand, so any other would seem to be all new."""
        if page is None or self.before is None:
            return page
        same = [each for each in page.frames if each.document == self.before.top.document]
        if same:
            return replace(page, frames=(replace(same[0], id=self._frame),))
        return page if self.start.is_top else None

    async def _look_again(self, *, is_last: bool) -> None:
        if self.start.control not in NEVER_WRITES or self.submits:
            await self.look()

    def _due(self, looked: float) -> float:
        return judge_press(self.press()).due if self.is_followed else 0
