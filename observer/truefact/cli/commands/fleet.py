import click

from truefact.base.errors import TrueFactError, suggest
from truefact.base.printable import json_line
from truefact.cli.options import config_option, json_option, pubkey_option, remark
from truefact.reports.fleet.limits import parse_rate, parse_since, rate_problem
from truefact.reports.fleet.report import OWN_GROUPINGS, json_report, text_lines
from truefact.reports.fleet.survey import survey
from truefact.reports.paths import find_logs


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--by", metavar="KEY", help="Group by a key of --actor, or by day, endpoint or test.")
@click.option(
    "--since", metavar="WHEN", help="Count only what happened since: 24h, 7d, or a UTC date or time."
)
@click.option(
    "--max-failure-rate", metavar="RATE", help="Exit 1 if more of the writes did not land: 5% or 0.05."
)
@click.option(
    "--top", type=click.IntRange(1), metavar="N", default=10, show_default=True, help="Rows in each list."
)
@pubkey_option
@json_option
@config_option
def command(
    paths: tuple[str, ...],
    by: str | None,
    since: str | None,
    max_failure_rate: str | None,
    top: int,
    public_key: str | None,
    as_json: bool,
) -> None:
    """Roll up the logs in files, folders and globs. Exits 1 if a file could not be counted."""
    start = "" if since is None else parse_since(since)
    most = None if max_failure_rate is None else parse_rate(max_failure_rate)
    found = survey(find_logs(paths), by, start, public_key)
    report = json_report(found, by, start)
    click.echo(json_line(report) if as_json else "\n".join(text_lines(report, top)))

    remarks = [f"{copy} is a copy of {log}, and counts once" for copy, log in found.copies.items()]
    if (
        by
        and report["runs"]
        and by not in (keys := set(OWN_GROUPINGS).union(*(run.actor for run in found.runs)))
    ):
        remarks.append(f"no run has the actor key {by!r}. {suggest(by, keys)}")
    remark([*remarks, *sorted({run.caveat for run in found.runs if run.caveat})])
    if not found.logs:
        raise TrueFactError("no file could be counted", "Give logs that --jsonl wrote and `verify` accepts.")
    if problem := most is not None and rate_problem(report, most):
        click.echo(f"FAILED  {problem}", err=True)
    raise SystemExit(int(bool(found.skipped or problem)))
