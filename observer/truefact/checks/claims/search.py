"""Search results from a SearXNG endpoint that the user names, or from the Brave Search API."""

import html
import os
import re
from typing import Any
from urllib.parse import urlencode

import msgspec

from truefact.base.errors import TrueFactError
from truefact.base.http import without_credentials
from truefact.checks.claims.access import Access
from truefact.checks.claims.fetch import fetch
from truefact.checks.claims.report import Report
from truefact_rules.base.text import text_of
from truefact_rules.web.http import Reply

MAX_RESULTS = 20
_BRAVE_URL = "https://api.search.brave.com/res/v1/web/search"
_MAX_BYTES = 5_000_000
_HIGHLIGHT = re.compile(r"</?(?:strong|b|em|span)\b[^<>]*>")
# What SearXNG adds to every result. An offline engine's own fields are whatever is left.
_BOOKKEEPING = frozenset(
    "engine engines template score category positions parsed_url pretty_url title url".split()
)


async def search(
    query: str, *, searxng: str | None, brave: bool = False, limit: int, timeout: float
) -> Report:
    """SearXNG if one is named, else Brave if there is a key. The user chose these, so they may be private."""
    query = query.encode(errors="replace").decode()
    if not query.strip():
        raise TrueFactError("the query is empty", "Give some words to search for.")
    if not 1 <= limit <= MAX_RESULTS:
        raise TrueFactError(f"{limit} results were asked for", f"Ask for between 1 and {MAX_RESULTS}.")
    endpoint = None if brave else searxng or os.environ.get("TRUEFACT_SEARXNG")
    found = await (_searxng(endpoint, query, timeout) if endpoint else _brave(query, limit, timeout))
    results = [{"rank": rank, **result} for rank, result in enumerate(found[:limit], 1)]
    return {"query": query, "provider": "searxng" if endpoint else "brave", "results": results}


async def _searxng(endpoint: str, query: str, timeout: float) -> list[Report]:
    shown = without_credentials(endpoint)
    if not re.match("https?://", endpoint, re.I):
        raise TrueFactError(f"{shown} is not an http(s) URL", "Give --searxng as http://localhost:8888.")
    base, _, settings = endpoint.partition("?")
    parameters = "&".join(filter(None, (settings, urlencode({"q": query, "format": "json"}))))
    reply = await _get(f"{base.rstrip('/').removesuffix('/search')}/search?{parameters}", timeout, {})
    fix = "Check that it is a SearXNG endpoint, and that its settings.yml lists json under search.formats."
    answer = _json(reply, shown, fix)
    if not isinstance(answer.get("results"), list):
        raise TrueFactError(f"{shown} answered without a list of results", fix)
    if not answer["results"] and (failed := answer.get("unresponsive_engines")):
        raise TrueFactError(
            f"{shown} found nothing, and its engines failed: {str(failed)[:200]}", "Try again later."
        )
    return [
        _result(
            each,
            each.get("content")
            or " ".join(
                str(each[name]) for name in each if name not in _BOOKKEEPING and isinstance(each[name], str)
            ),
        )
        for each in answer["results"]
        if isinstance(each, dict)
    ]


async def _brave(query: str, limit: int, timeout: float) -> list[Report]:
    key = (os.environ.get("BRAVE_API_KEY") or "").strip()
    if not key:
        raise TrueFactError(
            "no search provider is set", "Name a SearXNG endpoint with --searxng URL, or set BRAVE_API_KEY."
        )
    if not re.fullmatch("[!-~]+", key):
        raise TrueFactError("BRAVE_API_KEY holds characters that no key has", "Copy the key again.")
    url = f"{os.environ.get('TRUEFACT_BRAVE_URL') or _BRAVE_URL}?{urlencode({'q': query, 'count': limit})}"
    reply = await _get(url, timeout, {"X-Subscription-Token": key})
    web = _json(reply, "the Brave API", "Check BRAVE_API_KEY and its plan's limits.").get("web")
    results = web.get("results") if isinstance(web, dict) else None
    listed = results if isinstance(results, list) else []
    return [_result(each, each.get("description")) for each in listed if isinstance(each, dict)]


async def _get(url: str, timeout: float, secret: dict[str, str]) -> Reply:
    """A redirect would carry the key to another host."""
    headers = {"Accept": "application/json", **secret}
    return await fetch(
        url,
        Access(),
        accepts=lambda _: True,
        max_bytes=_MAX_BYTES,
        timeout=timeout,
        headers=headers,
        follow=not secret,
    )


def _json(reply: Reply, provider: str, fix: str) -> Report:
    if reply.status != 200:
        advice = "It limits how often it may be asked; wait and try again." if reply.status == 429 else fix
        raise TrueFactError(f"{provider} answered HTTP {reply.status}", advice)
    try:
        return msgspec.json.decode(text_of(reply.body or b""), type=dict[str, Any])
    except (ValueError, RecursionError):
        raise TrueFactError(f"{provider} did not answer with JSON", fix) from None


def _result(found: Report, snippet: object) -> Report:
    url = found.get("url")
    return {
        "title": _plain(found.get("title")),
        "url": url if isinstance(url, str) else None,
        "snippet": _plain(snippet),
    }


def _plain(text: object) -> str:
    return " ".join(html.unescape(_HIGHLIGHT.sub("", text[:2000])).split()) if isinstance(text, str) else ""
