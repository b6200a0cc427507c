import os
import sys
from typing import Any, NoReturn

import click

from truefact.base.errors import TrueFactError
from truefact.base.printable import json_line, printable
from truefact.cli.options import config_option_with, log_options

# Both hosts read exit 2 as "block", and would hand our own trouble to the model.
_SET_UP_FAULT = 1


class NeverBlocks(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--install" in args:
            return super().parse_args(ctx, args)
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            _fail([TrueFactError(" ".join(error.format_message().split()), "See `truefact hook --help`.")])
        except TrueFactError as error:
            _fail([error])


@click.command(cls=NeverBlocks)
@click.argument("host", type=click.Choice(["claude-code", "codex"]))
@click.option(
    "--contracts",
    metavar="FILE",
    multiple=True,
    default=["builtin"],
    help="Contracts, as JSON or Python. Repeatable.  [default: builtin, the ones for the file-writing tools]",
)
@click.option("--watch-log", metavar="FILE", help="Pass on the failed writes in this log of `watch`.")
@click.option(
    "--install", is_flag=True, help="Add this command to the settings of the project in this folder."
)
@log_options
@config_option_with(None)
def command(host: str, contracts: tuple[str, ...], watch_log: str | None, install: bool, **log: Any) -> None:
    """Check a coding agent's tool calls, as a hook after each and at Stop. The event comes on stdin."""
    from truefact.cli.hooks.payload import MAX_PAYLOAD_BYTES, feedback, parse_event
    from truefact.cli.hooks.respond import Setup, respond

    key = log["signing_key"]
    log["jsonl"] = log["jsonl"] and os.path.abspath(log["jsonl"])
    log["signing_key"] = os.path.abspath(key) if key and os.path.isfile(key) else key
    files = tuple(path if path == "builtin" else os.path.abspath(path) for path in contracts)
    setup = Setup(host, files, watch_log and os.path.abspath(watch_log), log)
    if install:
        from truefact.cli.hooks.install import install_hook

        click.echo(printable(install_hook(setup)))
        if host == "codex":
            click.echo("Codex skips a hook until you approve it: start `codex` here and review it.", err=True)
        return
    try:
        event = parse_event(b"" if sys.stdin.isatty() else sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1))
    except TrueFactError as error:
        _fail([error])
    response = respond(setup, event)
    if response.lines:
        click.echo(json_line(feedback(event, "\n".join(response.lines))))
    if response.problems:  # A host reads stdout only after exit 0.
        _fail(response.problems, 0 if response.lines else _SET_UP_FAULT)


def _fail(problems: list[TrueFactError], code: int = _SET_UP_FAULT) -> NoReturn:
    for problem in problems:
        click.echo(f"truefact hook: {printable(problem.cause)}\n{printable(problem.fix)}".rstrip(), err=True)
    sys.exit(code)
