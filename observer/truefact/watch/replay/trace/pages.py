"""What each tab showed, at the moments at which Playwright looked: before, at and after each action."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from truefact.watch.replay.trace.actions import Action
from truefact.watch.replay.trace.dom import CHECKED, TARGET, VALUE, Element, FrameHistory
from truefact.watch.replay.trace.drawing import Drawing
from truefact.watch.replay.trace.format import FrameSnapshot
from truefact_rules.traffic.events import PressFound, Source
from truefact_rules.web.notices import Look

_FIELDS = ("INPUT", "TEXTAREA", "SELECT")


@dataclass(slots=True, eq=False)
class Sight:
    """One tab's frames, each with its place in that frame's history. The top one comes first."""

    tab: str
    time: float
    action: Action | None
    """The one that was just about to be made."""
    frames: list[tuple[str, int]] = field(default_factory=list)


class Pages:
    def __init__(self, sheet_at: Callable[[str], str]) -> None:
        self.unread: dict[str, None] = {}
        """Why some snapshots could not be read."""
        self.loads: defaultdict[str, list[float]] = defaultdict(list)
        """When each frame got a new document."""
        self._sights: dict[tuple[str, str, str], Sight] = {}
        self._histories: defaultdict[str, FrameHistory] = defaultdict(FrameHistory)
        self._drawing = Drawing(sheet_at)

    @property
    def sights(self) -> list[Sight]:
        return sorted(self._sights.values(), key=lambda sight: sight.time)

    def add(self, snapshot: FrameSnapshot, tab: str, time: float, action: Action | None) -> None:
        history = self._histories[snapshot.frame_id]
        key = tab, snapshot.call_id, snapshot.moment
        sight = self._sights.setdefault(key, Sight(tab, time, action))
        place = 0 if snapshot.is_main_frame else len(sight.frames)
        sight.frames.insert(place, (snapshot.frame_id, len(history.snapshots)))
        history.snapshots.append(snapshot)

    def look(self, sight: Sight, ignored: Sequence[str]) -> Look | None:
        try:
            frames = [
                (
                    f"{sight.tab}/{frame}",
                    self._histories[frame].snapshots[index].frame_url,
                    bisect_right(self.loads[frame], sight.time),
                    self._histories[frame].tree(index),
                )
                for frame, index in sight.frames
            ]
            return self._drawing.look(frames, ignored)
        except (ValueError, RecursionError) as error:
            self.unread[str(error)[:100]] = None
            return None

    def source(self, sight: Sight) -> Source:
        frame, index = sight.frames[0]
        url = self._histories[frame].snapshots[index].frame_url
        return Source(
            tab=sight.tab, frame=f"{sight.tab}/{frame}", target=sight.tab, page_url=url, frame_url=url
        )

    def press(self, sight: Sight, began: float) -> PressFound:
        """What the click that was about to be made was on."""
        frame, index = sight.frames[0]
        try:
            elements = list(self._histories[frame].tree(index).descendants())
        except (ValueError, RecursionError):
            elements = []
        target = next((each for each in reversed(elements) if _is_target(each, sight)), None)
        button = next((each for each in target.lineage() if _is_button(each)), None) if target else None
        if button is None or not any(each.tag in _FIELDS for each in elements):
            return PressFound(sight.tab, began)
        form, given = _form_sent_by(button), button.attributes
        is_checked = form and "novalidate" not in form.attributes and "formnovalidate" not in given
        return PressFound(
            sight.tab,
            began,
            is_button=button.tag != "INPUT" and "aria-expanded" not in given,
            submits=form is not None,
            is_invalid=bool(form and is_checked and any(map(_is_invalid, form.descendants()))),
        )


def _is_target(element: Element, sight: Sight) -> bool:
    """Earlier releases leave the mark on, with the call's id in it."""
    return sight.action is not None and element.attributes.get(TARGET) in ("", sight.action.id)


def _is_button(element: Element) -> bool:
    given = element.attributes
    return (
        element.tag == "BUTTON" or given.get("role") == "button" or given.get("type") in ("button", "submit")
    )


def _form_sent_by(button: Element) -> Element | None:
    """Unless it only searches, or closes a dialog."""
    given = button.attributes
    if given.get("type", "submit" * (button.tag == "BUTTON")) != "submit" or "aria-haspopup" in given:
        return None
    form = next((each for each in button.lineage() if each.tag == "FORM"), None)
    if form is None or form.attributes.get("method") == "dialog":
        return None
    around = (*form.lineage(), *form.descendants())
    marks = ((each.tag.lower(), each.attributes.get("role"), each.attributes.get("type")) for each in around)
    return None if any("search" in each for each in marks) else form


def _is_invalid(element: Element) -> bool:
    """The commonest of the constraints that the browser checks."""
    given = element.attributes
    if element.tag not in ("INPUT", "TEXTAREA") or given.keys() & {"disabled", "readonly"}:
        return False
    kind, value = given.get("type"), given.get(VALUE)
    if kind == "checkbox":
        return "required" in given and given.get(CHECKED) == "false"
    if kind in ("radio", "hidden", "file") or value is None:
        return False
    return "@" not in value if value and kind == "email" else "required" in given and not value
