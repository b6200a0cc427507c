import sys

import click

from truefact.base.printable import printable, wants_colour
from truefact.cli.options import config_option, pubkey_option, remark
from truefact.log.integrity import Integrity
from truefact.log.reader import LogReader
from truefact.reports.explain import explain_one, explain_unlanded


@click.command()
@click.argument("log")
@click.argument("seq", type=click.IntRange(0), required=False)
@pubkey_option
@config_option
def command(log: str, seq: int | None, public_key: str | None) -> None:
    """Say why record SEQ of LOG has its verdict, and what would change it.

    With no SEQ, explain each write that is not landed. Exits 1 if the chain is broken.
    """
    integrity = Integrity(LogReader(log, public_key=public_key, parallel=True))
    colour = wants_colour(sys.stdout)
    texts = explain_unlanded(integrity, colour) if seq is None else explain_one(integrity, seq, colour)
    for place, text in enumerate(texts):
        click.echo("\n" * (place > 0) + text, color=True)
    remark(filter(None, [integrity.unsealed]))
    if integrity.flaw:
        click.echo(printable(f"the chain is broken, so none of this is verified: {integrity.flaw}"), err=True)
        raise SystemExit(1)
