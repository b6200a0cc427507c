import os

import click

from truefact.base.printable import printable
from truefact.cli.options import config_option, pubkey_option, remark
from truefact.log.source import log_name
from truefact.log.wording import read_back_lines
from truefact.reports.output import open_page, refuse_to_overwrite, save
from truefact.reports.paths import find_logs
from truefact.reports.view.content import read_content
from truefact.reports.view.page import page_html


@click.command()
@click.argument("log", metavar="LOG|FOLDER")
@click.option("--out", metavar="FILE", help="Write the page here (- for standard output) and do not open it.")
@pubkey_option
@config_option
def command(log: str, out: str | None, public_key: str | None) -> None:
    """Write LOG, or a FOLDER's logs, as one standalone page, LOG.html, and open it.

    A suite's writes are grouped by test. Exits 1 if a chain is broken.
    """
    logs, name = [log], os.path.basename(log_name(log))
    is_file = log != "-" and os.path.isfile(log) and not log.startswith("/dev/")
    beside = f"{log}.html" if is_file else "truefact.html"
    if os.path.isdir(log):
        logs, name = find_logs([log]), os.path.basename(os.path.abspath(log))
        beside = os.path.join(log, "truefact.html")
    refuse_to_overwrite(path := out or beside, logs, "--out")
    content = read_content(name, logs, public_key)
    if path == "-":
        click.echo(page_html(content), nl=False)
    else:
        save(page_html(content), path, "--out", mode=0o600)  # As private as the log.
        click.echo(printable(path))
    for line in read_back_lines(content.totals["readBack"], content.totals["landed"]):
        click.echo(line, err=True)
    if not out and not open_page(path):
        remark(["no browser could be opened here; open the file in one"])
    remark(content.chain["remarks"])
    if flaw := content.chain["problem"]:
        click.echo(printable(f"the chain is broken, and the page says so: {flaw}"), err=True)
        raise SystemExit(1)
