import os
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any

import click

from truefact.base.errors import TrueFactError
from truefact.base.printable import json_line, printable
from truefact.cli.hooks.payload import MAX_PAYLOAD_BYTES, STOP, Event, feedback, parse_event
from truefact.cli.options import config_option_with, log_options

# Both hosts read exit 2 as "block", and would hand our own trouble to the model.
_SET_UP_FAULT = 1
_LOG_WAIT_S = 8


class NeverBlocks(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except (click.UsageError, TrueFactError) as error:
            if "--install" in args:
                raise
            _complain(error if isinstance(error, TrueFactError) else " ".join(error.format_message().split()))
            sys.exit(_SET_UP_FAULT)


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
    """Check a coding agent's tool calls, as a hook after each and at Stop. The event comes on stdin.

    The builtin contracts check that Write, Edit, MultiEdit, NotebookEdit and apply_patch left their text in
    the file, whatever a formatter did to spacing and punctuation. They cannot verify an edit that the user
    changed or that is held for review, or a file over 32 MiB. File contents are never logged.

    A mistake in the set-up exits 1, which blocks neither host. truefact.toml is read only through --config.
    """
    key = log["signing_key"]  # Paths are made absolute, since checks run in the agent's folder.
    log["jsonl"], watch_log = (path and os.path.abspath(path) for path in (log["jsonl"], watch_log))
    log["signing_key"] = os.path.abspath(key) if key and os.path.isfile(key) else key
    files = [path if path == "builtin" else os.path.abspath(path) for path in contracts]
    if install:
        from truefact.cli.hooks.install import install_hook

        click.echo(printable(install_hook(host, files, watch_log, log)))
        if host == "codex":
            click.echo("Codex skips a hook until you approve it: start `codex` here and review it.", err=True)
        return
    log["wait_s"] = 0 if log["jsonl"] == watch_log else _LOG_WAIT_S  # A running `watch` never lets go.
    try:
        event = parse_event(b"" if sys.stdin.isatty() else sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1))
    except TrueFactError as error:
        _complain(error)
        sys.exit(_SET_UP_FAULT)
    lines: list[str] = []
    status = 0
    for part in (_tool_news(event, files, host, log), _browser_news(event, watch_log)):
        try:
            with redirect_stdout(sys.stderr):  # A predicate may print.
                lines.extend(part)
        except TrueFactError as error:  # The other part goes on.
            _complain(error)
            status = _SET_UP_FAULT
    if lines:
        click.echo(json_line(feedback(event, "\n".join(lines))))
    sys.exit(0 if lines else status)  # A host reads stdout only after exit 0.


def _tool_news(event: Event, files: list[str], host: str, log: dict[str, Any]) -> Iterator[str]:
    from truefact.checks.contracts.load import contracts_for, load_contracts

    if event.follows_tool and (contracts := contracts_for(event.tool, load_contracts(files))):
        from truefact.cli.hooks.tool_check import check_call

        yield from check_call(event, contracts, host, log)


def _browser_news(event: Event, watch_log: str | None) -> Iterator[str]:
    """Until `watch` starts there is no log, and nothing to pass on."""
    if (event.follows_tool or event.name == STOP) and watch_log and os.path.lexists(watch_log):
        from truefact.cli.hooks.watch_log import failure_lines

        yield from failure_lines(watch_log, event)


def _complain(problem: object) -> None:
    click.echo(f"truefact hook: {printable(problem)}", err=True)
