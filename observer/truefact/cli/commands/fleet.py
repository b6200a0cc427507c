import click

from truefact.base.errors import TrueFactError, suggest
from truefact.base.printable import json_line
from truefact.cli.options import config_option, json_option, pubkey_option, remark
from truefact.reports.fleet.paths import find_logs
from truefact.reports.fleet.report import json_report, text_lines
from truefact.reports.fleet.survey import survey


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--by", metavar="KEY", help="Group runs by a key of --actor, or by day.")
@click.option(
    "--top", type=click.IntRange(1), metavar="N", default=10, show_default=True, help="Rows in each list."
)
@pubkey_option
@json_option
@config_option
def command(paths: tuple[str, ...], by: str | None, top: int, public_key: str | None, as_json: bool) -> None:
    """Roll up the logs in files, folders and globs. Exits 1 if a file could not be counted."""
    found = survey(find_logs(paths), by, public_key)
    report = json_report(found, by)
    click.echo(json_line(report) if as_json else "\n".join(text_lines(report, top)))

    remarks = [f"{copy} is a copy of {log}, and counts once" for copy, log in found.copies.items()]
    if by and by not in (keys := {*found.total.actor_keys, "day"}):
        remarks.append(f"no run has the actor key {by!r}. {suggest(by, keys)}")
    remark([*remarks, *sorted(found.total.caveats)])
    if not found.logs:
        raise TrueFactError("no file could be counted", "Give logs that --jsonl wrote and `verify` accepts.")
    raise SystemExit(int(bool(found.skipped)))
