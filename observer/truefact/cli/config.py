"""truefact.toml: options by their flags' names.

Top-level keys are watch's options, and apply to any command that has the same one. A `[command]` table
applies to that command alone. `[[rule]]` tables are left in `ctx.meta` for the commands that judge traffic.
"""

from typing import Any, cast

import click

from truefact.base.errors import TrueFactError, suggest
from truefact.base.textfile import read_toml

RULES = "truefact.rules"


def apply_config(ctx: click.Context, path: str) -> None:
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
    values = value if option.multiple and isinstance(value, list) else [value]
    if not all(type(item) in (str, int, float) for item in values):
        wanted = "text, or a list of text" if option.multiple else "one text or number"
        raise TrueFactError(f"{key} in {path} has the wrong type", f"Give it {wanted}.")
    return [str(item) for item in values] if option.multiple else str(value)
