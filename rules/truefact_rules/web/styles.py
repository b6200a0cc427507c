"""Enough of the CSS cascade to tell which text a desktop reader would not see.

Replies are read while the browser runs, so sheets are split by pattern: for one of 138 KB that takes 5 ms
of processor time, and tinycss2 takes 87 ms.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from truefact_rules.web.limits import Allowance
from truefact_rules.web.selectors import Matcher, split_selectors

Style = dict[str, str]
Rule = tuple[list[str], str]  # Its selectors and its declarations.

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
_HEX = re.compile(r"#([0-9a-f]{6}|[0-9a-f]{3})")
_FUNCTION = re.compile(r"(?:rgba?|oklch)\(.*")
_NAMED = {
    **dict.fromkeys("red darkred crimson firebrick tomato maroon salmon".split(), "#f00"),
    **dict.fromkeys("orange darkorange gold yellow".split(), "#fa0"),
    **dict.fromkeys("green darkgreen lightgreen lime limegreen forestgreen seagreen".split(), "#080"),
}


def rules_in_force(document: LexborHTMLParser, linked: Sequence[str], max_rules: int) -> Iterator[Rule]:
    """Those of the linked sheets, then of the style elements. Raises TooComplex on reaching the limit."""
    allowance = Allowance(max_rules, "has more than {} style rules")
    for sheet in (*linked, *(style.text() for style in document.css("style") if is_for_screen(style))):
        for selectors, body in _rules(sheet, allowance):
            listed = split_selectors(selectors)
            allowance.spend(max(0, len(listed) - _USUAL_SELECTORS))
            yield listed, body


def cascade(
    document: LexborHTMLParser, rules: Iterable[Rule], max_steps: int, styles: dict[int, Style]
) -> None:
    """Fill `styles`, by node. Raises TooComplex on reaching the limit, with the weaker rules applied."""
    if not (rules := list(rules)):
        return
    named = (node.attributes for node in document.css("[class], [id]"))
    names = {name for each in named for name in (each.get("id"), *(each.get("class") or "").split()) if name}
    ranked: list[tuple[tuple[bool, int, int], str, Style]] = []
    for selectors, body in rules:
        usable = [selector for selector in selectors if _may_match(selector, names)]
        for important in (False, True) if usable else ():
            if style := _declarations(body, important):
                style |= {f"!{name}": "" for name in style if important}
                ranked += [((important, *_specificity(each)), each, style) for each in usable]
    matcher = Matcher(document, max_steps)
    for _, selector, style in sorted(ranked, key=lambda rule: rule[0]):
        for node in matcher.matching(selector):
            styles.setdefault(node.mem_id, {}).update(style)


def is_undrawn(style: Style) -> bool:
    if style.get("display") == "none" or style.get("visibility") in ("hidden", "collapse"):
        return True
    return bool(re.fullmatch(r"0%?|0?\.0\d*", style.get("opacity", ""))) and "animation" not in style


def is_for_screen(node: LexborNode) -> bool:
    return _applies(node.attributes.get("media") or "")


def imported_sheets(sheet: str) -> list[str]:
    if "@import" not in sheet:
        return []
    found = _IMPORT.findall(_without_comments(sheet).partition("{")[0])
    return [href for href, media in found if _applies(media)]


def _may_match(selector: str, names: set[str]) -> bool:
    needed = _NAME.findall(_BRACKETED.sub("", selector) if "(" in selector or "[" in selector else selector)
    return all(name.replace("\\", "") in names for name in needed) and not _NOT_AT_REST.search(selector)


def _specificity(selector: str) -> tuple[int, int]:
    return selector.count("#"), sum(map(selector.count, ".[:"))


def with_inline(style: Style | None, inline: str | None) -> Style:
    if not inline:
        return style or {}
    sheets = style or {}
    plain = {name: value for name, value in _declarations(inline, False).items() if f"!{name}" not in sheets}
    return sheets | plain | _declarations(inline, True)


def pixels(style: Style, name: str, otherwise: float) -> float:
    found = _LENGTH.match(style.get(name, ""))
    return float(found[1]) * _PIXELS.get(found[2], 1) if found else otherwise


def colour_of(value: str) -> str:
    """As Chrome spells it, or "" if it cannot be told."""
    value = _NAMED.get(value := value.lower(), value)
    if found := _HEX.search(value):
        digits = found[1] if len(found[1]) == 6 else "".join(digit * 2 for digit in found[1])
        return f"rgb{tuple(bytes.fromhex(digits))}"
    return found[0].partition("var(")[0] if (found := _FUNCTION.search(value)) else ""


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
    opened: list[tuple[str, bool]] = []  # What stands before each open brace, and whether it applies.
    for found in re.finditer(r"([^{}]*)([{}]|\Z)", _without_comments(sheet)):
        before, brace = found.groups()
        if brace == "{":
            allowance.spend(1)
            prelude = before.rpartition(";")[2].strip()
            opened.append((prelude, _is_in_force(prelude)))
        elif opened:
            selectors, _ = opened.pop()
            if not selectors.startswith("@") and len(opened) < 8 and all(applies for _, applies in opened):
                yield selectors, before
        elif brace:
            allowance.spend(1)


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
        wide_enough = pixels({"width": length}, "width", 0) <= _VIEWPORT_PX
        if wide_enough != (limit == "min-" or sign == ">"):
            return False
    return True
