"""Taking URLs apart. Unlike urllib's, these functions never raise on a strange URL."""

import re
from functools import lru_cache
from urllib.parse import urljoin

_PARTS = re.compile(r"(?:([a-zA-Z][\w+.-]*)://(?:[^/?#]*@)?([^/?#]*))?([^?#]*)(?:\?([^#]*))?")
_HTTP_SCHEME = {"ws": "http", "wss": "https"}
_DEFAULT_PORT = {"http": ":80", "https": ":443"}


@lru_cache(maxsize=64)  # Every rule asks about the same few URLs in turn.
def _parts(url: str) -> tuple[str, ...]:
    parts = _PARTS.match(url)
    assert parts is not None
    return parts.groups("")


@lru_cache(maxsize=64)
def origin_of(url: str) -> str:
    """The origin, or "" if there is none. A socket or blob belongs to its http(s) origin."""
    scheme, host, _, _ = _parts(url.removeprefix("blob:"))
    if not scheme:
        return ""
    scheme = _HTTP_SCHEME.get(scheme.lower(), scheme.lower())
    return f"{scheme}://{host.lower().removesuffix(_DEFAULT_PORT.get(scheme, ''))}"


def host_of(url: str) -> str:
    """The host, with its port unless that is the default."""
    return origin_of(url).partition("://")[2]


def hostname_of(url: str) -> str:
    host = host_of(url)
    return (host if host.endswith("]") else host.rpartition(":")[0] or host).removesuffix(".")


def path_of(url: str) -> str:
    return _parts(url)[2] or "/"


def query_of(url: str) -> str:
    return _parts(url)[3]


def resolve(base: str, reference: str) -> str:
    """An absolute URL without its fragment."""
    try:
        return urljoin(base, reference.strip()).partition("#")[0]
    except ValueError:
        return reference
