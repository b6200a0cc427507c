"""The ways to name a browser: a port, a URL or a profile folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from truefact.base.errors import TrueFactError
from truefact.chrome.endpoint import (
    Endpoint,
    NoBrowser,
    check_url,
    endpoint_of_port,
    endpoint_of_profile,
    endpoint_of_url,
)
from truefact.chrome.processes import PIPE_ADVICE, debuggable_browsers

DEFAULT_PORT = 9222

Locate = Callable[[], Endpoint]
"""Blocks briefly, and raises NoBrowser while there is none."""


def locator(
    *, port: int | None = None, cdp_url: str | None = None, user_data_dir: str | Path | None = None
) -> Locate:
    if cdp_url and user_data_dir:
        raise TrueFactError("--cdp-url and --user-data-dir each name a browser", "Give only one.")
    if cdp_url:
        check_url(cdp_url)
        return partial(endpoint_of_url, cdp_url)
    if user_data_dir:
        return partial(endpoint_of_profile, Path(user_data_dir).expanduser())
    return partial(endpoint_of_port, port or DEFAULT_PORT)


def locate_now(locate: Locate) -> Endpoint:
    """When there is none, the error lists the browsers that could be watched instead."""
    try:
        return locate()
    except NoBrowser as error:
        raise NoBrowser(error.cause, "\n".join([*_other_browsers(), error.fix])) from None


def _other_browsers() -> list[str]:
    browsers = debuggable_browsers()
    lines = [f"  truefact watch --port {it.port}    # process {it.process.pid}" for it in browsers if it.port]
    piped = [
        f"Process {it.process.pid} is a Chrome on a pipe. {PIPE_ADVICE}" for it in browsers if it.pipe_only
    ]
    return (["These debuggable Chromes are running:", *lines] if lines else []) + piped[:1]
