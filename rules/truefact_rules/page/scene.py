"""Everything that is known about a step. What the agent says of it is not among that."""

from msgspec import Struct

from truefact_rules.network.outputs import Sent, Write
from truefact_rules.page.causes import Request, Timeline
from truefact_rules.page.expect import Check
from truefact_rules.page.reading import Action, Dialog, Input, Page


class Scene(Struct, frozen=True, kw_only=True):
    """A page of None could not be read. Times are the browser's."""

    before: Page | None
    after: Page | None
    began: float = 0.0
    acted: float = 0.0
    now: float = 0.0
    kind: str = "write"
    action: Action = Action()
    url: str = ""
    """Where a `nav` was to go."""
    inputs: tuple[Input, ...] = ()
    earlier_inputs: tuple[float, ...] = ()
    dialogs: tuple[Dialog, ...] = ()
    popups: tuple[Page, ...] = ()
    tabs_opened: int = 0
    tabs_closed: int = 0
    is_closed: bool = False
    """The step's own tab is gone."""
    requests: tuple[Request, ...] = ()
    """Those from before the step too."""
    first_request: int = 0
    claimed: frozenset[int] = frozenset()
    """The requests that were earlier steps' own."""
    writes: tuple[Write, ...] = ()
    open_writes: tuple[Sent, ...] = ()
    """In flight, or waiting for a retry."""
    out_of_scope: tuple[Sent, ...] = ()
    excluded: tuple[Sent, ...] = ()
    checks: tuple[Check, ...] = ()
    reacted: bool = False
    """An earlier look saw the page answer an input at once, though that may have passed."""
    familiar: bool = False
    """The same control has been waited on before, and nothing came late."""

    @property
    def timeline(self) -> Timeline:
        return Timeline(
            began=self.began,
            acted=self.acted,
            since=self.before.top.since if self.before else self.began,
            inputs=self.inputs,
            earlier_inputs=self.earlier_inputs,
        )

    @property
    def last_input(self) -> float:
        return max((each.ended for each in self.inputs), default=self.acted)

    @property
    def has_new_document(self) -> bool:
        return bool(self.before and self.after and self.before.top.document != self.after.top.document)
