"""What a request's headers present to prove who sent it."""

import re
from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote

_NAME = re.compile(
    r"(?:auth(?:orization|entication)?|token|secret|password|otp|jwt|nonce|[cx]srf|sess(?:ion)?(?:[-_]?id)?|sid"
    r"|(?:api|app|access|auth|secret|private|master|subscription|functions|sess(?:ion)?)[-_]?key)$",
    re.IGNORECASE,
)
_SHORTEST, _MAX_PARTS = 6, 8
_WORDS_OR_NUMBER = re.compile(r"[A-Za-z][a-z_ -]{,14}|\d{,9}")
_TOKEN = re.compile(r"(?!/|http)[\w.+/=:|~-]{16,}", re.ASCII)
_PART = re.compile(r"[\w-]{16,}", re.ASCII)
_BREAK_IN_A_WORD = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z](?![a-z]{2}))")


def credentials_in(headers: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(
        each for name, text in headers.items() if _has_credentials(name) for each in _values(name, text)
    )


@lru_cache(maxsize=256)
def _has_credentials(header: str) -> bool:
    return header == "cookie" or _NAME.search(header) is not None


@lru_cache(maxsize=64)  # Most requests present what the last one did.
def _values(header: str, text: str) -> list[str]:
    """A server may repeat only a part, such as the id in a signed cookie, so the long parts count too."""
    if header == "cookie":
        cookies = (unquote(each).partition("=") for each in re.split(r"[;\n]", text))
        values = [value for name, _, value in cookies if _is_a_session(name.strip(), value.strip('"'))]
    else:
        values = [re.sub(r"^[\w-]+ ", "", each) for each in text.split("\n")]  # Without "Bearer".
    values += [part for value in values for part in _PART.findall(value)[:_MAX_PARTS] if _is_random(part)]
    values = [value for value in values if len(value) >= _SHORTEST]
    if text.lower().startswith("basic "):
        with suppress(ValueError):
            user, _, password = b64decode(text[6:]).decode().partition(":")
            values.append(password or user)  # Some APIs take their key as the user's name.
    return values


def _is_a_session(cookie: str, value: str) -> bool:
    """Apps name theirs as they like, so a random value is enough. `lang=en` and `session=expired` are not."""
    return not _WORDS_OR_NUMBER.fullmatch(value) if _NAME.search(cookie) else _is_random(value)


def _is_random(value: str) -> bool:
    return _TOKEN.fullmatch(value) is not None and len(_BREAK_IN_A_WORD.findall(value)) > 2
