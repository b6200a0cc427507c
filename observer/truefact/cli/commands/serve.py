import json
import os
import signal
import sys
from typing import Any

import click

from truefact.cli.options import (
    browser_options,
    config_option,
    log_options,
    rule_options,
    take_browser,
    take_settings,
)


@click.command()
@browser_options
@click.option("--screenshots", metavar="DIR", help="Save a screenshot of the page after each step here.")
@log_options
@rule_options
@config_option
def command(**options: Any) -> None:
    """Bracket actions from any language, with JSON lines on stdin and stdout.

    \b
    {"id":1,"op":"before","kind":"write","action":{"selector":"#pay","method":"click"}}
    {"id":1,"op":"after"}     once you have acted; the reply holds the step's record
    {"op":"close"}
    """
    from truefact.steps.session.api import open_session
    from truefact.steps.session.serve import serve

    browser, settings = take_browser(options), take_settings(options)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open_session("serve", **browser, settings=settings, **options) as session:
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
