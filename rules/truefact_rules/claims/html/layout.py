"""One walk over the document: its visible text in nested boxes, its links and controls, and what it hides."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache, partial

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from truefact_rules.base.urls import resolve
from truefact_rules.claims.html.sight import Paint, conceals, repaint
from truefact_rules.claims.page import Anchor, FormControl, TextRun
from truefact_rules.web.limits import TooComplex
from truefact_rules.web.nesting import parse_html
from truefact_rules.web.styles import Style, cascade, rules_in_force, with_inline

# Past any of these, the page is refused whole.
MAX_DEPTH, MAX_TAGS = 300, 1_000_000
MAX_STYLE_RULES, MAX_STYLE_STEPS = 100_000, 200_000_000
TOO_DEEP = f"nests its markup more than {MAX_DEPTH} deep, or has absurd tags"

_MAX_LABEL, _MAX_BASE = 300, 2000
_PLAIN = Paint()
Attributes = dict[str, str | None]

_SELF_CLOSED = re.compile(r"<(a|span|div|p|td|th|script|title|textarea|iframe)(\s[^<>]*|)/>")
_NO_TEXT = frozenset("head script style title svg canvas iframe object video audio link meta".split())
_NEVER_SHOWN = frozenset(("template", "noscript", "datalist", "noembed", "noframes"))
_BLOCKS = frozenset(
    "html body address article aside blockquote caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre "
    "section summary table tbody td tfoot th thead tr ul button".split()
)
_SETS_STATE = frozenset("h1 h2 h3 h4 h5 h6 nav aside footer summary details form pre".split())
_ROLE_TAGS = {"table": "table", "grid": "table", "row": "tr", "cell": "td", "gridcell": "td"} | {
    "columnheader": "th",
    "rowheader": "th",
    "heading": "h3",
    "navigation": "nav",
    "contentinfo": "footer",
    "button": "button",
}
_KEPT_WHEN_ALONE = frozenset("table thead tr td th caption dt dd li ul ol".split())
_ICON = re.compile(r"(?:fa|bi|icon|glyphicon|lucide)-(?:(check|tick|yes)|(times|xmark|x|close|cross|no))\b")
_UNSHOWN_VALUES = frozenset(("password", "checkbox", "radio", "file", "range", "color"))
_SECRET_FIELD = re.compile(r"cc-|card|cv[vc]|one-time|otp|passw|secret|token", re.I)
_FOR_MACHINES = frozenset(("alt", "title", "aria-label"))
_ORDINARY = frozenset("class id href title name src alt align valign width colspan rowspan rel".split())
_BUTTON_TYPES = frozenset(("submit", "button", "reset", "image"))


class Box(Struct):
    tag: str
    attributes: Attributes
    children: "list[Box | TextRun]"


class _State(Struct, frozen=True):
    paint: Paint = _PLAIN
    level: int = 0
    chrome: bool = False
    folded: bool = False
    form: int | None = None
    preformatted: bool = False


@lru_cache(maxsize=1024)
def _repainted(paint: Paint, *style: tuple[str, str]) -> Paint:
    return repaint(paint, dict(style))


def squeezed(text: str) -> str:
    return " ".join(text.split())


class Layout:
    def __init__(self, html: str, url: str, sheets: Sequence[str]) -> None:
        self.document = document = _parse(html)
        self.items: list[TextRun | Anchor | FormControl] = []
        self.hidden: list[str] = []
        self.embeds: list[str] = []
        self.unseen: list[LexborNode] = []  # Outermost first.
        self._styles: dict[int, Style] = {}
        cascade(document, rules_in_force(document, sheets, MAX_STYLE_RULES), MAX_STYLE_STEPS, self._styles)
        self._resolved = cache(partial(_address, base_of(document, url)))
        self._labels = {label.attributes.get("for"): label for label in document.css("label[for]")}
        self._seen: list[str] = []  # Every visible piece of text so far.
        self._line_start = 0
        self._mark = ""
        self._forms = 0
        self._concealing: dict[tuple[object, ...], bool] = {}
        self._label_texts: dict[int, str] = {}
        self._after_element = False
        self.root = Box("html", {}, [])
        if document.root is not None and document.root.parent is not None:
            self._walk(document.root.parent, self.root, _State(), 0)

    def _walk(self, parent: LexborNode, box: Box, state: _State, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise TooComplex(TOO_DEEP)
        illegible = state.paint.illegible
        node = parent.first_child
        while node is not None:
            if node.is_text_node:
                text = node.text_content or ""
                if illegible:
                    self._hide(text)
                    self.unseen.append(node)
                elif state.preformatted:
                    self._add_lines(text, box, state)
                else:
                    self._add(text)
            elif node.is_element_node:
                self._element(node, box, state, depth + 1)
            elif node.is_comment_node:
                self._hide(node.comment_content or "")
            node = node.next

    def _element(self, node: LexborNode, box: Box, state: _State, depth: int) -> None:
        tag, attributes = node.tag or "", node.attributes
        if attributes and tag in ("i", "svg", "img", "span") and not self._mark:
            self._mark = _icon_mark(tag, attributes)
        if tag in _NO_TEXT and tag != "iframe":
            return
        style = with_inline(self._styles.get(node.mem_id), attributes.get("style"))
        if tag in _NEVER_SHOWN or self._is_concealed(node, tag, attributes, style):
            self._hide_element(node, attributes)
            self.unseen.append(node)
            if tag in ("td", "th"):  # The cells after it must stay under their own headers.
                box.children.append(Box(tag, attributes, []))
            return
        if tag in ("s", "del", "strike") or "line-through" in style.get("text-decoration", ""):
            self._flush(box, state)  # Struck out, as an old price is: the page no longer says it.
            self.unseen.append(node)
            return
        for name in _FOR_MACHINES.intersection(attributes):
            self._hide(attributes[name] or "")
        if (
            tag == "iframe"
            or "-" in tag
            or "data-sitekey" in attributes
            or (tag == "div" and node.first_child is None)
        ):
            self.embeds.append(_described(tag, attributes))
        if tag == "iframe":
            return
        if tag in ("input", "select", "textarea"):
            self._field(node, attributes, box, state)
            return
        tag = _ROLE_TAGS.get(attributes.get("role") or "", tag)
        inner = self._entered(state, tag, attributes, style)
        start = len(self._seen)
        if tag == "br":
            self._flush(box, state) if self._breaks_line(node) else self._add(" ")
        elif tag in _BLOCKS or style.get("display") in ("block", "flex", "grid", "list-item"):
            self._flush(box, state)
            own = Box(tag, attributes, [])
            self._walk(node, own, inner, depth)
            self._flush(own, inner)
            box.children += [own] if len(own.children) > 1 or tag in _KEPT_WHEN_ALONE else own.children
        else:
            self._after_element = self._after_element or tag == "sup"
            self._walk(node, box, inner, depth)
            self._after_element = tag in ("span", "label", "a", "strong", "b", "time", "sup", "small")
        if tag == "button" or (tag == "a" and "href" in attributes):
            self._clickable(node, tag, attributes, self._text_from(start), state)

    def _text_from(self, start: int) -> str:
        return squeezed("".join(piece[:2000] for piece in self._seen[start : start + 200]))[:_MAX_LABEL]

    def _is_concealed(self, node: LexborNode, tag: str, attributes: Attributes, style: Style) -> bool:
        if not _ORDINARY.issuperset(attributes):
            return conceals(node, attributes, style)
        # Most elements look like many others.
        look = (tag, attributes.get("class"), *style.items())
        if look not in self._concealing:
            self._concealing[look] = conceals(node, attributes, style)
        return self._concealing[look]

    def _entered(self, state: _State, tag: str, attributes: Attributes, style: Style) -> _State:
        if not style and tag not in _SETS_STATE and "bgcolor" not in attributes:
            return state
        if colour := attributes.get("bgcolor"):
            style = {"background": colour.lower()} | style
        self._forms += tag == "form"
        return _State(
            _repainted(state.paint, *style.items()) if style else state.paint,
            int(tag[1]) if len(tag) == 2 and tag[0] == "h" and tag[1].isdigit() else state.level,
            state.chrome or tag in ("nav", "aside", "footer"),
            tag != "summary" and (state.folded or (tag == "details" and "open" not in attributes)),
            self._forms if tag == "form" else state.form,
            state.preformatted or tag == "pre",
        )

    def _breaks_line(self, br: LexborNode) -> bool:
        """A break in the middle of a sentence is only a wrap."""
        following = br.next
        text = (following.text_content or "").lstrip() if following and following.is_text_node else ""
        return not text[:1].islower()

    def _add(self, text: str) -> None:
        if self._after_element and text and len(self._seen) > self._line_start:
            # Neighbouring elements that style sets apart: "Qty" and "2", or "$10" and a footnote's "1".
            last, first = self._seen[-1][-1:], text[0]
            if (last.islower() or last.isdigit() or last == ":") and (
                first.isupper() or first in "0123456789$€£"
            ):
                self._seen.append(" ")
        self._after_element = False
        self._seen.append(text)

    def _add_lines(self, text: str, box: Box, state: _State) -> None:
        *finished, rest = text.split("\n")
        for line in finished:
            self._seen.append(line)
            self._flush(box, state)
        self._seen.append(rest)

    def _flush(self, box: Box, state: _State) -> None:
        if len(self._seen) == self._line_start and not self._mark:
            return
        text = squeezed("".join(self._seen[self._line_start :])).removesuffix("¶").rstrip()
        if text or (self._mark and box.tag in ("td", "th")):
            line = TextRun(text, state.level, state.chrome, state.folded, self._mark)
            box.children.append(line)
            if text:
                self.items.append(line)
        if len(self._seen) > self._line_start:
            self._seen.append(" ")
        self._line_start, self._mark = len(self._seen), ""

    def _hide(self, text: str) -> None:
        if len(text) > 12 and (text := squeezed(text)):
            self.hidden.append(text)

    def _hide_element(self, node: LexborNode, attributes: Attributes) -> None:
        inside = (
            re.sub("<[^<>]*>", " ", node.html or "") if node.tag == "template" else node.text(separator=" ")
        )
        self._hide(inside or attributes.get("value") or "")

    def _clickable(
        self, node: LexborNode, tag: str, attributes: Attributes, text: str, state: _State
    ) -> None:
        if not text:
            image = node.css_first("img[alt]")
            alt = image.attributes.get("alt") if image else None
            text = squeezed(attributes.get("aria-label") or attributes.get("title") or alt or "")
        if tag == "button":
            name = attributes.get("name") or ""
            self.items.append(FormControl("button", text, name, "", state.form, "disabled" in attributes))
        elif not state.paint.illegible:
            self.items.append(Anchor(text, self._resolved(attributes["href"] or "")))

    def _field(self, node: LexborNode, attributes: Attributes, box: Box, state: _State) -> None:
        role = (attributes.get("type") or "text").lower() if node.tag == "input" else node.tag or ""
        name = attributes.get("name") or attributes.get("id") or ""
        autocomplete, value = attributes.get("autocomplete") or "", attributes.get("value") or ""
        if role == "hidden":
            return
        if role in _BUTTON_TYPES:
            role, label, value = "button", value or attributes.get("alt") or role.title(), ""
        else:
            wrapper = node.parent if node.parent is not None and node.parent.tag == "label" else None
            labelled = self._labels.get(attributes.get("id")) or wrapper
            written = self._label_text(labelled, deep=labelled is not wrapper) if labelled else ""
            label = attributes.get("aria-label") or written or attributes.get("placeholder") or ""
        self.items.append(
            FormControl(role, squeezed(label), name, autocomplete, state.form, "disabled" in attributes)
        )
        if role == "select":
            option = node.css_first("option[selected]") or node.css_first("option")
            value = option.text() if option else ""
        elif role == "textarea":
            value = node.text()
        if value.strip() and role not in _UNSHOWN_VALUES and not _SECRET_FIELD.search(name + autocomplete):
            self._flush(box, state)
            self._seen.append(value)
            self._flush(box, state)

    def _label_text(self, label: LexborNode, *, deep: bool) -> str:
        if label.mem_id not in self._label_texts:
            self._label_texts[label.mem_id] = label.text(deep=deep).strip()[:_MAX_LABEL]
        return self._label_texts[label.mem_id]


def _described(tag: str, attributes: Attributes) -> str:
    """An empty div or a custom element is where script will put a widget."""
    named = [attributes.get(name) for name in ("src", "title", "class", "id")]
    size = f"size={attributes['data-size']}" if "data-size" in attributes else None
    return " ".join(filter(None, [tag, *named, size]))[:500]


def _icon_mark(tag: str, attributes: Attributes) -> str:
    label = (attributes.get("aria-label") or attributes.get("alt") or "").strip().lower()
    if label in ("yes", "included", "supported", "available", "check"):
        return "✓"
    if label in ("no", "not included", "not supported", "not available", "unavailable"):
        return "✗"
    icon = _ICON.search(attributes.get("class") or "")
    return "" if not icon else "✓" if icon[1] else "✗"


def base_of(document: LexborHTMLParser, url: str) -> str:
    base = document.css_first("base[href]")
    href = (base.attributes.get("href") or "") if base else ""
    return resolve(url[:_MAX_BASE], href[:_MAX_BASE])  # Every link repeats it, so a huge one would multiply.


def _address(base: str, href: str) -> str:
    reference, mark, fragment = href.strip().partition("#")
    return (resolve(base, reference) if reference else base) + mark + fragment


def _parse(html: str) -> LexborHTMLParser:
    if html.count("<") > MAX_TAGS:
        raise TooComplex(f"has more than {MAX_TAGS:,} tags")
    if html.lstrip().startswith("<?xml"):  # XHTML may close any tag with a slash, which HTML ignores.
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    if (document := parse_html(html)) is None:
        raise TooComplex(TOO_DEEP)
    return document


def visible_html(html: str, url: str, sheets: Sequence[str]) -> str:
    """Without hidden text, scripts, comments or secret values. Raises TooComplex."""
    layout = Layout(html, url, sheets)
    document = layout.document
    for node in reversed(layout.unseen):
        if node.tag in ("td", "th", "body", "html"):
            for child in list(node.iter(include_text=True)):
                child.decompose()
        else:
            node.decompose()
    for node in document.css("input[type=password i], input[autocomplete^=cc-], input[type=hidden i]"):
        node.attrs["value"] = ""
    document.strip_tags(["script", "meta", "link"])
    return re.sub(r"<!--.*?(?:-->|\Z)", "", document.html or "", flags=re.S)
