"""What matters in a page or fragment of HTML: its marks, its lines of text and its forms."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from truefact_rules.base.urls import path_of, resolve
from truefact_rules.web.embedded import destination_in
from truefact_rules.web.identity import is_one_time
from truefact_rules.web.marks import find_marks
from truefact_rules.web.markup import Visibility, ancestors, is_in_data_row
from truefact_rules.web.nesting import parse_html
from truefact_rules.web.notices import Notice
from truefact_rules.web.signin import is_sign_in_form

_MAX_CONTROLS = 3000
_MAX_FURNITURE = 300
_BLANK_TEXT = 40
_DOCUMENT = re.compile(r"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)
_REFRESH = re.compile(r"url\s?=\s?['\"]?([^'\"]+)", re.IGNORECASE)
_CONTENT = frozenset("a button label legend nav footer code blockquote article".split())
_NOT_TEXT = ["script", "style", "template", "noscript", "select", "textarea", "svg"]
_CONTROLS = "input, textarea, select"
_BUTTONS = ("submit", "button", "image", "reset")
_NAMED_BUTTONS = "button[name], input[type=submit][name]"
_TYPED = ("text", "email", "tel", "url", "number", "search", "textarea", "date", "select")
_SIGN_OUT_LINK = ", ".join(
    f"[{attribute}*='{word}' i]"
    for attribute in ("href", "action", "data-url")
    for word in ("logout", "signout", "sign_out", "sign-out", "log-out", "logoff")
)
_USERNAME = re.compile(r"user|login|account|^(?:u|log|uid|name|identifier)$", re.IGNORECASE)


class Form(Struct, frozen=True):
    id: int | None
    """None gathers the controls that stand outside any form."""
    path: str
    names: frozenset[str]
    """Of every control that holds data, without one-time tokens."""
    typed: dict[str, str]
    """The values in the controls that a user types into."""
    served: dict[str, str]
    """The same, with the chosen option of each list."""
    buttons: frozenset[str]
    is_bare: bool
    """It has no action and no method, so it is a script that sends it, or else a plain GET."""
    values: frozenset[str]
    passwords: tuple[str, ...]
    asks_username: bool
    is_aside: bool
    is_hidden: bool

    @property
    def is_sign_in_shaped(self) -> bool:
        return is_sign_in_form(passwords=len(self.passwords), others=len(self.typed))


class Page:
    """A page past the parser's limits is not `readable`, and seems empty."""

    def __init__(self, url: str, html: str, ignored: Sequence[str] = ()) -> None:
        """`ignored` are selectors of the elements whose text the user has said is no message."""
        self.url, self._ignored = url, ignored
        self.is_document = _DOCUMENT.search(html, 0, 2000) is not None
        if "<turbo-stream" in html[:1000]:  # Its templates are what it puts on the page.
            html = re.sub(r"</?template>", "", html)
        tree = parse_html(html)
        self.readable = tree is not None
        self._tree = tree if tree is not None else LexborHTMLParser("")

    @cached_property
    def _visibility(self) -> Visibility:
        return Visibility(self._tree)

    @cached_property
    def marks(self) -> list[Notice]:
        return list(find_marks(self._tree, self._visibility, self._ignored))

    @cached_property
    def lines(self) -> list[str]:
        """Each run of text, hidden or not. The parser gives these far faster than we can tell what shows."""
        copy = self._tree.clone()
        copy.strip_tags(_NOT_TEXT)
        for node in (node for selector in self._ignored for node in copy.css(selector)):
            node.remove(recursive=False)
        runs = copy.body.text(separator="\0").split("\0") if copy.body else []
        return [line for run in runs if (line := " ".join(run.split()))]

    def speaks(self, line: str) -> bool:
        """Whether one of its lines is shown, and is the app's own word: no row, quote, help or control."""
        runs = (
            (node for node in self._tree.root.traverse(include_text=True) if node.is_text_node)
            if self._tree.root
            else ()
        )
        run = next((each for each in runs if " ".join((each.text_content or "").split()) == line), None)
        if run is None or run.parent is None or self._visibility.is_hidden(run.parent) or is_in_data_row(run):
            return False
        return not any(
            each.tag in _CONTENT or "help" in (each.attributes.get("class") or "") for each in ancestors(run)
        )

    @cached_property
    def _links(self) -> list[tuple[str, LexborNode]]:
        nodes = self._tree.css("a[href]")[:_MAX_CONTROLS]
        return [(resolve(self.url, (node.attributes["href"] or "")[:500]), node) for node in nodes]

    def links_to(self, address: str) -> list[str]:
        """The texts of its links to a path with its query."""
        return [node.text() for url, node in self._links if url.endswith(address)]

    def links_below(self, path: str) -> bool:
        """Or to that very path."""
        return any(f"{path_of(url)}/".startswith(f"{path}/") for url, _ in self._links)

    @cached_property
    def headings(self) -> list[str]:
        """Its title, and its heading if it has only one."""
        headings = self._tree.css("h1, h2, h3")
        named = [*self._tree.css("head > title"), *(headings if len(headings) == 1 else ())]
        return [" ".join(each.text().split()) for each in named]

    @cached_property
    def script(self) -> str:
        return "\n".join(node.text() for node in self._tree.css("script"))

    @cached_property
    def is_blank(self) -> bool:
        return sum(map(len, self.lines)) < _BLANK_TEXT and not self.forms

    @cached_property
    def furniture(self) -> frozenset[str]:
        """The styles, scripts, images and links by which a site's pages are known as its own."""
        nodes = self._tree.css("link[href], script[src], img[src], a[href]")[:_MAX_FURNITURE]
        urls = (node.attributes.get("href") or node.attributes.get("src") or "" for node in nodes)
        names = (path_of(url[:500]).rstrip("/").rpartition("/")[2] for url in urls)
        return frozenset(names) - {"", "favicon.ico"}

    @cached_property
    def is_shell(self) -> bool:
        """It shows next to nothing until its scripts have drawn the app."""
        return self.is_document and self.is_blank and self._tree.css_first("script") is not None

    @cached_property
    def leads_to(self) -> str | None:
        """Where it sends the browser as it loads."""
        refresh = self._tree.css_first("head > meta[http-equiv=refresh i]")
        target = _REFRESH.search(refresh.attributes.get("content") or "") if refresh else None
        return target[1] if target else destination_in(self.script) if self.is_blank else None

    @cached_property
    def offers_sign_out(self) -> bool:
        return self._tree.css_first(_SIGN_OUT_LINK) is not None

    @cached_property
    def forms(self) -> list[Form]:
        form_of = {each.mem_id: form for form in self._tree.css("form") for each in form.css(_CONTROLS)}
        owners: dict[int | None, tuple[LexborNode | None, list[LexborNode]]] = {}
        for control in self._tree.css(_CONTROLS)[:_MAX_CONTROLS]:
            owner = form_of.get(control.mem_id)
            owners.setdefault(owner.mem_id if owner else None, (owner, []))[1].append(control)
        return [self._form(owner, controls) for owner, controls in owners.values()]

    def _form(self, owner: LexborNode | None, controls: list[LexborNode]) -> Form:
        names, values, passwords = set(), set(), []
        typed: dict[str, str] = {}
        written: dict[str, str] = {}
        chosen_options: dict[str, str] = {}
        asks_username = False
        for control in controls:
            tag, attributes = control.tag, control.attributes
            name = attributes.get("name") or ""
            kind = (attributes.get("type") or "text").lower() if tag == "input" else tag
            if kind in _BUTTONS or is_one_time(name):
                continue
            value = control.text() if kind == "textarea" else attributes.get("value")
            names.add(name)
            values.add(value := " ".join(value.split()) if value else "")
            if kind == "password" and not self._visibility.is_hidden(control):
                passwords.append(name)
            if kind not in _TYPED or not name:
                continue
            if kind != "select":
                written[name] = value  # An editor may hide the field that it fills.
            elif "multiple" not in attributes and (chosen := control.css_first("option[selected]")):
                chosen_options[name] = chosen.attributes.get("value", chosen.text().strip()) or ""
            if "multiple" not in attributes and not self._visibility.is_hidden(control):
                typed[name] = value
                asks_username |= attributes.get("autocomplete") == "username"
        return Form(
            id=owner.mem_id if owner else None,
            path=path_of(resolve(self.url, (owner.attributes.get("action") if owner else None) or "")),
            names=frozenset(names - {""}),
            typed=typed,
            served=written | chosen_options,
            buttons=frozenset(each.attributes.get("name") or "" for each in owner.css(_NAMED_BUTTONS))
            if owner
            else frozenset(),
            is_bare=owner is not None
            and not (owner.attributes.get("action") or owner.attributes.get("method")),
            values=frozenset(values - {""}),
            passwords=tuple(passwords),
            asks_username=bool(passwords) and (asks_username or any(map(_USERNAME.search, typed))),
            is_hidden=owner is not None and self._visibility.is_hidden(owner),
            is_aside=any(
                parent.tag in ("aside", "nav", "header", "footer") for parent in ancestors(controls[0])
            ),
        )


@lru_cache(maxsize=2)
def page_of(url: str, html: str, ignored: tuple[str, ...]) -> Page:
    """One write's reply is often a read-back too, and then the page that the next write comes from."""
    return Page(url, html, ignored)
