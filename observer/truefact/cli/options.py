"""Options that several commands share."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

DEFAULT_CONFIG = "truefact.toml"


def stacked(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _apply_config(ctx: click.Context, _: click.Parameter, path: str | None) -> None:
    if path is not None or os.path.isfile(DEFAULT_CONFIG):
        from truefact.cli.config import apply_config

        apply_config(ctx, path or DEFAULT_CONFIG)


def _parse_actor(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    actor = {}
    for pair in (pair for value in values for pair in value.split(",") if pair.strip()):
        key, equals, text = pair.partition("=")
        if not equals or not key.strip():
            raise click.BadParameter(f"{pair!r} is not key=value. Write it as agent=shopper,model=m1.")
        actor[key.strip()] = text.strip()
    return actor


config_option = click.option(
    "--config",
    metavar="FILE",
    is_eager=True,
    expose_value=False,
    callback=_apply_config,
    help=f"Read options from this file; flags win.  [default: {DEFAULT_CONFIG}, if there is one]",
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")

# Their names are the keywords of Recorder.
log_options = stacked(
    click.option("--jsonl", metavar="FILE", help="Append records to this log."),
    click.option(
        "--signing-key",
        metavar="PEM|PATH",
        help="Sign each record with this ed25519 key.  [env: TRUEFACT_SIGNING_KEY]",
    ),
    click.option(
        "--actor", metavar="K=V,...", multiple=True, callback=_parse_actor, help="Say who is acting."
    ),
    click.option(
        "--redact-field",
        "redact_fields",
        metavar="NAME|/REGEX/",
        multiple=True,
        help="Mask this form field, query parameter or JSON key.",
    ),
)
