"""The style sheets that a page links to or imports. They decide what it hides."""

from contextlib import suppress

import trio

from truefact.base.errors import TrueFactError
from truefact.checks.claims.access import Access
from truefact.checks.claims.document import is_text_type
from truefact.checks.claims.fetch import fetch
from truefact.checks.claims.files import file_bytes, path_of
from truefact_rules.claims.html.linked_sheets import import_urls, sheet_urls
from truefact_rules.claims.html.source import declared_text

MAX_SHEETS = 40
_MAX_BYTES, _MAX_IMPORT_DEPTH, _TIMEOUT_S = 2_000_000, 4, 4


async def read_sheets(html: str, page_url: str, access: Access) -> tuple[list[str], int]:
    """Their texts in the order of the cascade, and how many could not be read."""
    asked: set[str] = set()
    texts: dict[tuple[int, ...], str] = {}  # By the position of each link or import on the way to it.

    def ask_for(addresses: list[str], place: tuple[int, ...]) -> None:
        for position, address in enumerate(addresses):
            is_new = address not in asked
            asked.add(address)
            if is_new and len(asked) <= MAX_SHEETS and len(place) <= _MAX_IMPORT_DEPTH:
                nursery.start_soon(read, address, (*place, position))

    async def read(address: str, place: tuple[int, ...]) -> None:
        with suppress(TrueFactError):
            if (text := await _text_of(address, page_url, access)) is not None:
                imports = import_urls(text, address)
                texts[(*place, len(imports))] = text  # A sheet comes after what it imports.
                ask_for(imports, place)

    async with trio.open_nursery() as nursery:
        ask_for(sheet_urls(html, page_url), ())
    return [texts[place] for place in sorted(texts)], len(asked) - len(texts)


async def _text_of(address: str, page_url: str, access: Access) -> str | None:
    """A page reaches only sheets of its own kind: files or the web."""
    if page_url.startswith("file:") and address.startswith("file:"):
        return declared_text(file_bytes(path_of(address), _MAX_BYTES))
    if not (page_url.startswith("http") and address.startswith("http")):
        return None
    reply = await fetch(address, access, accepts=is_text_type, max_bytes=_MAX_BYTES, timeout=_TIMEOUT_S)
    return declared_text(reply.body or b"", reply.charset) if reply.ok else None
