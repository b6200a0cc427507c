"""Which hosts are the page's own without further evidence: its site, and the origins that the user names."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from msgspec import Struct

from truefact_rules.base.urls import hostname_of, origin_of
from truefact_rules.traffic.events import Source

_ORIGIN = re.compile(
    r"(?:(?P<scheme>https?|wss?)://)?(?P<host>\*|(?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:.]+\])"
    r"(?::(?P<port>\d{1,5}))?/?",
    re.IGNORECASE,
)
_LOOPBACK = re.compile(r"(?:.*\.)?localhost|127(?:\.\d+){3}|\[::1\]|0\.0\.0\.0")
_ADDRESS = re.compile(r"[\d.]+|\[.*")
_DEFAULT_PORTS = {"http": 80, "https": 443}


class OriginPattern(Struct, frozen=True):
    """A scheme or port of None is any."""

    text: str
    scheme: str | None
    host: str
    port: int | None

    def covers(self, origin: "OriginPattern") -> bool:
        wildcard = self.host.startswith("*") and origin.host.endswith(self.host[1:])
        return (
            (wildcard or self.host == origin.host)
            and self.scheme in (None, origin.scheme)
            and self.port in (None, origin.port)
        )


def parse_origin(text: str) -> OriginPattern | None:
    """From `host`, `host:port`, a full origin, `*.example.com` or `*`; None for anything else."""
    parts = _ORIGIN.fullmatch(text)
    if not parts or not 0 < int(parts["port"] or 1) < 65536:
        return None
    scheme = parts["scheme"].lower().replace("ws", "http") if parts["scheme"] else None
    port = int(parts["port"]) if parts["port"] else _DEFAULT_PORTS.get(scheme or "")
    try:
        host = parts["host"].lower() if text.isascii() else parts["host"].encode("idna").decode()
    except UnicodeError:
        return None
    return OriginPattern(text, scheme, host, port)


def is_named(url: str, patterns: Iterable[OriginPattern]) -> bool:
    origin = parse_origin(origin_of(url))
    return any(pattern.text == "*" or (origin and pattern.covers(origin)) for pattern in patterns)


def is_same_site(url: str, other: str) -> bool:
    """By registrable domain, whatever the scheme and port. All of loopback is one site."""
    return _are_one_site(hostname_of(url), hostname_of(other))


@lru_cache(maxsize=256)
def _are_one_site(host: str, other: str) -> bool:
    if host == other or (_LOOPBACK.fullmatch(host) and _LOOPBACK.fullmatch(other)):
        return True
    if _ADDRESS.fullmatch(host) or host.split(".")[-2:] != other.split(".")[-2:]:
        return False
    site = _suffixes().privatesuffix(host)
    return site is not None and site == _suffixes().privatesuffix(other)


@cache
def _suffixes() -> Any:
    """Loaded when first needed, which for most runs is never."""
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def in_scope(
    url: str, source: Source, patterns: Iterable[OriginPattern], *, is_form: bool, frame_was_used: bool
) -> bool:
    """`frame_was_used`: a user action has been seen in the frame that sent it."""
    origin, page_origin = origin_of(url), origin_of(source.page_url)
    return (
        is_same_site(url, page_origin)
        or not page_origin  # Nothing shows that it is someone else's, so it is judged.
        or (is_form and source.is_top_frame)
        or (frame_was_used and origin == origin_of(source.frame_url))
        or is_named(url, patterns)
    )
