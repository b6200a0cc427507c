"""truefact.toml, as the commands and the Python API both read it.

Top-level keys are watch's options, by their flags' names. A path is taken from the file's own folder.
"""

import os
from collections.abc import Iterable
from datetime import date
from typing import Any

from truefact.base.errors import TrueFactError, suggest
from truefact.base.textfile import BACKSLASH_ADVICE, read_toml
from truefact.log.keys import is_key_text

DEFAULT_CONFIG = "truefact.toml"
SESSION_FLAGS = ("body-errors", "page-messages", "only-user-actions", "keep-messages")
SESSION_PATHS = ("jsonl", "signing-key", "screenshots")
SESSION_LISTS = ("actor", "redact-field", "api-origins", "ignore-evidence", "ignore-element")
COMMAND_KEYS = (
    *("port", "cdp-url", "user-data-dir", "launch", "follow", "page"),
    *("webhook", "otel", "with", "baseline", "show-excluded", "strict", "json"),
)
"""The rest of watch's options, which mean nothing to a session."""
_NOT_PATHS = ("", "-", "builtin")


def read_config(path: str) -> dict[str, Any]:
    return read_toml(path, "the config file")


def session_options(path: str) -> dict[str, Any]:
    """By the keywords of `attach`, with the `[[rule]]` tables as `rules`."""
    document = read_config(path)
    options = {"rules": document.pop("rule", []), "rules_from": path}
    for key, value in document.items():
        flag = flag_of(key)
        name = "redact_fields" if flag == "redact-field" else flag.replace("-", "_")
        if flag in SESSION_FLAGS:
            options[name] = switch(key, value, path)
        elif flag in SESSION_PATHS:
            options[name] = placed(texts_of(key, value, path, many=False)[0], key, path)
        elif flag in SESSION_LISTS:
            texts = texts_of(key, value, path, many=True)
            options[name] = actor_of(texts) if flag == "actor" else texts
        elif flag not in COMMAND_KEYS and not isinstance(value, dict):  # A table is one command's.
            raise unknown_key(key, path, (*SESSION_FLAGS, *SESSION_PATHS, *SESSION_LISTS, *COMMAND_KEYS))
    return options


def flag_of(key: str) -> str:
    flag = key.replace("_", "-")
    return "redact-field" if flag == "redact-fields" else flag


def unknown_key(key: str, path: str, known: Iterable[str]) -> TrueFactError:
    return TrueFactError(f"{path} has an unknown key {key!r}", suggest(flag_of(key), {*known, "rule"}))


def switch(key: str, value: Any, path: str) -> bool:
    if not isinstance(value, bool):
        raise TrueFactError(f"{key} in {path} is not true or false", f"Write {key} = true, without quotes.")
    return value


def texts_of(key: str, value: Any, path: str, *, many: bool) -> list[str]:
    """As they would be typed after the flag."""
    if key == "actor" and isinstance(value, dict):
        value = [f"{name}={text}" for name, text in value.items()]
    if isinstance(value, date):  # TOML has dates and times of its own.
        value = value.isoformat()
    values = value if many and isinstance(value, list) else [value]
    if not all(type(item) in (str, int, float) for item in values):
        wanted = "text, or a list of text" if many else "one text or number"
        raise TrueFactError(f"{key} in {path} has the wrong type", f"Give it {wanted}.")
    return [str(item) for item in values]


def placed(text: str, key: str, path: str) -> str:
    """Where a path in that file leads."""
    if text in _NOT_PATHS or is_key_text(text):
        return text
    if any(character < " " for character in text):
        raise TrueFactError(f"{key} in {path} has a control character in its path", BACKSLASH_ADVICE)
    # A pipe, as in --config <(...), is in no folder.
    folder = os.path.dirname(path) if os.path.isfile(path) and not path.startswith("/dev/") else ""
    return os.path.join(folder, os.path.expanduser(text))


def actor_of(values: Iterable[str]) -> dict[str, str]:
    actor = {}
    for pair in (pair for value in values for pair in value.split(",") if pair.strip()):
        key, equals, text = pair.partition("=")
        if not equals or not key.strip():
            raise TrueFactError(f"the actor {pair!r} is not key=value", "Write it as agent=shopper,model=m1.")
        actor[key.strip()] = text.strip()
    return actor
