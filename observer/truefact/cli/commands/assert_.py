import os
import sys
from collections.abc import Iterable

import click

from truefact.base.errors import TrueFactError
from truefact.base.printable import json_line, wants_colour
from truefact.cli.options import config_option, json_option, remark, trust_options
from truefact.log.reader import LogReader
from truefact.reports.assertions.baseline import baseline_at
from truefact.reports.assertions.checks import NODE_SUFFIXES, load_check
from truefact.reports.assertions.gate import Gate, judge_logs
from truefact.reports.assertions.report import annotations, json_report, junit_xml, text_lines
from truefact.reports.assertions.rule_file import load_assertions
from truefact.reports.output import refuse_to_overwrite, save
from truefact.reports.paths import find_logs


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--with", "files", metavar="FILE", multiple=True, help="Add rules (.toml) or a check (.py, .mjs)."
)
@click.option(
    "--strict",
    is_flag=True,
    help="Also fail on what is inconclusive, corrected or unobserved, or a failed background call.",
)
@click.option("--baseline", "baseline_file", metavar="FILE", help="Let the failures in this file pass.")
@click.option("--update-baseline", is_flag=True, help="Write these logs' failures into that file.")
@click.option("--allow-empty", is_flag=True, help="Accept a log that holds no writes.")
@trust_options
@click.option("--junit", metavar="FILE", help="Write JUnit XML.")
@json_option
@config_option
def command(
    paths: tuple[str, ...],
    files: tuple[str, ...],
    strict: bool,
    baseline_file: str | None,
    update_baseline: bool,
    allow_empty: bool,
    public_key: str | None,
    allow_open: bool,
    junit: str | None,
    as_json: bool,
) -> None:
    """Verify each log in files, folders and globs. Fail if a write did not land, or a rule is broken."""
    logs = find_logs(paths)
    rule_files = [path for path in files if path.lower().endswith(".toml")]
    check_files = [path for path in files if path not in rule_files]
    for path in check_files:
        if not path.lower().endswith((".py", *NODE_SUFFIXES)):
            raise TrueFactError(f"cannot tell what {path} is", "Give --with a .toml, .py or .mjs file.")
    if junit:
        refuse_to_overwrite(junit, [*logs, *files], "--junit")
    baseline = baseline_at(baseline_file, is_updating=update_baseline)
    checks = {path: load_check(path) for path in check_files}
    gate = Gate(load_assertions(rule_files), checks, strict, allow_empty, allow_open, baseline)
    results = judge_logs([LogReader(log, public_key=public_key, parallel=True) for log in logs], gate)

    on_github = os.environ.get("GITHUB_ACTIONS") == "true"

    def say(lines: Iterable[str]) -> None:
        for line in lines:  # The Actions runner obeys ##[command] anywhere in a line.
            click.echo(line.replace("##[", "## [") if on_github else line, err=as_json)

    for result in results:
        say(() if as_json else text_lines(result, wants_colour(sys.stdout)))
        for line in annotations(result) if on_github else ():
            click.echo(line, err=as_json)
        remark(f"{result.log}: {each}" for each in result.remarks)
    say(baseline.conclude(used for result in results for used in result.used) if baseline else ())
    if as_json:
        report = json_line(json_report(results))
        click.echo(report.replace("##[", "#\\u0023[") if on_github else report)
    if junit:
        save(junit_xml(results), junit, "--junit")
    if any(result.failures for result in results):
        raise SystemExit(1)
