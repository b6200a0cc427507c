"""A page as it was retrieved."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

from truefact.base.errors import TrueFactError
from truefact.log.records import timestamp
from truefact_rules.claims.html.layout import visible_html
from truefact_rules.claims.html.outline import read_page
from truefact_rules.claims.retrieve import Index
from truefact_rules.web.limits import TooComplex

MAX_BYTES = 20_000_000
_TEXT_TYPES = ("", "application/xhtml+xml", "application/json", "application/xml")


class Document:
    def __init__(
        self,
        url: str,
        html: str,
        *,
        sheets: Sequence[str] = (),
        status: int = 200,
        rendered: bool = False,
        retrieved_at: str | None = None,
    ) -> None:
        if len(html) > MAX_BYTES:
            raise too_large(url)
        self.url, self.html, self.sheets = url, html, sheets
        self.status, self.rendered = status, rendered
        self.retrieved_at = retrieved_at or timestamp()
        self.notes: list[str] = []
        try:
            self.page = read_page(html, url, sheets)
        except TooComplex as limit:
            raise too_complex(url, str(limit)) from None

    @cached_property
    def index(self) -> Index:
        return Index(self.page)

    @cached_property
    def text_hash(self) -> str:
        """SHA-256 of the visible text, a block to a line."""
        return hashlib.sha256(self.page.text.encode(errors="replace")).hexdigest()

    @cached_property
    def visible_html(self) -> str:
        return visible_html(self.html, self.url, self.sheets)

    @property
    def citation(self) -> dict[str, str]:
        return {"url": self.url, "retrievedAt": self.retrieved_at}

    def require_success(self) -> "Document":
        """An error page says nothing of the page that was asked for."""
        if self.status >= 400:
            signed_in = "If it needs signing in, open it in Chrome and use --port."
            fix = signed_in if self.status in (401, 403) else "Check the address."
            raise TrueFactError(f"{self.url} answered HTTP {self.status}", fix)
        return self


def is_text_type(media_type: str) -> bool:
    is_text = media_type.startswith("text/") or media_type in _TEXT_TYPES or media_type.endswith("+json")
    return is_text and media_type != "text/event-stream"


def not_text(what: str, kind: str = "binary data") -> TrueFactError:
    return TrueFactError(f"{what} is {kind}, not a text page", "Give an HTML or plain text page.")


def too_large(what: str, limit: int = MAX_BYTES) -> TrueFactError:
    return TrueFactError(
        f"{what} is too large: the limit is {limit // 1_000_000} MB", "Give a smaller page, or a part of it."
    )


def too_complex(what: str, problem: str) -> TrueFactError:
    return TrueFactError(f"{what} {problem}", "Give a simpler page, or a part of it.")
