"""When two requests are attempts at the same write."""

import re
from hashlib import blake2b
from typing import Any

import msgspec

from truefact_rules.base.urls import origin_of
from truefact_rules.web.http import Request

_ONE_TIME_NAME = re.compile(
    r"csrf|xsrf|nonce$|^_token$|authenticity_token|RequestVerificationToken|form_?(?:token|key)$"
    r"|captcha[-_]?(?:response|token)|turnstile-response|^_$",
    re.IGNORECASE,
)
_BOUNDARY = re.compile(r'boundary="?([^";]+)', re.IGNORECASE)
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def idempotency_key(request: Request) -> str | None:
    headers = request.headers
    return headers.get("idempotency-key") or headers.get("x-idempotency-key") or None


def fingerprint(request: Request, identity: object = None) -> bytes | None:
    """Of method, URL and body, without what changes on every send. None when the body is unknown.

    `identity` stands in for the body when a dialect has taken its RPC ids out.
    """
    if request.body is None:
        return None
    query = [
        pair for pair in request.url.partition("?")[2].split("&") if not is_one_time(pair.partition("=")[0])
    ]
    return digest(
        request.method, origin_of(request.url) + request.path, query, content=_content(request, identity)
    )


def digest(*parts: object, content: bytes = b"") -> bytes:
    return blake2b(ascii(parts).encode() + content, digest_size=16).digest()


def part_key(context: str, part_of: str) -> bytes:
    """Shared by the parts of one upload."""
    return digest("part of", context, part_of)


def is_one_time(name: str) -> bool:
    return _ONE_TIME_NAME.search(name) is not None


def _content(request: Request, identity: object) -> bytes:
    body = request.body or b""
    if identity is None and request.media_type.startswith("multipart/"):
        # Chrome leaves out a file's bytes, so the parts' headers, with its name, must count too.
        boundary = _BOUNDARY.search(request.headers["content-type"])
        parts = body.split(boundary[1].encode(errors="replace")) if boundary else [body]
        return b"".join(part for part in parts if not _is_one_time_part(part))
    if identity is None and request.fields and request.json is None:
        return ascii([field for field in request.fields if not is_one_time(field[0])]).encode()
    value = request.json if identity is None else identity
    if isinstance(value, dict | list) or identity is not None:
        try:
            return _encode_sorted(_without_one_time(value, depth=3))
        except (ValueError, TypeError, RecursionError):
            return body
    return body


def _is_one_time_part(part: bytes) -> bool:
    name = re.search(rb'[; ]name="([^"]*)"', part[:300])
    return name is not None and is_one_time(name[1].decode(errors="replace"))


def _without_one_time(value: Any, depth: int) -> Any:
    if not depth or not isinstance(value, dict):
        return value
    return {key: _without_one_time(item, depth - 1) for key, item in value.items() if not is_one_time(key)}
