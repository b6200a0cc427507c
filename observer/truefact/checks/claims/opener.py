"""From a target to a Document: a file, a plain fetch, a rendering, or a tab."""

import re
from typing import Literal

import trio
from msgspec import Struct

from truefact.base.errors import TrueFactError, suggest
from truefact.checks.claims.access import Access
from truefact.checks.claims.document import MAX_BYTES, Document, is_text_type, not_text
from truefact.checks.claims.fetch import fetch
from truefact.checks.claims.files import file_bytes, path_of
from truefact.checks.claims.sheets import read_sheets
from truefact_rules.claims.html.source import declared_text, text_as_html
from truefact_rules.claims.page import ScriptNeed

Render = Literal["auto", "always", "never"]
DEFAULT_TIMEOUT_S = 15.0

_PLAIN_SUFFIXES = (".txt", ".md", ".markdown", ".json", ".csv", ".log", ".rst")


class Opener(Struct, frozen=True):
    access: Access = Access()
    render: Render = "auto"
    port: int | None = None
    timeout: float = DEFAULT_TIMEOUT_S

    async def open(self, target: str | None) -> Document:
        if self.render not in ("auto", "always", "never"):
            raise TrueFactError(
                f"render cannot be {self.render!r}", suggest(str(self.render), ("auto", "always", "never"))
            )
        if self.port is not None:
            from truefact.checks.claims.browser import read_tab

            return await read_tab(self.port, target, self.timeout)
        if not target or not target.strip():
            raise TrueFactError("no page is named", "Give a URL or an HTML file, or --port for an open tab.")
        is_url = re.match(r"\s*https?://", target, re.I)
        document = await (self._fetch(target.strip()) if is_url else self._read_file(target))
        if self.render == "always":
            return await self._render(document)
        return await self.rendered_if(document, ScriptNeed.NEEDED)

    async def rendered_if(self, document: Document, need: ScriptNeed) -> Document:
        """Left to itself, it falls back on the markup when Chrome fails, and notes that."""
        if self.render != "auto" or document.rendered or document.status >= 400:
            return document
        if document.page.script is not need:
            return document
        try:
            return await self._render(document)
        except TrueFactError as error:
            document.notes.append(f"the page uses script, and was read without it: {error.cause}")
            return document

    async def _render(self, document: Document) -> Document:
        from truefact.checks.claims.browser import render

        return await render(document.url, self.access, self.timeout)

    async def _fetch(self, url: str) -> Document:
        wants = {"Accept": "text/html,application/xhtml+xml,text/*;q=0.8,*/*;q=0.1"}
        reply = await fetch(
            url, self.access, accepts=is_text_type, max_bytes=MAX_BYTES, timeout=self.timeout, headers=wants
        )
        plain = reply.media_type != "" and "html" not in reply.media_type
        text = declared_text(reply.body or b"", reply.charset)
        return await self._document(reply.url, text, plain, reply.status)

    async def _read_file(self, target: str) -> Document:
        scheme = re.match(r"([a-z][a-z0-9+-]+):(?://|(?<=data:)|(?<=about:)|(?<=javascript:))", target, re.I)
        if scheme and scheme[1].lower() != "file":
            raise TrueFactError(f"{scheme[1]}: addresses are refused", "Give an http(s) URL or an HTML file.")
        self.access.check_file()
        path = path_of(target)
        text = declared_text(await trio.to_thread.run_sync(file_bytes, path, MAX_BYTES))
        return await self._document(path.resolve().as_uri(), text, path.suffix.lower() in _PLAIN_SUFFIXES)

    async def _document(self, url: str, text: str | None, plain: bool, status: int = 200) -> Document:
        if text is None:
            raise not_text(url)
        sheets, unread = ([], 0) if plain else await read_sheets(text, url, self.access)

        def build() -> Document:
            return Document(url, text_as_html(text) if plain else text, sheets=sheets, status=status)

        document = await trio.to_thread.run_sync(build, abandon_on_cancel=True)
        if "\ufffd" in text:
            document.notes.append(
                "some of its characters could not be read: save it as UTF-8, or declare its charset"
            )
        if unread:
            document.notes.append(
                f"{unread} of its style sheets could not be read, so hidden text may have counted"
            )
        return document
