"""truefact.toml: options by their flags' names.

Top-level keys are watch's options, and apply to any command that has the same one. A `[command]` table
applies to that command alone. `[[rule]]` tables are left in `ctx.meta` for the commands that judge traffic.
A path is taken from the file's own folder.
"""

import os
from datetime import date
from typing import Any, cast

import click

from truefact.base.errors import TrueFactError, suggest
from truefact.base.textfile import BACKSLASH_ADVICE, read_toml
from truefact.log.keys import is_key_text

RULES = "truefact.rules"
_NOT_PATHS = ("", "-", "builtin")


def apply_config(ctx: click.Context, path: str) -> None:
    path = os.path.expanduser(path)
    document = read_toml(path, "the config file")
    ctx.meta[RULES] = (path, document.pop("rule", []))
    group = cast(click.Group, ctx.find_root().command)
    commands = group.list_commands(ctx)
    tables = {name: document.pop(name) for name in commands if isinstance(document.get(name), dict)}
    options = _options(ctx.command)
    defaults = {}
    for key, value in document.items():
        if option := options.get(_flag(key)):
            defaults[str(option.name)] = _checked(option, key, value, path)
        elif _flag(key) not in (shared := _options(cast(click.Command, group.get_command(ctx, "watch")))):
            known = {*options, *shared, *commands, "rule"}
            raise TrueFactError(f"{path} has an unknown key {key!r}", suggest(_flag(key), known))
    for key, value in tables.get(ctx.info_name or "", {}).items():
        if not (option := options.get(_flag(key))):
            raise TrueFactError(
                f"[{ctx.info_name}] in {path} has an unknown key {key!r}", suggest(key, options)
            )
        defaults[str(option.name)] = _checked(option, key, value, path)
    ctx.default_map = defaults


def _flag(key: str) -> str:
    flag = key.replace("_", "-")
    return "redact-field" if flag == "redact-fields" else flag


def _options(command: click.Command) -> dict[str, click.Option]:
    return {
        flag.removeprefix("--"): option
        for option in command.params
        if isinstance(option, click.Option) and option.expose_value
        for flag in option.opts
    }


def _checked(option: click.Option, key: str, value: Any, path: str) -> Any:
    if option.is_flag:
        if not isinstance(value, bool):
            raise TrueFactError(
                f"{key} in {path} is not true or false", f"Write {key} = true, without quotes."
            )
        return value
    if option.name == "actor" and isinstance(value, dict):
        value = [f"{name}={text}" for name, text in value.items()]
    if isinstance(value, date):  # TOML has dates and times of its own.
        value = value.isoformat()
    values = value if option.multiple and isinstance(value, list) else [value]
    if not all(type(item) in (str, int, float) for item in values):
        wanted = "text, or a list of text" if option.multiple else "one text or number"
        raise TrueFactError(f"{key} in {path} has the wrong type", f"Give it {wanted}.")
    texts = [_placed(str(item), option.metavar, key, path) for item in values]
    return texts if option.multiple else texts[0]


def _placed(text: str, metavar: str | None, key: str, path: str) -> str:
    """An option's metavar says whether it takes a path."""
    if metavar in ("FILE", "DIR", "PATH", "PEM|PATH"):
        return text if text in _NOT_PATHS or is_key_text(text) else _from_folder(text, key, path)
    if metavar and metavar.startswith("FOLDER|"):  # Whatever is no folder is a name.
        folders = [(name, _from_folder(name.strip(), key, path)) for name in text.split(",")]
        return ",".join(folder if os.path.isdir(folder) else name for name, folder in folders)
    return text


def _from_folder(text: str, key: str, path: str) -> str:
    if any(character < " " for character in text):
        raise TrueFactError(f"{key} in {path} has a control character in its path", BACKSLASH_ADVICE)
    # A pipe, as in --config <(...), is in no folder.
    folder = os.path.dirname(path) if os.path.isfile(path) and not path.startswith("/dev/") else ""
    return os.path.join(folder, os.path.expanduser(text))
