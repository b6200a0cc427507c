import json
import os
import signal
import sys
from typing import Any

import click

from truefact.base.errors import TrueFactError
from truefact.cli.options import (
    browser_options,
    config_option,
    flags_given,
    log_options,
    rule_options,
    take_browser,
    take_settings,
)


@click.command()
@browser_options
@click.option(
    "--cdp-fd",
    type=click.IntRange(3),
    metavar="N",
    help="An inherited socket over which you relay one page's CDP session, so that no port is open.",
)
@click.option("--screenshots", metavar="DIR", help="Save a screenshot of the page after each step here.")
@log_options
@rule_options
@config_option
def command(cdp_fd: int | None, **options: Any) -> None:
    """Bracket actions from any language, with JSON lines on stdin and stdout.

    \b
    {"id":1,"op":"before","kind":"write","action":{"selector":"#pay","method":"click"}}
    {"id":1,"op":"after"}     once you have acted; the reply holds the step's record
    {"op":"close"}

    `before` also takes `name`, `expect`, and `url` for a `nav`. `after` takes `threw`, your driver's error,
    which is stored as `agent_claim`. A line that is malformed, out of turn or over 1 MiB gets
    {"ok":false,"error":"..."}, and serving goes on. The end of input seals the log. It exits 1 only if the
    browser was lost or the log refused a record.

    With --cdp-fd you relay a session such as Playwright's `new_cdp_session`. A tab that its page opens is
    a gap. Each line is JSON:

    \b
    {"i":id,"m":method,"p":params}                    it sends
    {"i":id,"r":result} or {"i":id,"x":"error"}       you answer
    {"e":method,"p":params}                           you pass on each event
    """
    from truefact.steps.session.api import open_session
    from truefact.steps.session.serve import serve

    browser, settings = take_browser(options), take_settings(options)
    if cdp_fd is not None and (given := flags_given(browser)):
        raise TrueFactError(f"{given[0]} and --cdp-fd cannot be used together", "Give only one of them.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open_session("serve", **browser, cdp_fd=cdp_fd, settings=settings, **options) as session:
        try:
            serve(
                session,
                sys.stdin.buffer,
                lambda reply: print(json.dumps(reply, separators=(",", ":")), flush=True),
            )
        except KeyboardInterrupt:
            pass  # The run is sealed on the way out.
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # Each verdict went to the caller in its reply, so only lost observation is a failure of this command.
    sys.exit(int(session.was_cut_short))
