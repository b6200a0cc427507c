"""Keeping the values of masked fields out of everything that is written about them."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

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
        self._secrets_in_text = _any_of(list(secrets)[:_MAX_SECRETS])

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
        if isinstance(data, dict):
            return {key: self._masked(item, hidden or self._masks(key)) for key, item in data.items()}
        if isinstance(data, list):
            return [self._masked(item, hidden) for item in data]
        if data is None or data is ABSENT:
            return data
        if hidden:
            return "*" * len(as_text(data))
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
            text = data.pattern if isinstance(data, re.Pattern) else as_text(data)
            yield from _spellings(text)
        elif isinstance(data, str) and data.startswith(("{", "[")) and len(data) < _MAX_EMBEDDED:
            try:  # Tools often answer with JSON as text, and databases hold it in columns.
                yield from self._secrets(json.loads(data), False)
            except (ValueError, RecursionError):
                return


def _spellings(text: str) -> set[str]:
    from urllib.parse import quote

    escaped = (json.dumps(text), json.dumps(text, ensure_ascii=False), repr(text))
    return {text, quote(text, safe="", errors="replace"), *(form[1:-1] for form in escaped)} - {""}


def _any_of(secrets: list[str]) -> re.Pattern[str] | None:
    """A short value is sought only as a whole word, or a PIN of 1 would star half of every number."""
    patterns = [
        re.escape(secret) if len(secret) > 3 else rf"(?<!\w){re.escape(secret)}(?!\w)"
        for secret in sorted(secrets, key=len, reverse=True)
    ]
    return re.compile("|".join(patterns)) if patterns else None
