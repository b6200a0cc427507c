import os

import click

from truefact.base.printable import printable
from truefact.cli.options import config_option, pubkey_option, remark
from truefact.log.wording import read_back_lines
from truefact.reports.output import open_page, refuse_to_overwrite, save
from truefact.reports.view.content import read_content
from truefact.reports.view.page import page_html


@click.command()
@click.argument("log")
@click.option("--out", metavar="FILE", help="Write the page here (- for standard output) and do not open it.")
@pubkey_option
@config_option
def command(log: str, out: str | None, public_key: str | None) -> None:
    """Write LOG as one standalone page, LOG.html, and open it. Exits 1 if the chain is broken."""
    path = out or (
        f"{log}.html"
        if log != "-" and os.path.isfile(log) and not log.startswith("/dev/")
        else "truefact.html"
    )
    refuse_to_overwrite(path, [log], "--out")
    content = read_content(log, public_key)
    if path == "-":
        for piece in page_html(content):
            click.echo(piece, nl=False)
    else:
        save(page_html(content), path, "--out", mode=0o600)  # As private as the log.
        click.echo(printable(path))
    for line in read_back_lines(content.read_back, content.landed):
        click.echo(line, err=True)
    if not out and not open_page(path):
        remark(["no browser could be opened here; open the file in one"])
    remark(content.integrity.remarks)
    if flaw := content.integrity.flaw:
        click.echo(printable(f"the chain is broken, and the page says so: {flaw}"), err=True)
        raise SystemExit(1)
