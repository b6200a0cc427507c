from typing import Any

import click

from truefact.base.printable import json_line, printable_lines
from truefact.cli.options import config_option, json_option, page_options, remark


@click.command("compact-view")
@page_options
@click.option("--full", is_flag=True, help="Shorten nothing and leave nothing out.")
@json_option
@config_option
def command(target: str | None, session: str | None, full: bool, as_json: bool, **opening: Any) -> None:
    """Print the headings, text, links and controls of TARGET, in under a third of its HTML's tokens.

    Each line opens with a ref that stays the same when other parts of the page change.
    """
    from truefact.checks.claims.api import open_page
    from truefact.checks.claims.opener import Opener
    from truefact.checks.claims.report import compact_report

    document = open_page(Opener(**opening), target, session)
    report = compact_report(document, full=full)
    remark(document.notes)
    click.echo(json_line(report) if as_json else printable_lines(report["text"]))
