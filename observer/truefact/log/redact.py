"""What never reaches the log: credentials, tokens, keys, email addresses, and fields the user names."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, unquote_plus

from truefact.errors import TrueFactError

REDACTED = "[redacted]"

_SECRET_NAME = re.compile(
    r"token|secret|passw|passphrase|passcode|credential|signature|session|cookie|csrf|xsrf|nonce|jwt|bearer"
    r"|assertion|verifier|authoriz|saml|(?:api|access|private|auth|license|app|write)[-_]?key|sessid"
    r"|(?:^|[^a-z])(?:key|sig|sid|auth|pass|pwd|pw|pin|otp|code|state|ticket|hmac|hash|ssn|cvv|cvc)$",
    re.IGNORECASE,
)
# In prose and data, "state" and "code" are ordinary words; only these names mark a secret there.
_CREDENTIAL = (
    r"pass(?:word|wd|phrase)|secret|token|(?:api|access|private|secret)[-_]?key|authorization|cookie"
)
_CREDENTIAL_KEY = re.compile(rf"(?:{_CREDENTIAL})(?:[-_]?(?:hash|digest))?$", re.IGNORECASE)
_ASSIGNED_CREDENTIAL = re.compile(
    rf"""((?:{_CREDENTIAL})(?:["']\s?[:=]\s?|\s?=\s?|:\s?(?=["']|[^\s\d]{{0,64}}\d)))"""
    r"""(?!\[redacted\]|["']?\*)("[^"]*"|'[^']*'|[^\s"'&,;)}#]+)""",
    re.IGNORECASE,
)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^\s/?#]+@")
_PARAMETER = re.compile(r"([?&#;])([^\s?&#;=]{1,200})=([^\s&#\"<>]*)")
_KNOWN_SECRET = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,30}PRIVATE KEY-----|$)"
    r"|\b(?:Bearer|Basic) (?=[A-Za-z]{0,64}[\d._~+/=-]|[A-Za-z]{20})[\w.~+/=-]{8,}"
    r"|(?<![\w-])eyJ[\w-]{6,}\.[\w-]{4,}\.[\w-]*"
    r"|(?<![A-Za-z0-9])(?:[sr]k_(?:live|test)_|sk-|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_"
    r"|AIza|ya29\.|shp(?:at|ss)_)(?=[\w-]{0,64}[\dA-Z])[\w-]{10,}"
    r"|\b(?:AKIA|ASIA)[0-9A-Z]{16}\b"
    r"|(?<=_secret_)[A-Za-z0-9]{10,}"
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+(?:@|%40|%2540)[\w-]{1,63}(?:\.[\w-]{1,63}){0,8}\.[^\W\d_]{2,}")
_LONG_WORD = re.compile(r"[A-Za-z0-9_-]{24,}")
_HEX_RUN = re.compile(r"[0-9a-fA-F]{32}")
_CHARACTER_RUN = re.compile(r"[a-z]+|[A-Z][a-z]*|\d+")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class Redactor:
    """`fields` are names, in any case, or `/regular expressions/`."""

    def __init__(self, fields: Iterable[str | re.Pattern[str]] = ()) -> None:
        self._fields = [_field_pattern(field) for field in ([fields] if isinstance(fields, str) else fields)]
        self._cached_scrub = lru_cache(maxsize=512)(self._scrub)

    def scrub(self, text: str) -> str:
        """The text without its secrets."""
        return self._cached_scrub(text) if len(text) < 2048 else self._scrub(text)

    def masks(self, name: str) -> bool:
        """Whether a field or key of this name has its value masked."""
        return bool(_CREDENTIAL_KEY.search(name)) or self._is_named(name)

    def mask_fields(self, data: Any) -> Any:
        """A user's JSON data, with the value of each masked key starred out at any depth."""
        if isinstance(data, dict):
            return {
                key: starred(value) if self.masks(str(key)) else self.mask_fields(value)
                for key, value in data.items()
            }
        if isinstance(data, list | tuple):
            return [self.mask_fields(item) for item in data]
        return data

    def _is_named(self, name: str) -> bool:
        return any(field.search(name) for field in self._fields)

    def _scrub(self, text: str) -> str:
        if "@" in text:
            text = _URL_CREDENTIALS.sub("", text)
        if "=" in text:
            text = _PARAMETER.sub(self._scrub_parameter, text)
        if "@" in text or "%" in text:
            text = _EMAIL.sub(REDACTED, text)
        text = _KNOWN_SECRET.sub(REDACTED, text)
        text = _ASSIGNED_CREDENTIAL.sub(rf"\1{REDACTED}", text)
        return _LONG_WORD.sub(lambda word: REDACTED if _looks_random(word[0]) else word[0], text)

    def _scrub_parameter(self, parameter: re.Match[str]) -> str:
        separator, name, value = parameter.groups()
        plain_name = unquote_plus(name)
        if self._is_named(plain_name):
            value = starred(unquote_plus(value))
        elif value and (_SECRET_NAME.search(plain_name.rstrip("]")) or self._nests_secret(value)):
            value = REDACTED
        return f"{separator}{name}={value}"

    def _nests_secret(self, value: str) -> bool:
        """A URL or JSON inside a parameter, as in `?next=%2Freset%3Ftoken%3D...`."""
        for _ in range(3):
            value = unquote(value)
        names = re.findall(r"[?&#;\"]([\w.\[\]-]{1,64})(?:=|\":)", value)
        return (
            any(_SECRET_NAME.search(name) or self._is_named(name) for name in names)
            or _URL_CREDENTIALS.search(value) is not None
            or _KNOWN_SECRET.search(value) is not None
        )


def starred(value: Any) -> Any:
    """The same shape and length, with nothing to read."""
    if isinstance(value, dict):
        return {key: starred(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [starred(item) for item in value]
    return None if value is None else "*" * len(str(value))


def _looks_random(word: str) -> bool:
    """Tokens switch between cases and digits far more often than names and slugs do. UUIDs are ids."""
    if _HEX_RUN.search(word):
        return True
    word = _UUID.sub("", word)
    if len(word) < 24 or (word.islower() and max(map(len, re.split("[-_]", word))) < 26):
        return False
    runs = _CHARACTER_RUN.findall(word)
    return not word.replace("_", "").isalpha() and len(runs) * 3.5 > len(word) and _has_mixed_runs(word, runs)


def _has_mixed_runs(word: str, runs: list[str]) -> bool:
    """False for dates and SHOUTED_NAMES, whose runs are short for other reasons."""
    return sum(run.isdigit() for run in runs) * 2 <= len(runs) + 1 and not (word.isupper() and "_" in word)


def _field_pattern(field: str | re.Pattern[str]) -> re.Pattern[str]:
    if isinstance(field, re.Pattern):
        return field
    written = re.fullmatch(r"/(.+)/i?", field)
    try:
        return re.compile(written[1] if written else rf"(?:^|[.\[]){re.escape(field)}\]?$", re.IGNORECASE)
    except re.error as error:
        raise TrueFactError(
            f"the field to redact {field} is not a valid regular expression: {error}",
            "Give a plain name, or correct the pattern between the slashes.",
        ) from None
