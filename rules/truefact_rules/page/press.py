"""What the sensor knows of one thing that a user or an agent did."""

import math
from enum import StrEnum

from msgspec import Struct

from truefact_rules.base.verdict import Judgement
from truefact_rules.network.outputs import Sent
from truefact_rules.page.reading import Frame, Input
from truefact_rules.page.scene import Scene

_JUST_SENT_S = 20.0


class Control(StrEnum):
    """What was used."""

    SUBMIT = "submit"
    BUTTON = "button"
    ENTER = "enter"
    """Or the shortcut that saves."""
    TOGGLE = "toggle"
    """A checkbox or a switch."""
    LINK = "link"
    OPENER = "opener"
    """It says that it opens a menu or a section."""
    FIELD = "field"
    """A text field, clicked or typed in."""
    OTHER = "other"


class Moment(Struct, frozen=True, kw_only=True, rename="camel"):
    """The start of a press or of a run of typing, reported before the page's handlers ran."""

    began: float
    control: Control
    form: str = ""
    """The same for each attempt at one form, or on one control that has none."""
    searches: bool = False
    is_top: bool = True
    closing: Frame | None = None
    """The frame as the previous moment left it."""
    reading: Frame | None = None
    """None for a frame that is too large to read just now."""


class Past(Struct, frozen=True):
    """The last press in a tab that sent a write."""

    form: str = ""
    sent_at: float = -math.inf
    is_unanswered: bool = False
    """It sent a frame, and the page had shown no answer when the next thing was done."""


class Press(Struct, frozen=True, kw_only=True):
    moment: Moment
    scene: Scene
    frames: tuple[Sent, ...] = ()
    """What went out since, on sockets whose messages no dialect judges."""
    beacons: frozenset[str] = frozenset()
    """The URLs that telemetry went to since."""
    is_cut: bool = False
    """Something else has been done in its tab, so the page has no more to say of it."""
    past: Past = Past()

    @property
    def follows_a_write(self) -> bool:
        return self.moment.began - self.past.sent_at < _JUST_SENT_S

    @property
    def is_repeat(self) -> bool:
        return self.follows_a_write and self.past.form == self.moment.form

    @property
    def pressed(self) -> Input | None:
        """The click, Enter or submit itself. A pointer that only went down has pressed nothing."""
        inputs = self.scene.inputs
        return next((each for each in inputs if each.type in ("click", "submit") or each.key), None)


class Ruling(Struct, frozen=True):
    """`judgement` is None for a press that gets no record. It stands once `due` has passed."""

    judgement: Judgement | None
    due: float = 0.0
    frame: Sent | None = None
    """The frame that makes it a write."""
    only_to_correct: bool = False
    """It is no write, and is recorded only if it corrects a refusal of the same form."""
