import gc
import sys
from typing import Any

import click

from truefact.cli.options import config_option, log_options, rule_options, take_settings


@click.command()
@click.option("--pid", type=int, required=True, help="Watch the browsers that this process starts.")
@click.option("--suite", required=True, help="The id that the workers of one run share.")
@click.option("--runner", type=click.Choice(["pytest", "playwright"]), default="pytest")
@click.option("--folder", help="Keep a log here.")
@click.option("--temporary", is_flag=True, help="That folder will be deleted.")
@click.option("--with", "rule_files", multiple=True, help="Hold each test to these rules.")
@click.option("--strict", is_flag=True, help="Also fail on an inconclusive write, or a gap.")
@click.option("--report", is_flag=True, help="Fail nothing, and say what would have failed.")
@click.option("--baseline", metavar="FILE", help="Let the failures in this file pass.")
@click.option("--update-baseline", is_flag=True, help="Let any pass, for the summary to write there.")
@log_options
@rule_options
@config_option
def command(
    rule_files: tuple[str, ...], strict: bool, baseline: str | None, update_baseline: bool, **options: Any
) -> None:
    """Judge one test after another for the pytest plugin or the @playwright/test fixture."""
    gc.disable()  # Nothing that is imported is garbage, now or at exit.
    from truefact.reports.assertions.baseline import baseline_at
    from truefact.reports.assertions.gate import Gate
    from truefact.reports.assertions.rule_file import load_assertions
    from truefact.suites.judge import judge_suite
    from truefact.suites.trial import Options

    gc.freeze()
    gc.enable()

    del options["jsonl"]  # A config file's log is watch's, and workers could not share it.
    known = baseline_at(baseline, is_updating=update_baseline)
    gate = Gate(load_assertions(list(rule_files)), strict=strict, allow_empty=True, baseline=known)
    of_suite = Options(*map(options.pop, Options.__struct_fields__))
    judge_suite(take_settings(options), gate, of_suite, sys.stdin.buffer, sys.stdout, **options)
