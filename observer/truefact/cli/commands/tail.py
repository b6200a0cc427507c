import contextlib
import os

import click

from truefact.cli.options import config_option, json_option, pubkey_option
from truefact.reports.tail import Tail
from truefact_rules.base.verdict import Verdict


@click.command()
@click.argument("log", metavar="LOG|FOLDER")
@click.option(
    "-n",
    "--lines",
    type=click.IntRange(0),
    metavar="N",
    default=10,
    show_default=True,
    help="Start with the last N verdicts.",
)
@click.option(
    "--only",
    type=click.Choice([*(verdict.value for verdict in Verdict), "gap"]),
    multiple=True,
    help="Show only this verdict. Can be repeated.",
)
@click.option("--no-follow", is_flag=True, help="Stop at the end of the file.")
@pubkey_option
@json_option
@config_option
def command(
    log: str, lines: int, only: tuple[str, ...], no_follow: bool, public_key: str | None, as_json: bool
) -> None:
    """Show the last verdicts in LOG, or in a FOLDER's logs, and follow new ones. Exits 1 if a chain broke."""
    tail = Tail(public_key, lines, only, as_json)
    is_file = log != "-" and not log.endswith(".gz") and (os.path.isfile(log) or not os.path.exists(log))
    with contextlib.suppress(KeyboardInterrupt):
        if log != "-" and (os.path.isdir(log) or log.endswith(("/", os.sep))):
            tail.read_folder(log, follows=not no_follow)
        elif is_file and not no_follow:
            tail.follow(log)
        else:
            tail.print_once(log)
    raise SystemExit(int(tail.broken))
