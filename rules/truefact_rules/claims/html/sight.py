"""Which text is out of a desktop reader's sight: undrawn, moved away, clipped, or too faint to read."""

import re

from msgspec import Struct
from selectolax.lexbor import LexborNode

from truefact_rules.web.markup import hides_itself
from truefact_rules.web.styles import Style, is_undrawn, pixels

Colour = tuple[int, ...]

_FOR_SCREEN_READERS = re.compile(
    r"(?<![\w-])(?:sr-only|visually-?hidden|screen-reader-(?:text|only))(?![\w-])"
)
_NAMED_COLOURS = {"white": (255, 255, 255), "black": (0, 0, 0)}
_UNPAINTED = ("", "none", "transparent", "inherit", "initial", "unset", "0 0")


class Paint(Struct, frozen=True):
    """What text inherits. None is a colour that cannot be told."""

    ink: Colour | None = (0, 0, 0)
    paper: Colour | None = (255, 255, 255)
    tiny: bool = False
    illegible: bool = False


def conceals(node: LexborNode, attributes: dict[str, str | None], style: Style) -> bool:
    """Whether the element and all inside it are out of sight."""
    if "hidden" in attributes or attributes.get("aria-hidden") == "true":
        return True
    # Class names are only a guess at the style, so a declared display outranks them.
    if "display" not in style and (
        hides_itself(node) or _FOR_SCREEN_READERS.search(attributes.get("class") or "")
    ):
        return True
    if not style:
        return False
    if is_undrawn(style) or style.get("content-visibility") == "hidden":
        return True
    if re.search(r"scale[xy]?\(0\)", style.get("transform", "")):
        return True
    moved = ("left", "right", "top") if style.get("position", "static") != "static" else ()
    if any(pixels(style, name, 0) <= -500 for name in (*moved, "text-indent", "margin-left")):
        return True
    if re.match(
        r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%", style.get("clip", style.get("clip-path", ""))
    ):
        return True
    return style.get("overflow") in ("hidden", "clip") and any(
        pixels(style, name, 9) <= 1 for name in ("height", "width", "max-height", "max-width")
    )


def repaint(paint: Paint, style: Style) -> Paint:
    ink, paper, tiny = paint.ink, paint.paper, paint.tiny
    if style.get("position") in ("absolute", "fixed"):
        paper = None  # It may lie over a picture.
    if style.get("background", "") not in _UNPAINTED:
        paper = _colour(style["background"]) or None
    if style.get("background-image", "") not in _UNPAINTED:
        paper = None
    if style.get("color", "inherit") != "inherit":
        ink = _colour(style["color"])
        ink = None if ink == () and paper is None else ink  # Lettering filled with a gradient.
    if "font-size" in style:
        tiny = pixels(style, "font-size", 9) < 3
    blends = bool(ink and paper) and all(abs(a - b) < 12 for a, b in zip(ink or (), paper or (), strict=True))
    return Paint(ink, paper, tiny, tiny or ink == () or blends)


def _colour(value: str) -> Colour | None:
    """Empty for a transparent one."""
    if value == "transparent" or re.fullmatch(r"rgba?\((?:\d+[ ,]+){3}(?:/ ?)?0(?:\.0+)?\)", value):
        return ()
    if re.fullmatch(r"#(?:[0-9a-f]{3}){1,2}", value):
        return tuple(bytes.fromhex(value[1:] if len(value) == 7 else "".join(2 * d for d in value[1:])))
    if found := re.fullmatch(r"rgba?\((\d{1,3})[ ,]+(\d{1,3})[ ,]+(\d{1,3})(?:[ ,/]+1)?\)", value):
        return tuple(map(int, found.groups()))
    return _NAMED_COLOURS.get(value)
