import gc
import json
import sys
from typing import Any

import click

from truefact.cli.options import config_option, log_options, rule_options, take_settings


@click.command()
@click.option("--pid", type=int, required=True, help="Watch the browsers that this process starts.")
@click.option("--folder", help="Keep a log here.")
@click.option("--with", "rule_files", multiple=True, help="Hold each test to these rules.")
@click.option("--strict", is_flag=True, help="Also fail on an inconclusive write, or a gap.")
@log_options
@rule_options
@config_option
def command(**options: Any) -> None:
    """Judge one test after another for the pytest plugin or the @playwright/test fixture."""
    from truefact.chrome.hook import HookDoor

    door = HookDoor()
    print(json.dumps({"address": door.address}), flush=True)  # The tests start while the rest loads.

    gc.disable()  # Nothing that is imported is garbage, now or at exit.
    from truefact.suites.judge import judge_suite

    gc.freeze()
    gc.enable()

    del options["jsonl"]  # A config file's log is watch's, and workers could not share it.
    judge_suite(door, take_settings(options), sys.stdin.buffer, sys.stdout, **options)
