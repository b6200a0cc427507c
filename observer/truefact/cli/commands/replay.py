import os
import sys
from typing import Any

import click

from truefact.cli.options import (
    config_option,
    json_option,
    log_options,
    rule_options,
    show_excluded_option,
    strict_option,
    take_gate,
    take_settings,
    with_option,
)


@click.command()
@click.argument("capture")
@log_options
@rule_options
@with_option
@show_excluded_option
@click.option("--explain", is_flag=True, help="Say why each request got its verdict, or got none.")
@strict_option
@json_option
@config_option
def command(
    capture: str, strict: bool, as_json: bool, show_excluded: bool, explain: bool, **options: Any
) -> None:
    """Give each write in a capture the verdict that watch would.

    CAPTURE is a Playwright trace, a folder of traces, a HAR file or a CDP recording. It may be gzipped or
    piped to /dev/stdin, and is UTF-8, or UTF-16 with its byte-order mark. It may hold 512 MiB unpacked, not
    counting attached bodies, and nest about 1,000 deep. A folder may hold 20,000 traces.

    A HAR's bodies may be inline, in its zip, or in files within its folder. It has no clicks, so a 401 or 403
    to a script's POST is inconclusive, and --only-user-actions keeps only forms. One from Firefox or a proxy
    does not tell a beacon from another POST.

    In a CDP recording, add each Network.getResponseBody and Network.getRequestPostData with its answer,
    matched by id or as one {method, params, result}.

    A signature shows who replayed a capture, not that it is genuine.
    """
    from truefact.base.printable import wants_colour
    from truefact.watch.replay.run import caveats_of, log_all, play_all
    from truefact.watch.report import Report, reporting_transcriber

    gate, settings = take_gate(options, take_settings(options), strict=strict)
    colour = wants_colour(sys.stderr if as_json else sys.stdout)
    report = Report(
        _echo,
        lambda line: _echo(line, err=True),
        colour=colour,
        as_json=as_json,
        show_excluded=show_excluded,
        explain=explain,
    )
    played = play_all(capture, settings)
    transcriber = reporting_transcriber(report, **options)
    if gate:
        gate.attach(transcriber)
    log_all(played, capture, settings, transcriber, strict=strict)
    for caveat in caveats_of(played, settings):
        report.note(caveat)
    report.summarise(transcriber)
    passes = gate.conclude(report) if gate else transcriber.recorder.tally.passes(strict=strict)
    sys.exit(int(bool(transcriber.recorder.lost) or not passes))


def _echo(line: str, err: bool = False) -> None:
    """Piping into `head` must not leave the log unsealed."""
    try:
        click.echo(line, err=err, color=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())
