"""Everything that is known about a step. What the agent says of it is not among that."""

import re
from collections.abc import Collection, Sequence

from msgspec import Struct

from truefact_rules.base.evidence import Seen
from truefact_rules.steps.expect import ExpectationCheck
from truefact_rules.steps.reading import Dialog, Input, PlannedAction, TabReading
from truefact_rules.traffic.events import READ_METHODS
from truefact_rules.traffic.outputs import Excluded, OutOfScope, Sent, Write

PROMPT_S = 0.15
CLOCK_GRAIN_S = 0.002
_DIGITS = re.compile(r"\d+")


class SeenRequest(Struct, eq=False):
    """A request, or with method `WS` a frame sent on a socket. `ended` is when its answer came."""

    method: str
    url: str
    shape: int
    began: float
    tab: str = ""
    navigates: str = ""
    """The frame that it loads a document into."""
    ended: float | None = None
    status: int = 0
    error: str = ""
    is_claimed: bool = False
    """It was an earlier step's own."""

    @property
    def loads_its_tab(self) -> bool:
        return self.navigates == self.tab != ""

    @property
    def is_read(self) -> bool:
        return self.method in READ_METHODS

    @property
    def failed(self) -> bool:
        return self.status >= 400 or self.error not in ("", "ERR_ABORTED")


class ObservedStep(Struct, frozen=True, kw_only=True):
    """A page of None could not be read. Times are the browser's."""

    before: TabReading | None
    after: TabReading | None
    began: float = 0.0
    acted: float = 0.0
    """When whoever acted said that they had finished."""
    now: float = 0.0
    kind: str = "write"
    action: PlannedAction = PlannedAction()
    url: str = ""
    """Where a `nav` was to go."""
    inputs: tuple[Input, ...] = ()
    earlier_inputs: tuple[float, ...] = ()
    dialogs: tuple[Dialog, ...] = ()
    popups: tuple[TabReading, ...] = ()
    tabs_opened: int = 0
    tabs_closed: int = 0
    is_closed: bool = False
    """The step's own tab is gone."""
    requests: tuple[SeenRequest, ...] = ()
    """Those from before the step too."""
    writes: tuple[Write, ...] = ()
    open_writes: tuple[Sent, ...] = ()
    """In flight, or waiting for a retry."""
    unjudged: tuple[Excluded | OutOfScope, ...] = ()
    checks: tuple[ExpectationCheck, ...] = ()
    reacted: bool = False
    """An earlier look saw the page answer an input at once, though that may have passed."""
    familiar: bool = False
    """The same control has been waited on before, and nothing came late."""
    switched_off: Collection[Seen] = ()

    @property
    def last_input(self) -> float:
        return max((each.ended for each in self.inputs), default=self.acted)

    @property
    def has_new_document(self) -> bool:
        return bool(self.before and self.after and self.before.top.document != self.after.top.document)

    @property
    def since(self) -> float:
        """When observation of the document began."""
        return self.before.top.since if self.before else self.began

    @property
    def submits(self) -> bool:
        return any(each.submits for each in self.inputs)

    def is_direct(self, time: float) -> bool:
        return any(each.began - CLOCK_GRAIN_S <= time <= each.ended + CLOCK_GRAIN_S for each in self.inputs)

    def is_prompt(self, time: float) -> bool:
        if not self.inputs:
            return self.began <= time <= self.acted + CLOCK_GRAIN_S
        return any(each.began <= time <= each.ended + PROMPT_S for each in self.inputs)

    def is_too_early(self, time: float) -> bool:
        return bool(self.inputs) and time < min(each.began for each in self.inputs) - CLOCK_GRAIN_S


def control_of(page: TabReading | None, inputs: Sequence[Input]) -> str:
    """What a step used, and on which page."""
    used = [each for each in inputs if each.type == "click"] or inputs
    return f"{page.url.partition('?')[0] if page else ''} {_DIGITS.sub('0', used[-1].label if used else '')}"
