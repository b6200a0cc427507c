"""The lines of a trace that bear on a verdict. Times are milliseconds of the driver's own clock."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

from msgspec import Raw, Struct, field

from truefact.watch.replay.file import CaptureFile

_NULL = Raw(b"null")


class Line(Struct, frozen=True, rename="camel"):
    """Of any `type`: context-options, before, input, log, after, frame-snapshot or resource-snapshot."""

    type: str
    title: str | None = None
    browser_name: str = ""
    wall_time: float = 0.0
    monotonic_time: float = 0.0
    call_id: str = ""
    start_time: float = 0.0
    end_time: float = 0.0
    time: float = 0.0
    method: str = ""
    page_id: str | None = None
    params: Raw = _NULL
    message: Raw = _NULL
    snapshot: Raw = _NULL
    error: Raw = _NULL

    @property
    def has_failed(self) -> bool:
        return self.error != _NULL


class CallParams(Struct, frozen=True):
    """Never the text that was typed."""

    selector: Any = None
    url: Any = None
    key: Any = None
    type: Any = None
    expression: Any = None


class FrameSnapshot(Struct, frozen=True, rename="camel"):
    page_id: str
    frame_id: str
    timestamp: float
    html: Raw
    frame_url: str = ""
    call_id: str = ""
    phase: str = ""
    snapshot_name: str = ""
    is_main_frame: bool = False

    @property
    def moment(self) -> str:
        """before, action or after. Earlier releases put it in a name, and called the action "input"."""
        return self.phase or self.snapshot_name.partition("@")[0].replace("input", "action")


class Resource(Struct, frozen=True):
    """What a trace adds to a HAR's entry."""

    time: float = field(default=0.0, name="_monotonicTime")
    api_request: bool | None = field(default=None, name="_apiRequest")
    api_context: str | None = field(default=None, name="_apiRequestRef")


class Stacks(Struct, frozen=True):
    """For each call's id, its frames: a place in `files`, a line, and more."""

    files: list[str] = []
    stacks: list[tuple[int | str, list[list[Any]]]] = []


def lines_of(file: CaptureFile, name: str) -> Iterator[tuple[str, Line]]:
    """Each with its place."""
    for number, text in enumerate(BytesIO(file.part(name) or b""), 1):
        if not text.isspace():
            yield (place := f"{name}, line {number}"), file.parse(Line, text, place)
