import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import click

from truefact.base.errors import TrueFactError
from truefact.cli.options import (
    browser_options,
    config_option,
    flags_given,
    json_option,
    log_options,
    rule_options,
    show_excluded_option,
    strict_option,
    take_browser,
    take_gate,
    take_settings,
    with_option,
)


@click.command(context_settings={"allow_interspersed_args": False})
@browser_options
@click.option("--launch", is_flag=True, help="Start a visible Chrome on --port, with a profile of its own.")
@click.option("--follow", is_flag=True, help="Wait for a browser, and attach again after each restart.")
@click.option("--page", is_flag=True, help="Also notice clicks and submits, and add what the page shows.")
@click.option(
    "--screenshots", metavar="DIR", help="With --page, save a screenshot of each write's page here."
)
@log_options
@click.option(
    "--webhook", metavar="URL", help="POST each failure, gap and summary here.  [env: TRUEFACT_WEBHOOK]"
)
@click.option("--otel", is_flag=True, help="Export each write as a span, as the OTEL_* variables say.")
@rule_options
@with_option
@show_excluded_option
@strict_option
@json_option
@config_option
@click.argument("program", nargs=-1, metavar="[-- COMMAND...]", type=click.UNPROCESSED)
def command(
    program: tuple[str, ...],
    launch: bool,
    follow: bool,
    page: bool,
    screenshots: str | None,
    webhook: str | None,
    otel: bool,
    strict: bool,
    as_json: bool,
    show_excluded: bool,
    **options: Any,
) -> None:
    """Attach to Chrome and give each write a verdict: landed, did-not-land or inconclusive.

    With a COMMAND, run it, watch each Chrome that it starts, and end when it does. Its stdout stays its own:
    verdicts go to stderr, unless --json asks for them.
    """
    from truefact.watch.child import Child
    from truefact.watch.locate import locate_now, locator
    from truefact.watch.outlets import open_outlets
    from truefact.watch.report import reporting_transcriber
    from truefact.watch.run import live_report, run_watch
    from truefact.watch.watcher import Companion, Watcher

    browser, settings = take_browser(options), take_settings(options)
    gate, settings = take_gate(options, settings, strict=strict)
    _refuse_conflicts(browser, program=bool(program), launch=launch, follow=follow)
    if screenshots and not page:
        raise TrueFactError("--screenshots needs --page", "Add --page, or drop --screenshots.")
    locate = locator(**browser)
    with ExitStack() as cleanup:
        report = cleanup.enter_context(
            live_report(as_json=as_json, show_excluded=show_excluded, has_command=bool(program))
        )
        report.outlets = cleanup.enter_context(open_outlets(report.remark, webhook=webhook, otel=otel))
        transcriber = reporting_transcriber(report, **options)
        cleanup.callback(transcriber.recorder.close)
        if gate:
            gate.attach(transcriber)
        companion: Companion | None = None
        if page:
            from truefact.steps.engine.presses import page_sensor

            companion = page_sensor(transcriber, screenshots=screenshots)
        chosen = {"strict": strict, "page": page}
        watcher = Watcher(
            settings, transcriber, remark=report.remark, companion=companion, more_settings=chosen
        )
        child = Child(program) if program else None
        if child:
            run_watch(watcher, report, partial(child.run, watcher), forward=child.forward)
        elif follow:
            run_watch(watcher, report, partial(watcher.follow, locate))
        else:
            if launch:
                locate = locator(cdp_url=_launch(cleanup, browser["port"], browser["user_data_dir"]))
            run_watch(watcher, report, partial(watcher.watch, locate_now(locate)))
        passes = gate.conclude(report) if gate else transcriber.recorder.tally.passes(strict=strict)
    sys.exit((child and child.status) or int(watcher.lost or bool(transcriber.recorder.lost) or not passes))


def _refuse_conflicts(browser: dict[str, Any], *, program: bool, launch: bool, follow: bool) -> None:
    ways = flags_given(browser)
    if launch:
        ways = [way for way in ways if way == "--cdp-url"] + ["--launch"] + ["--follow"] * follow
    ways += ["-- COMMAND"] * program
    if len(ways) > 1:
        raise TrueFactError(f"{ways[0]} and {ways[1]} cannot be used together", "Give only one of them.")


def _launch(cleanup: ExitStack, port: int | None, profile: str | None) -> str:
    from truefact.chrome.endpoint import is_listening
    from truefact.chrome.launch import launch_chrome
    from truefact.watch.locate import DEFAULT_PORT

    port = port or DEFAULT_PORT
    if is_listening(port):
        raise TrueFactError(
            f"port {port} is in use", "Drop --launch to watch what is there, or give another --port."
        )
    folder = Path(profile).expanduser().resolve() if profile else None
    return cleanup.enter_context(launch_chrome(headless=False, port=port, profile=folder)).url
