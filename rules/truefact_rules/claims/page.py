"""A page as the claim rules see it."""

from collections.abc import Iterable
from enum import Enum, auto
from itertools import islice

from msgspec import Struct

from truefact_rules.steps.reading import Field
from truefact_rules.steps.walls import asks_to_sign_in

_MAX_FIELDS = 500


class ScriptNeed(Enum):
    """How much a page's text depends on script that has not run."""

    NOT_AT_ALL = auto()
    MAY_ADD = auto()
    NEEDED = auto()


class Cell(Struct, frozen=True, gc=False):
    header: str
    text: str


class Passage(Struct, frozen=True, gc=False):
    """One sentence, list item or cell, with whatever a reader would take it together with.

    A label and its value are a row of two cells without headers.
    """

    text: str
    snippets: tuple[str, ...]  # Verbatim, the passage itself first.
    context: tuple[str, ...] = ()  # Headings, captions and introductions, the nearest first.
    previous: str = ""
    row: tuple[Cell, ...] = ()
    column: int = 0
    folded: bool = False  # Inside a closed <details>.


class Anchor(Struct, frozen=True, gc=False):
    text: str
    url: str


class FormControl(Struct, frozen=True, gc=False):
    role: str  # button, select, textarea, or an input's type.
    label: str
    name: str = ""
    autocomplete: str = ""
    form: int | None = None
    disabled: bool = False


class TextRun(Struct, frozen=True, gc=False):
    """A run of visible text."""

    text: str
    level: int = 0  # Of a heading.
    chrome: bool = False  # In navigation, a sidebar or a footer.
    folded: bool = False
    mark: str = ""  # What an icon in it stands for.


class Outline(Struct, frozen=True):
    url: str
    title: str
    language: str
    items: tuple[TextRun | Anchor | FormControl, ...]  # In document order.
    passages: tuple[Passage, ...]
    hidden: tuple[str, ...]  # Text that no reader sees. Never evidence.
    embeds: tuple[str, ...]  # The address, title and class of each visible frame and widget.
    script: ScriptNeed

    @property
    def lines(self) -> list[TextRun]:
        return [item for item in self.items if isinstance(item, TextRun)]

    @property
    def links(self) -> list[Anchor]:
        return [item for item in self.items if isinstance(item, Anchor)]

    @property
    def controls(self) -> list[FormControl]:
        return [item for item in self.items if isinstance(item, FormControl)]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


def hold_sign_in(controls: Iterable[FormControl]) -> bool:
    return asks_to_sign_in(
        Field(each.name, each.role, autocomplete=each.autocomplete, form=each.form or 0)
        for each in islice(controls, _MAX_FIELDS)
    )
