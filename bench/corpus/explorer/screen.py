"""What the tab offers now: its links, buttons and forms."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import msgspec
from msgspec import Struct
from playwright.sync_api import ElementHandle, Error, Frame, Page

from bench.corpus.explorer import words
from bench.corpus.explorer.tokens import TOKEN

_SCRIPT = Path(__file__).with_name("screen.js").read_text(encoding="utf-8")
_AS_JSON = """found => JSON.stringify(found.description, (_, value) => value?.toWellFormed?.() ?? value)"""
_ID = re.compile(rf"[0-9a-f-]{{16,}}|(?:{TOKEN.pattern})+|\d+", re.I)
_CHOICES = {"checkbox", "radio", "select-one", "select-multiple"}


class Link(Struct, frozen=True):
    label: str
    hints: str
    href: str

    def says(self, pattern: re.Pattern[str]) -> bool:
        address = urlsplit(self.href)
        return bool(
            pattern.search(f"{self.label} {self.hints} {address.path} {address.query} {address.fragment}")
        )


class Control(Link, frozen=True):
    index: int
    enabled: bool
    submits: bool
    action: str
    fields: tuple[int, ...]
    sorts: bool
    unfolds: bool
    in_row: bool
    """In the row of the record that was looked for."""
    in_popup: bool

    @property
    def name(self) -> str:
        return without_ids(self.label or self.hints.strip())


class Field(Struct, frozen=True):
    index: int
    type: str
    name: str
    hints: str
    value: str
    required: bool
    longest: int
    options: tuple[str, ...]
    searches: bool

    @property
    def is_choice(self) -> bool:
        return self.type in _CHOICES


class Form(Struct, frozen=True):
    """Fields and the button that saves them, with or without a <form> tag."""

    button: Control
    fields: tuple[Field, ...]

    @property
    def key(self) -> str:
        """The same wherever this form appears, and for whichever record."""
        names = dict.fromkeys(without_ids(field.name) for field in self.fields if not field.is_choice)
        return f"{shape(self.button.action)} [{self.button.name}] {' '.join(names)}"


class _Description(Struct):
    links: list[Link]
    controls: list[Control]
    fields: list[Field]
    rows: list[int]
    headings: str


class Screen:
    """One frame. With a `token`, it also finds the row of the record that holds it."""

    def __init__(self, frame: Frame, token: str = "") -> None:
        self.frame = frame
        self._found = frame.evaluate_handle(_SCRIPT, {"token": token, "search": words.SEARCH.pattern})
        seen = msgspec.json.decode(self._found.evaluate(_AS_JSON), type=_Description)
        self.links, self.controls, self.fields = seen.links, seen.controls, seen.fields
        self.rows, self.headings = seen.rows, seen.headings

    def element(self, index: int) -> ElementHandle:
        return self._found.evaluate_handle("(found, index) => found.elements[index]", index).as_element()

    def still_has(self, index: int) -> bool:
        return self._found.evaluate("(found, index) => found.elements[index].isConnected", index)

    def values(self) -> list[str]:
        """What each element holds now, by its index."""
        return self._found.evaluate(
            "found => found.elements.map(one => String(one.value ?? one.textContent))"
        )

    def browser_refused(self) -> bool:
        with suppress(Error):  # The frame is gone if the form was sent.
            return bool(self.frame.evaluate("window.explorerRefusals"))
        return False

    def forms(self) -> list[Form]:
        """The likeliest button of each group of fields comes first."""
        fields = {field.index: field for field in self.fields}
        buttons = sorted((one for one in self.controls if one.fields and _rank(one)), key=_rank, reverse=True)
        forms = [Form(button, tuple(fields[index] for index in button.fields)) for button in buttons]
        return [
            form for form in forms if not any(words.OTHER_MACHINE.search(one.hints) for one in form.fields)
        ]


def screens(page: Page, token: str = "") -> list[Screen]:
    found = []
    for frame in page.frames[:4]:
        with suppress(Error):  # It is navigating or detached.
            if frame is page.main_frame or frame.frame_element().is_visible():
                found.append(Screen(frame, token))
    return found


def _rank(button: Control) -> int:
    """How likely it is to save its fields. 0 if it surely does not."""
    others = words.DELETE, words.CANCEL, words.NOT_SAVE
    if button.unfolds or any(pattern.search(button.label or button.hints) for pattern in others):
        return 0
    named = 2 if words.SAVE.search(button.label) else int(button.says(words.SAVE) or button.says(words.NEW))
    return named + 2 * button.submits


def without_ids(text: str) -> str:
    return _ID.sub("*", text)


def shape(url: str) -> str:
    """One name for the pages that differ only in which record they show."""
    parts = urlsplit(url)
    query = sorted(
        {f"{key}={value if value.isidentifier() else ''}" for key, value in parse_qsl(parts.query)}
    )
    route = f"#{parts.fragment}" if parts.fragment.startswith(("/", "!")) else ""
    return without_ids(parts.path + (f"?{'&'.join(query)}" if query else "") + route)
