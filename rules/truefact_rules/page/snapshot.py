"""The short texts that a page shows, each with the marks of a message, from Chrome's DOM snapshot."""

import colorsys
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from truefact_rules.base.sensitive import is_sensitive_field
from truefact_rules.web.notices import Element, Look, Notice, is_selected, selector_of
from truefact_rules.web.signin import is_sign_in_form
from truefact_rules.web.tones import (
    CARRIERS,
    MESSAGE_BOXES,
    TONE_ATTRIBUTES,
    Tone,
    named_tone,
    names_a_message,
    names_of,
)

STYLES = ("visibility", "opacity", "position", "overflow-y", "display", "color", "background-color", "fill")
_VISIBILITY, _OPACITY, _POSITION, _OVERFLOW, _DISPLAY, _COLOUR, _BACKGROUND, _FILL = range(len(STYLES))

_LONGEST_MESSAGE = 400
_LONGEST_STACK = 1200
_LEVELS = 7
_ICON_NODES = 30
_MAX_NOTICES = 1000
_LIVE_ROLES = frozenset(("alert", "alertdialog", "status"))
_LISTED = frozenset("LI TR ARTICLE PRE CODE listitem row article log treeitem".split())
_CONTROLS = frozenset(
    "BUTTON SELECT TEXTAREA NAV button tab menuitem option tooltip textbox navigation progressbar".split()
)
_UNTYPED = frozenset("hidden submit button reset image checkbox radio".split())
_ERROR_SIGNS = ("❌", "✖", "✗", "✘", "⛔", "🚫")
_LIGATURE = re.compile(r"[a-z_]{3,30}").fullmatch
_NUMBER = re.compile(r"-?\d*\.?\d+")
_HIDDEN, _CONTROL, _CONTENT, _LIVE, _FLOATS = 1, 2, 4, 8, 16


class _Rare(Struct):
    index: list[int] = []
    value: list[int] = []


class _Nodes(Struct, rename="camel"):
    parent_index: list[int]
    node_name: list[int]
    backend_node_id: list[int]
    attributes: list[list[int]]
    input_value: _Rare
    text_value: _Rare


class _Layout(Struct, rename="camel"):
    node_index: list[int]
    styles: list[list[int]]
    bounds: list[list[float]]
    text: list[int]


class _Document(Struct, rename={"url": "documentURL", "frame": "frameId", "scrolled": "scrollOffsetY"}):
    url: int
    frame: int
    nodes: _Nodes
    layout: _Layout
    scrolled: float = 0.0


class Snapshot(Struct):
    """The answer to `DOMSnapshot.captureSnapshot` with `STYLES`. Every text is an index into `strings`."""

    documents: list[_Document]
    strings: list[str]


def read_snapshot(snapshot: Snapshot, ignored: Sequence[str] = ()) -> Look:
    """`ignored` are selectors of the elements whose text the user has said is no message."""
    strings = [*snapshot.strings, ""]  # The empty string has the index -1.
    frames = [_Frame(each, strings) for each in snapshot.documents if each.layout.node_index]
    if not frames:
        return Look()
    notices = [notice for frame in frames for notice in frame.notices(ignored)]
    if len(notices) > _MAX_NOTICES:
        notices = [each for each in notices if each.is_message or each.tone][-_MAX_NOTICES:]
    fields = [field for frame in frames for field in frame.fields]
    passwords = [field for field in fields if field.is_password]
    signs_in = is_sign_in_form(passwords=len(passwords), others=len(fields) - 1) and not passwords[0].value
    return Look(
        url=strings[snapshot.documents[0].url],
        notices=tuple(notices),
        lines=frozenset(text for frame in frames for text in frame.runs.values()),
        typed=frozenset(field.value for field in fields if field.value and not field.is_password),
        values=tuple((field.name, field.value) for field in fields if field.value and not field.is_sensitive),
        fields=frozenset(field.id for field in fields),
        invalid=frozenset(field.id for field in fields if field.is_invalid),
        sign_in=frozenset(field.name for field in fields) if signs_in else frozenset(),
        sensitive=tuple((field.name, field.value) for field in fields if field.is_sensitive),
    )


class _Field(Struct, frozen=True):
    node: int
    name: str
    value: str
    is_password: bool
    id: int
    is_invalid: bool
    is_sensitive: bool


class _Frame:
    """Nodes come in document order, through shadow roots, so a parent always precedes its children."""

    def __init__(self, document: _Document, strings: list[str]) -> None:
        self._document, self._strings = document, strings
        self._nodes, self._layout = document.nodes, document.layout
        self._parents = document.nodes.parent_index
        self._boxes = {node: box for box, node in enumerate(document.layout.node_index)}
        self._lengths = [0] * len(self._parents)
        self._ends = list(range(1, len(self._parents) + 1))
        self._marks: dict[int, tuple[Tone | None, bool]] = {}
        self._measure()
        self.fields = list(self._fields())
        self._field_nodes = sorted(field.node for field in self.fields)
        self._flags, blocks = self._inherit()
        self.runs = self._runs(blocks)

    def notices(self, ignored: Sequence[str]) -> Iterator[Notice]:
        grouped: dict[int, list[tuple[int, Tone | None, bool]]] = {}
        for block, text in self.runs.items():
            flags = self._flags[block]
            if not flags & (_CONTROL | _CONTENT) and len(text) <= _LONGEST_MESSAGE and _has_letters(text):
                holder, tone, is_named = self._holder(block)
                grouped.setdefault(holder, []).append((block, tone, is_named))
        for holder, members in grouped.items():
            block, flags = members[0][0], self._flags[members[0][0]]
            signed = Tone.ERROR if self.runs[block].startswith(_ERROR_SIGNS) else None
            tone = next((tone for _, tone, _ in members if tone), signed)
            is_label = self._element(block)[0] in ("label", "legend") and not self._marked(block)[0]
            if is_label or (flags & _FLOATS and self._is_off_stage(block)):
                continue
            if not (ignored and is_selected(map(self._element, self._lineage(block)), ignored)):
                yield Notice(
                    parts=tuple(self.runs[each] for each, _, _ in members),
                    tone=tone,
                    is_boxed=any(is_named or self._flags[each] & _LIVE for each, _, is_named in members),
                    floats=bool(flags & _FLOATS),
                    element=selector_of(self._element(holder)),
                    node=self._nodes.backend_node_id[block],
                    frame=self._strings[self._document.frame],
                )

    def _measure(self) -> None:
        """How much text each node holds, and where its descendants end."""
        lengths, ends, parents, strings = self._lengths, self._ends, self._parents, self._strings
        for box, (node, text) in enumerate(zip(self._layout.node_index, self._layout.text, strict=True)):
            if text >= 0 and _LIGATURE(strings[text]) and self._is_glyph(parents[node]):
                self._layout.text[box] = -1
            elif text >= 0 and _has_letters(strings[text]):
                lengths[node] += len(strings[text].strip())
        for node in range(len(parents) - 1, 0, -1):
            parent = parents[node]
            lengths[parent] += lengths[node]
            if ends[node] > ends[parent]:
                ends[parent] = ends[node]

    def _is_glyph(self, node: int) -> bool:
        """An icon font draws a word, such as "error", as a picture."""
        given = self._attributes(node)
        return given.get("aria-hidden") == "true" or "material-" in given.get("class", "")

    def _fields(self) -> Iterator[_Field]:
        labels = self._labels() if self._nodes.input_value.index else {}
        for values in self._nodes.input_value, self._nodes.text_value:
            for node, value in zip(values.index, values.value, strict=True):
                if self._style(node, _VISIBILITY) == "visible":
                    given = self._attributes(node)
                    if (kind := given.get("type", "").lower()) not in _UNTYPED:
                        name = given.get("name") or given.get("id") or kind
                        is_invalid = (
                            given.get("aria-invalid") == "true" or self._marked(node)[0] is Tone.ERROR
                        )
                        identity = self._nodes.backend_node_id[node]
                        names = [given.get(each, "") for each in ("name", "id", "aria-label", "placeholder")]
                        names.append(labels.get(given.get("id", "")) or labels.get(node, ""))
                        is_sensitive = is_sensitive_field(kind, given.get("autocomplete", ""), names)
                        text = self._strings[value]
                        yield _Field(node, name, text, kind == "password", identity, is_invalid, is_sensitive)

    def _labels(self) -> dict[str | int, str]:
        """Each label's text, by the id that it is for, or else by each node within it."""
        labels: dict[str | int, str] = {}
        tags = {at for at, text in enumerate(self._strings) if text == "LABEL"}
        for node in (node for node, name in enumerate(self._nodes.node_name) if name in tags):
            within = range(node, min(self._ends[node], node + _ICON_NODES))
            texts = (self._layout.text[self._boxes[each]] for each in within if each in self._boxes)
            text, target = " ".join(self._strings[each] for each in texts), self._attributes(node).get("for")
            labels.update({target: text} if target else dict.fromkeys(within, text))
        return labels

    def _inherit(self) -> tuple[list[int], list[int]]:
        """What each node is within, and the block whose line its text is part of."""
        strings, lengths, layout, names = self._strings, self._lengths, self._layout, self._nodes.node_name
        telling = {at for at, text in enumerate(strings) if text in ("role", "aria-live", "contenteditable")}
        flags, blocks = [0] * len(lengths), [0] * len(lengths)
        for node, parent in enumerate(self._parents):
            if parent < 0:
                continue
            own, blocks[node], tag = flags[parent], blocks[parent], strings[names[node]]
            if not lengths[node] or tag == "#text":
                flags[node] = own
                continue
            given = {} if telling.isdisjoint(self._nodes.attributes[node]) else self._attributes(node)
            role, is_small = given.get("role", ""), lengths[node] <= _LONGEST_STACK
            if (box := self._boxes.get(node)) is not None and (style := layout.styles[box]):
                is_clipped = layout.bounds[box][3] <= 1 and strings[style[_OVERFLOW]] != "visible"
                if strings[style[_OPACITY]] == "0" or (is_clipped and tag not in ("HTML", "BODY")):
                    own |= _HIDDEN
                if strings[style[_POSITION]] == "fixed" and is_small and not self._holds_a_field(node):
                    own = own & ~_CONTENT | _FLOATS
                if strings[style[_DISPLAY]] != "inline" or (given and not own & _CONTROL):
                    blocks[node] = node
            if tag == "LABEL" and self._holds_a_field(parent):
                blocks[node] = node
            if tag in _CONTROLS or role in _CONTROLS or given.get("contenteditable", "false") != "false":
                own, blocks[node] = own | _CONTROL, node
            elif (
                role != "log" and is_small and (role in _LIVE_ROLES or given.get("aria-live", "off") != "off")
            ):
                own = own & ~_CONTENT | _LIVE
            elif (tag in _LISTED or role in _LISTED) and not own & (_FLOATS | _LIVE):
                own |= _CONTENT
            elif not own & (_CONTENT | _CONTROL) and blocks[node] != node and self._stands_apart(node):
                blocks[node] = node
            flags[node] = own
        return flags, blocks

    def _stands_apart(self, inline: int) -> bool:
        """It has a tone by name, or is a whole line in a colour that has one."""
        is_whole = self._lengths[inline] == self._lengths[self._parents[inline]]
        return bool(self._marked(inline)[0] or (is_whole and self._painted(inline, with_text=True)))

    def _runs(self, blocks: list[int]) -> dict[int, str]:
        pieces: dict[int, list[str]] = {}
        layout, strings = self._layout, self._strings
        for node, text, style in zip(layout.node_index, layout.text, layout.styles, strict=True):
            if text >= 0 and not self._flags[node] & _HIDDEN and style and strings[style[0]] == "visible":
                pieces.setdefault(blocks[node], []).append(strings[text])
        return {block: run for block, each in pieces.items() if (run := " ".join("".join(each).split()))}

    def _holder(self, block: int) -> tuple[int, Tone | None, bool]:
        """The element that makes one message of its lines, its tone, and whether it is named as a message."""
        holder, tone, is_named, is_held = block, None, False, False
        is_raised = self._flags[block] & (_LIVE | _FLOATS)
        for level, node in enumerate(self._lineage(block)):
            is_page = self._strings[self._nodes.node_name[node]] in ("BODY", "FORM", "MAIN")
            if level >= _LEVELS or is_page or self._lengths[node] > _LONGEST_MESSAGE:
                break
            if level and self._holds_a_field(node):  # A field's wrapper is marked for the field's sake.
                break
            named, is_a_box = self._marked(node)
            is_named |= is_a_box
            found = named or self._painted(node, with_text=level == 0)
            found = found or (self._icon_in(node) if is_raised or is_named else None)
            is_announced = self._attributes(node).get("role") in _LIVE_ROLES
            if not is_held and (is_announced or (found and (level or named))):
                holder, is_held = node, True
            if found and (tone is None or named):
                holder, tone = (node if is_held else holder), found
            if tone and is_held and (is_named or is_raised):
                break
        return holder, tone, is_named

    def _marked(self, node: int) -> tuple[Tone | None, bool]:
        if not self._nodes.attributes[node]:
            return None, False
        if node not in self._marks:
            given = self._attributes(node)
            kept = tuple(
                (key, value[:300])
                for key, value in given.items()
                if key in ("class", "id", "role", *TONE_ATTRIBUTES) or key.startswith("data-")
            )
            self._marks[node] = _marks_of(self._strings[self._nodes.node_name[node]].lower(), kept)
        return self._marks[node]

    def _painted(self, node: int, *, with_text: bool) -> Tone | None:
        text = _colour_tone(self._style(node, _COLOUR), 0.2) if with_text else None
        return text or _colour_tone(self._style(node, _BACKGROUND), 0.055)

    def _icon_in(self, holder: int) -> Tone | None:
        child = holder + 1
        while child < self._ends[holder]:
            end = self._ends[child]
            if not self._lengths[child] and (tone := self._icon(child, min(end, child + _ICON_NODES))):
                return tone
            child = end
        return None

    def _icon(self, node: int, end: int) -> Tone | None:
        while node < end:
            tag = self._strings[self._nodes.node_name[node]]
            if tag in _CONTROLS or tag == "INPUT" or self._attributes(node).get("role") in _CONTROLS:
                node = self._ends[node]
                continue
            if self._style(node, _VISIBILITY) == "visible" and tag != "#text":
                paint = (_colour_tone(self._style(node, each), 0.2) for each in (_BACKGROUND, _FILL, _COLOUR))
                if tone := self._marked(node)[0] or next(filter(None, paint), None):
                    return tone
            node += 1
        return None

    def _holds_a_field(self, node: int) -> bool:
        first_within = bisect_right(self._field_nodes, node)
        return any(each < self._ends[node] for each in self._field_nodes[first_within : first_within + 1])

    def _is_off_stage(self, block: int) -> bool:
        if block not in self._boxes:
            return False
        left, top, width, height = self._layout.bounds[self._boxes[block]]
        _, _, right, bottom = self._layout.bounds[0]
        top -= self._document.scrolled
        return left >= right or top >= bottom or left + width <= 0 or top + height <= 0

    def _lineage(self, node: int) -> Iterator[int]:
        while node > 0:
            yield node
            node = self._parents[node]

    def _element(self, node: int) -> Element:
        return self._strings[self._nodes.node_name[node]].lower(), self._attributes(node)

    def _style(self, node: int, which: int) -> str:
        box = self._boxes.get(node)
        style = () if box is None else self._layout.styles[box]
        return self._strings[style[which]] if style else ""

    def _attributes(self, node: int) -> dict[str, str]:
        texts = [self._strings[each] for each in self._nodes.attributes[node]]
        return dict(zip(texts[::2], texts[1::2], strict=True))


_has_letters = re.compile(r"[^\W\d_]").search


@lru_cache(maxsize=2048)
def _marks_of(tag: str, attributes: tuple[tuple[str, str], ...]) -> tuple[Tone | None, bool]:
    given = dict(attributes)
    # Some libraries name the part in an attribute's name, as in data-app-toast.
    parts = [key for key in given if key.startswith("data-") and key.rpartition("-")[2] in MESSAGE_BOXES]
    # ng-invalid is there before anyone types.
    given["class"] = " ".join((given.get("class", "").replace("ng-invalid", ""), *parts))
    names = names_of(tag, given)
    # A colour or `text-danger` may show a state, but `form-error` is a place kept for a message.
    holds_errors = any(named_tone([name]) is Tone.ERROR and CARRIERS.intersection(name) for name in names)
    return named_tone(names), names_a_message(names) or holds_errors


@lru_cache(maxsize=512)
def _colour_tone(colour: str, least_chroma: float) -> Tone | None:
    numbers = [float(each) for each in _NUMBER.findall(colour)]
    if len(numbers) < 3 or (numbers[3:] and numbers[3] < 0.05):
        return None
    if colour.startswith("oklch"):
        chroma, hue = numbers[1] * 4.5, numbers[2] - 25  # Its red lies at 25 degrees.
    elif colour.startswith(("rgb", "color(srgb")):
        channels = [each / 255 if colour.startswith("rgb") else each for each in numbers[:3]]
        chroma, hue = max(channels) - min(channels), 360 * colorsys.rgb_to_hsv(*channels)[0]
    else:
        return None
    if chroma < least_chroma:
        return None
    hue = (hue + 20) % 360 - 20
    return Tone.ERROR if hue < 14 else Tone.WARNING if hue < 60 else Tone.SUCCESS if 80 < hue < 168 else None
