"""Keeping the values of masked fields out of everything that is written about them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, Self
from urllib.parse import quote, quote_plus

from truefact_rules.base.values import ABSENT, Path, as_json, as_text

_MAX_SECRETS = 2000
_MAX_EMBEDDED = 1 << 20


class Mask:
    """Stars out masked fields, and their values wherever else they are repeated, as in an error message.

    `is_masked` judges a field's name. `sources` are all the data that the values may be learnt from.
    """

    def __init__(self, is_masked: Callable[[str], bool], *sources: Any) -> None:
        self._is_masked = is_masked
        self._judged: dict[str, bool] = {}
        secrets = dict.fromkeys(secret for source in sources for secret in self._secrets(source, False))
        kept = islice(secrets, _MAX_SECRETS)
        self._secrets_in_text = _any_of({spelling for secret in kept for spelling in _spellings(secret)})

    @classmethod
    def of_values(cls, values: Iterable[str]) -> Self:
        """For values that are known to be secret, whatever they were called."""
        return cls(lambda _: True, {"": list(values)})

    def text(self, text: str) -> str:
        if self._secrets_in_text is None:
            return text
        return self._secrets_in_text.sub(lambda found: "*" * len(found[0]), text)

    def data(self, data: Any, path: Path = ()) -> Any:
        """JSON that is safe to store. `path` is where `data` lies in its record."""
        return self._masked(data, any(self._masks(str(name)) for name in path))

    def _masks(self, name: str) -> bool:
        if name not in self._judged:
            self._judged[name] = self._is_masked(name)
        return self._judged[name]

    def _masked(self, data: Any, hidden: bool) -> Any:
        if hidden or data is None or data is ABSENT:
            return starred(data)
        if isinstance(data, dict):
            return {key: self._masked(item, self._masks(key)) for key, item in data.items()}
        if isinstance(data, list):
            return [self._masked(item, False) for item in data]
        value = as_json(data)
        return self.text(value) if isinstance(value, str) else value

    def _secrets(self, data: Any, hidden: bool) -> Iterator[str]:
        if isinstance(data, dict):
            for key, item in data.items():
                yield from self._secrets(item, hidden or self._masks(key))
        elif isinstance(data, list):
            for item in data:
                yield from self._secrets(item, hidden)
        elif hidden and data is not None and data is not ABSENT and not isinstance(data, bool):
            yield data.pattern if isinstance(data, re.Pattern) else as_text(data)
        elif isinstance(data, str) and data.startswith(("{", "[")) and len(data) < _MAX_EMBEDDED:
            try:  # Tools often answer with JSON as text, and databases hold it in columns.
                yield from self._secrets(json.loads(data), False)
            except (ValueError, RecursionError):
                return


def starred(data: Any) -> Any:
    """The same shape and length, with nothing to read."""
    if isinstance(data, dict):
        return {key: starred(item) for key, item in data.items()}
    if isinstance(data, list):
        return [starred(item) for item in data]
    return data if data is None or data is ABSENT else "*" * len(as_text(data))


def _spellings(text: str) -> set[str]:
    """As a URL, a form, a page, JSON and Python write it."""
    from html import escape

    in_urls = (quote(text, safe="", errors="replace"), quote_plus(text, errors="replace"))
    escaped = (json.dumps(text), json.dumps(text, ensure_ascii=False), repr(text), ascii(text))
    return {text, " ".join(text.split()), escape(text), *in_urls, *(form[1:-1] for form in escaped)} - {""}


def _any_of(secrets: set[str]) -> re.Pattern[str] | None:
    """A short value is sought only as a whole word, or a PIN of 1 would star half of every number."""
    patterns = [
        re.escape(secret) if len(secret) > 3 else rf"(?<!\w){re.escape(secret)}(?!\w)"
        for secret in sorted(secrets, key=len, reverse=True)
    ]
    return re.compile("|".join(patterns)) if patterns else None
