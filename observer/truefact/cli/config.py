"""truefact.toml as a command's defaults.

A top-level key applies to any command that has the same option as watch. A `[command]` table applies to that
command alone. `[[rule]]` tables are left in `ctx.meta` for the commands that judge traffic.
"""

import os
from typing import Any, cast

import click

from truefact.base.errors import TrueFactError, suggest
from truefact.watch.config_file import flag_of, placed, read_config, switch, texts_of, unknown_key

RULES = "truefact.rules"


def apply_config(ctx: click.Context, path: str) -> None:
    path = os.path.expanduser(path)
    document = read_config(path)
    ctx.meta[RULES] = (path, document.pop("rule", []))
    group = cast(click.Group, ctx.find_root().command)
    commands = group.list_commands(ctx)
    tables = {name: document.pop(name) for name in commands if isinstance(document.get(name), dict)}
    options = _options(ctx.command)
    defaults = {}
    for key, value in document.items():
        if option := options.get(flag_of(key)):
            defaults[str(option.name)] = _checked(option, key, value, path)
        elif flag_of(key) not in (shared := _options(cast(click.Command, group.get_command(ctx, "watch")))):
            raise unknown_key(key, path, {*options, *shared, *commands})
    for key, value in tables.get(ctx.info_name or "", {}).items():
        if not (option := options.get(flag_of(key))):
            raise TrueFactError(
                f"[{ctx.info_name}] in {path} has an unknown key {key!r}", suggest(key, options)
            )
        defaults[str(option.name)] = _checked(option, key, value, path)
    ctx.default_map = defaults


def _options(command: click.Command) -> dict[str, click.Option]:
    return {
        flag.removeprefix("--"): option
        for option in command.params
        if isinstance(option, click.Option) and option.expose_value
        for flag in option.opts
    }


def _checked(option: click.Option, key: str, value: Any, path: str) -> Any:
    if option.is_flag:
        return switch(key, value, path)
    texts = texts_of(key, value, path, many=option.multiple)
    texts = [_with_paths_placed(text, option.metavar, key, path) for text in texts]
    return texts if option.multiple else texts[0]


def _with_paths_placed(text: str, metavar: str | None, key: str, path: str) -> str:
    """An option's metavar says whether it takes a path."""
    if metavar in ("FILE", "DIR", "PATH", "PEM|PATH"):
        return placed(text, key, path)
    if metavar and metavar.startswith("FOLDER|"):  # Whatever is no folder is a name.
        folders = [(name, placed(name.strip(), key, path)) for name in text.split(",")]
        return ",".join(folder if os.path.isdir(folder) else name for name, folder in folders)
    return text
