"""The `truefact` command. It loads only the subcommand that runs."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from truefact.base.errors import TrueFactError
from truefact.base.version import VERSION

# Each name's module, truefact.cli.commands.NAME, holds a click command called `command`.
COMMANDS = {
    "watch": "Give each write in a running Chrome a live verdict.",
    "demo": "See it work on a small bundled shop.",
    "doctor": "Find out why it does not work.",
    "keygen": "Write a signing key pair.",
    "verify": "Check a log's chain, seals and signatures.",
    "explain": "Say why a write got its verdict.",
    "assert": "Fail CI when a write did not land.",
    "learn": "Print a rules file from good runs.",
    "fixture": "Write the file that lets @playwright/test fail a test.",
    "tail": "Follow a log from another terminal.",
    "view": "Turn a log into one HTML page.",
    "fleet": "Roll up many logs.",
    "replay": "Judge Playwright traces, a HAR file or a CDP recording.",
    "serve": "Bracket actions from any language, over stdio.",
    "hook": "Check a coding agent's tool calls.",
    "mcp": "Add verdicts to a browser MCP server's results.",
    "extract": "Check claims against a page.",
    "read-view": "Print a page's main content as Markdown.",
    "compact-view": "Print a page's headings, text, links and controls.",
    "search": "Search through SearXNG or the Brave API.",
    "policy": "Say whether an agent should act on a page.",
    "session-synthesize": "Group claims over the pages of a session.",
}
_INTERNAL = ("suite-judge",)


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS and cmd_name not in _INTERNAL:
            return None
        module = "assert_" if cmd_name == "assert" else cmd_name.replace("-", "_")
        command: click.Command = import_module(f"truefact.cli.commands.{module}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TrueFactError as error:
            from truefact.base.printable import printable, printable_lines

            click.echo(f"error: {printable(error.cause)}", err=True)
            if error.fix:
                click.echo(printable_lines(error.fix), err=True)
            ctx.exit(2)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="truefact")
def truefact() -> None:
    """Did the agent's write land? Exit 0: all well. 1: a write or check failed. 2: bad usage or input."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Pipes carry UTF-8 on every system.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    truefact(prog_name="truefact")
