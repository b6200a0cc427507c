"""What is read from a page. Times are seconds since the epoch, by the browser's clock."""

from collections.abc import Iterator

from msgspec import Struct


class Mutation(Struct, frozen=True, rename="camel"):
    """How the part of the document that holds a line has been changing."""

    at: float = 0.0
    direct: bool = False
    """Its latest change was made while an input event was being handled."""
    ever_direct: bool = False
    count: int = 0
    """Other changes since the step began."""
    idle_count: int = 0
    """Changes shortly before the step, with no input behind them."""
    has_stopped: bool = False
    """It has since been still for longer than a timer behind those would allow."""


class TreeLine(Struct, frozen=True):
    """One entry of the accessibility tree: a control with its name, or a run of text."""

    role: str
    text: str
    id: int = 0
    state: str = ""
    within: tuple[str, ...] = ()
    """The roles around it."""
    tone: str = ""
    """`error`, `warning`, `success` or `busy`, by class name; `red` or `green` by colour alone."""
    mutation: Mutation | None = None
    element: str = ""
    """For a line that changed, a selector such as `div.toast.error`."""
    ignored: bool = False
    """It is in an element that the user has said to ignore."""

    def __str__(self) -> str:
        return f"{self.role}: {self.text}".removesuffix(": ") + (f" [{self.state}]" if self.state else "")

    def has_role(self, *roles: str) -> bool:
        return self.role in roles or any(role in roles for role in self.within)


class Field(Struct, frozen=True):
    """A visible form control. A `secret` one's value is already stars."""

    key: str
    type: str = "text"
    value: str = ""
    id: int = 0
    label: str = ""
    names: tuple[str, ...] = ()
    shown: tuple[str, ...] = ()
    """The labels and values of a select's chosen options."""
    secret: bool = False
    invalid: bool = False
    """The page marks it so."""
    autocomplete: str = ""
    form: int = 0
    modal: bool = False
    focused: bool = False


class Located(Struct, frozen=True):
    """What a selector finds."""

    found: bool = False
    understood: bool = True
    visible: bool = False
    disabled: bool = False
    cover: str = ""
    """What lies over it."""
    field: Field | None = None


class Frame(Struct, frozen=True, rename="camel"):
    url: str
    time: float = 0.0
    document: str = ""
    """Differs for each document loaded."""
    since: float = 0.0
    """When observation of this document began."""
    status: int = 0
    loading: bool = False
    truncated: bool = False
    lines: tuple[TreeLine, ...] = ()
    fields: tuple[Field, ...] = ()
    gone: dict[int, Mutation] = {}
    """What has happened to the lines of the reading that began the step, by id."""
    passed: tuple[TreeLine, ...] = ()
    """Messages that came and went since the step began."""
    secrets: tuple[str, ...] = ()
    """What its `secret` fields last held, to be masked wherever it turns up."""
    embeds: tuple[str, ...] = ()
    """The addresses of visible frames, and the class names of visible captcha widgets."""
    storage: int = 0
    """The size of local and session storage."""
    targets: dict[str, Located] = {}
    id: str = ""


class TabReading(Struct, frozen=True):
    """One tab. Its top frame comes first."""

    tab: str
    frames: tuple[Frame, ...]
    whole: bool = True
    """Every frame answered."""

    @property
    def top(self) -> Frame:
        return self.frames[0]

    @property
    def url(self) -> str:
        return self.top.url

    def lines(self) -> Iterator[TreeLine]:
        return (line for frame in self.frames for line in frame.lines)

    def passed(self) -> Iterator[TreeLine]:
        return (line for frame in self.frames for line in frame.passed)

    def fields(self) -> Iterator[Field]:
        return (field for frame in self.frames for field in frame.fields)

    def target(self, selector: str) -> Located | None:
        """The best match in any frame. None if it was not looked for."""
        looked = [frame.targets[selector] for frame in self.frames if selector in frame.targets]
        return max(looked, key=lambda target: (target.visible, target.found), default=None)


class Input(Struct, frozen=True, rename="camel"):
    """One input event, with the stretch of time that its handlers ran for."""

    type: str
    began: float
    ended: float
    label: str = ""
    """The control that got it, as a line of the tree."""
    href: str = ""
    key: str = ""
    on_target: bool = False
    disabled: bool = False
    submits: bool = False
    opens: bool = False
    """The control says that it opens a dialog or menu."""
    forwards: bool = False
    """The control is a label, which passes the click on to its field."""
    mutated: bool = False
    """Its handlers changed the document outside the control."""
    covers: str = ""
    """The control under the overlay that got it."""
    message: str = ""
    """For `invalid`, the browser's words."""
    field: Field | None = None
    tab: str = ""
    document: str = ""

    @property
    def is_press(self) -> bool:
        """A click on something that is no field, or an Enter that submits."""
        if self.type == "keydown":
            return self.submits
        return self.type == "click" and self.field is None and not self.forwards


class Dialog(Struct, frozen=True):
    """`alert`, `confirm`, `prompt` or `beforeunload`. `accepted` is None while it is open."""

    type: str
    message: str
    accepted: bool | None = None


class PlannedAction(Struct, frozen=True):
    """What was to be done, never what came of it."""

    selector: str = ""
    method: str = ""
    arguments: tuple[str, ...] = ()
