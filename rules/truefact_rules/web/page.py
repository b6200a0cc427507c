"""What matters in a page or fragment: its marks, its forms and its text."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from truefact_rules.base.urls import path_of, resolve
from truefact_rules.web.identity import is_one_time
from truefact_rules.web.lines import Line, find_lines
from truefact_rules.web.marks import MAX_MARKS, Mark, find_marks
from truefact_rules.web.markup import Visibility, ancestors, parse_html
from truefact_rules.web.scripts import Effects, effects_of
from truefact_rules.web.signin import is_sign_in_form

_MAX_CONTROLS = 3000
_MAX_FURNITURE = 300
_SHELL_TEXT = 40
_DOCUMENT = re.compile(r"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)
_REFRESH = re.compile(r"url\s?=\s?['\"]?([^'\"]+)", re.IGNORECASE)
_RUN_TYPES = (None, "", "module", "text/javascript", "application/javascript")
_BUTTONS = ("submit", "button", "image", "reset")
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
    values: frozenset[str]
    passwords: tuple[str, ...]
    asks_username: bool
    is_aside: bool

    @property
    def is_sign_in_shaped(self) -> bool:
        return is_sign_in_form(passwords=len(self.passwords), others=len(self.typed))


class Page:
    """A page past the parser's limits is not `readable`, and seems empty."""

    def __init__(self, url: str, html: str, script: str = "") -> None:
        self.url = url
        self.is_document = _DOCUMENT.search(html, 0, 2000) is not None
        self._script = script
        if "<turbo-stream" in html[:1000]:  # Its templates are what it puts on the page.
            html = re.sub(r"</?template>", "", html)
        tree = parse_html(html)
        self.readable = tree is not None
        self._tree = tree if tree is not None else LexborHTMLParser("")
        self._visibility = Visibility(self._tree)

    @cached_property
    def marks(self) -> list[Mark]:
        return [*find_marks(self._tree, self._visibility), *self.effects.marks]

    @cached_property
    def effects(self) -> Effects:
        inline = (node for node in self._tree.css("script") if node.attributes.get("type") in _RUN_TYPES)
        return effects_of([self._script, *(node.text() for node in inline)])

    @cached_property
    def lines(self) -> list[Line]:
        return find_lines(self._tree, self._visibility)

    @cached_property
    def title(self) -> str:
        title = self._tree.css_first("title")
        return " ".join(title.text().split()) if title else ""

    @cached_property
    def furniture(self) -> frozenset[str]:
        """The styles, scripts, images and links by which a site's pages are known as its own."""
        nodes = self._tree.css("link[href], script[src], img[src], a[href]")[:_MAX_FURNITURE]
        urls = (node.attributes.get("href") or node.attributes.get("src") or "" for node in nodes)
        names = (path_of(url[:500]).rstrip("/").rpartition("/")[2] for url in urls)
        return frozenset(names) - {"", "favicon.ico"}

    @cached_property
    def is_shell(self) -> bool:
        """It shows next to nothing until the scripts that it loads have run."""
        is_blank = len(self.text) < _SHELL_TEXT and not self.forms
        draws = self._tree.css_first("script[src], body > div:empty, body > [id]:empty") is not None
        return self.is_document and is_blank and draws and self._tree.css_first("script") is not None

    @cached_property
    def leads_to(self) -> str | None:
        """Where it sends the browser as it loads."""
        refresh = self._tree.css_first("head > meta[http-equiv=refresh i]")
        target = _REFRESH.search(refresh.attributes.get("content") or "") if refresh else None
        return target[1] if target else self.effects.destination

    @cached_property
    def text(self) -> str:
        body = self._tree.body
        return self._visibility.text(body, 200_000) if body else ""

    @cached_property
    def content(self) -> str:
        """The text without its messages."""
        return self.text_without(mark.text for mark in self.marks if mark.is_message)

    def text_without(self, messages: Iterable[str]) -> str:
        text = self.text
        for message in islice(messages, MAX_MARKS):
            text = text.replace(message, " ")
        return text

    @cached_property
    def offers_sign_out(self) -> bool:
        return self._tree.css_first(_SIGN_OUT_LINK) is not None

    @cached_property
    def forms(self) -> list[Form]:
        owners: dict[int | None, tuple[LexborNode | None, list[LexborNode]]] = {}
        for control in self._tree.css("input, textarea, select")[:_MAX_CONTROLS]:
            owner = next((parent for parent in ancestors(control) if parent.tag == "form"), None)
            owners.setdefault(owner.mem_id if owner else None, (owner, []))[1].append(control)
        return [self._form(owner, controls) for owner, controls in owners.values()]

    def _form(self, owner: LexborNode | None, controls: list[LexborNode]) -> Form:
        names, values, passwords = set(), set(), []
        typed: dict[str, str] = {}
        asks_username = False
        for control in controls:
            attributes = control.attributes
            name = attributes.get("name") or ""
            kind = (attributes.get("type") or "text").lower() if control.tag == "input" else control.tag
            if kind in _BUTTONS or is_one_time(name):
                continue
            value = " ".join(
                (control.text() if kind == "textarea" else attributes.get("value") or "").split()
            )
            names.add(name)
            values.add(value)
            if kind == "password" and not self._visibility.is_hidden(control):
                passwords.append(name)
            elif kind in _TYPED and name and not self._visibility.is_hidden(control):
                typed[name] = value
                asks_username |= attributes.get("autocomplete") == "username" or bool(_USERNAME.search(name))
        return Form(
            id=owner.mem_id if owner else None,
            path=path_of(resolve(self.url, (owner.attributes.get("action") if owner else None) or "")),
            names=frozenset(names - {""}),
            typed=typed,
            values=frozenset(values - {""}),
            passwords=tuple(passwords),
            asks_username=asks_username,
            is_aside=any(
                parent.tag in ("aside", "nav", "header", "footer") for parent in ancestors(controls[0])
            ),
        )
