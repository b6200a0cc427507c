"""Enough of the CSS cascade to tell which text a desktop reader would not see."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from truefact_rules.claims.html.limits import MAX_STYLE_RULES, Allowance
from truefact_rules.claims.html.selectors import Matcher, split_selectors
from truefact_rules.web.markup import hides_itself

Style = dict[str, str]
Colour = tuple[int, ...]

_VIEWPORT_PX = 1280
_MAX_VALUE = 200
_USUAL_SELECTORS = 4  # Each one more counts as a rule.
_NAME = re.compile(r"[.#]((?:[\w-]|\\.)+)")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_DECLARATION = re.compile(
    r"(?:^|;)\s*(display|visibility|content-visibility|opacity|font-size|font|position|left|right|top|"
    r"margin-left|text-indent|clip|clip-path|(?:max-)?(?:height|width)|overflow(?:-y)?|transform|color|"
    r"background(?:-color|-image)?|text-decoration(?:-line)?|animation(?:-name)?)\s*:([^;]*)"
)
_ALIASES = {"background-color": "background", "overflow-y": "overflow", "animation-name": "animation"} | {
    "text-decoration-line": "text-decoration",
    "font": "font-size",
}
_IMPORT = re.compile(r"""@import\s*+(?:url\(\s*+)?["']?([^"')\s]{1,2000})["']?\s*+\)?([^;]{0,200});""")
_NOT_AT_REST = re.compile(r"::|:(?:hover|focus|active|target|visited|before|after)")
_LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,9})(px|pt|r?em|%|vw|vh)?(?:$|[\s/])")
_PIXELS = {"em": 16.0, "rem": 16.0, "%": 0.16, "vw": 12.8, "vh": 8.0}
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


def cascade(document: LexborHTMLParser, html: str, linked: Sequence[str]) -> dict[int, Style]:
    """The declarations that the linked sheets and the style elements give each node."""
    sheets = [*linked, *(style.text() for style in document.css("style") if _is_for_screen(style))]
    if not sheets:
        return {}
    names = {name for value in re.findall(r"(?:class|id)\s*=\s*(\"[^\"]*|'[^']*|[^\s>]*)", html, re.I)
             for name in value.strip("\"'").split()}  # fmt: skip
    rules: list[tuple[tuple[bool, int, int], str, Style]] = []
    allowance = Allowance(MAX_STYLE_RULES, "has more than {} style rules")
    for selectors, body in (rule for sheet in sheets for rule in _rules(sheet, allowance)):
        listed = split_selectors(selectors)
        allowance.spend(max(0, len(listed) - _USUAL_SELECTORS))
        usable = [selector for selector in listed if _may_match(selector, names)]
        for important in (False, True) if usable else ():
            if style := _declarations(body, important):
                style |= {f"!{name}": "" for name in style if important}
                rules += [((important, *_specificity(each)), each, style) for each in usable]
    matcher = Matcher(document, html.count("<"))
    styles: dict[int, Style] = {}
    for _, selector, style in sorted(rules, key=lambda rule: rule[0]):
        for node in matcher.matching(selector):
            styles.setdefault(node.mem_id, {}).update(style)
    return styles


def _may_match(selector: str, names: set[str]) -> bool:
    needed = _NAME.findall(_BRACKETED.sub("", selector) if "(" in selector or "[" in selector else selector)
    return all(name.replace("\\", "") in names for name in needed) and not _NOT_AT_REST.search(selector)


def _specificity(selector: str) -> tuple[int, int]:
    return selector.count("#"), sum(map(selector.count, ".[:"))


def linked_sheets(document: LexborHTMLParser) -> list[str]:
    links = document.css("link[rel~=stylesheet i][href]:not([rel~=alternate i]):not([disabled])")
    return [href for link in links if _is_for_screen(link) and (href := link.attributes["href"])]


def imported_sheets(sheet: str) -> list[str]:
    if "@import" not in sheet:
        return []
    found = _IMPORT.findall(_without_comments(sheet).partition("{")[0])
    return [href for href, media in found if _applies(media)]


def _is_for_screen(node: LexborNode) -> bool:
    return _applies(node.attributes.get("media") or "")


def with_inline(style: Style | None, inline: str | None) -> Style:
    if not inline:
        return style or {}
    sheets = style or {}
    plain = {name: value for name, value in _declarations(inline, False).items() if f"!{name}" not in sheets}
    return sheets | plain | _declarations(inline, True)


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
    if style.get("display") == "none" or style.get("visibility") in ("hidden", "collapse"):
        return True
    if style.get("content-visibility") == "hidden" or re.search(
        r"scale[xy]?\(0\)", style.get("transform", "")
    ):
        return True
    if re.fullmatch(r"0%?|0?\.0\d*", style.get("opacity", "")) and "animation" not in style:
        return True
    moved = ("left", "right", "top") if style.get("position", "static") != "static" else ()
    if any(_pixels(style, name, 0) <= -500 for name in (*moved, "text-indent", "margin-left")):
        return True
    if re.match(
        r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%", style.get("clip", style.get("clip-path", ""))
    ):
        return True
    return style.get("overflow") in ("hidden", "clip") and any(
        _pixels(style, name, 9) <= 1 for name in ("height", "width", "max-height", "max-width")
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
        tiny = _pixels(style, "font-size", 9) < 3
    blends = bool(ink and paper) and all(abs(a - b) < 12 for a, b in zip(ink or (), paper or (), strict=True))
    return Paint(ink, paper, tiny, tiny or ink == () or blends)


def _pixels(style: Style, name: str, otherwise: float) -> float:
    found = _LENGTH.match(style.get(name, ""))
    return float(found[1]) * _PIXELS.get(found[2], 1) if found else otherwise


def _colour(value: str) -> Colour | None:
    """Empty for a transparent one."""
    if value == "transparent" or re.fullmatch(r"rgba?\((?:\d+[ ,]+){3}(?:/ ?)?0(?:\.0+)?\)", value):
        return ()
    if re.fullmatch(r"#(?:[0-9a-f]{3}){1,2}", value):
        return tuple(bytes.fromhex(value[1:] if len(value) == 7 else "".join(2 * d for d in value[1:])))
    if found := re.fullmatch(r"rgba?\((\d{1,3})[ ,]+(\d{1,3})[ ,]+(\d{1,3})(?:[ ,/]+1)?\)", value):
        return tuple(map(int, found.groups()))
    return _NAMED_COLOURS.get(value)


def _declarations(body: str, important: bool) -> Style:
    body = _without_comments(body).lower()
    return {
        _ALIASES.get(name, name): value.partition("!")[0].strip()[:_MAX_VALUE]
        for name, value in _DECLARATION.findall(body)
        if ("!" in value) == important
    }


def _without_comments(css: str) -> str:
    return re.sub(r"/\*.*?(?:\*/|\Z)", "", css, flags=re.S) if "/*" in css else css


def _rules(sheet: str, allowance: Allowance) -> Iterator[tuple[str, str]]:
    opened: list[str] = []
    for found in re.finditer(r"([^{}]*)([{}]|\Z)", _without_comments(sheet)):
        if found[2] == "{":
            allowance.spend(1)
            opened.append(found[1].rpartition(";")[2].strip())
        elif opened:
            selectors = opened.pop()
            if not selectors.startswith("@") and len(opened) < 8 and all(map(_is_in_force, opened)):
                yield selectors, found[1]


def _is_in_force(wrapper: str) -> bool:
    if wrapper.startswith("@media"):
        return _applies(wrapper.removeprefix("@media"))
    return wrapper.startswith(("@layer", "@supports")) and " not " not in wrapper


def _applies(media: str) -> bool:
    return any(_query_holds(query) for query in media.lower().split(","))


def _query_holds(query: str) -> bool:
    if re.search(r"\b(?:print|speech|not|dark|portrait|reduce|forced-colors)\b", query):
        return False
    for limit, sign, length in re.findall(r"(min-|max-)?width\s*([:<>])=?\s*([\d.]+[a-z]*)", query):
        wide_enough = _pixels({"width": length}, "width", 0) <= _VIEWPORT_PX
        if wide_enough != (limit == "min-" or sign == ">"):
            return False
    return True
