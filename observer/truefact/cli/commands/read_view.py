from typing import Any

import click

from truefact.base.printable import json_line, printable_lines
from truefact.cli.options import config_option, json_option, page_options, remark


@click.command("read-view")
@page_options
@json_option
@config_option
def command(target: str | None, session: str | None, as_json: bool, **opening: Any) -> None:
    """Print the main content of TARGET as Markdown, without its hidden text."""
    from truefact.checks.claims.api import open_page
    from truefact.checks.claims.opener import Opener
    from truefact.checks.claims.read_view import read_view
    from truefact.checks.claims.report import page_facts

    document = open_page(Opener(**opening), target, session)
    markdown = read_view(document)
    remark([*document.notes, *([] if markdown else ["the page shows no text"])])
    click.echo(
        json_line({"page": page_facts(document), "markdown": markdown})
        if as_json
        else printable_lines(markdown)
    )
