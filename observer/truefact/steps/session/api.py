"""`truefact.attach` and `truefact.launch`."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from truefact.base.errors import TrueFactError, suggest
from truefact.chrome.endpoint import Endpoint
from truefact.chrome.launch import launch_chrome
from truefact.log.file import LogInUse
from truefact.log.keys import KeySource
from truefact.log.recorder import Recorder
from truefact.steps.page.screenshots import screenshot_folder
from truefact.steps.session.driver import Driver
from truefact.steps.session.session import Session
from truefact.watch.config_file import DEFAULT_CONFIG, session_options
from truefact.watch.locate import locate_now, locator
from truefact.watch.settings import JUDGING_OPTIONS, make_settings
from truefact.watch.transcriber import Listener, Transcriber
from truefact_rules.traffic.settings import Settings


class Options(TypedDict, total=False):
    """The options of `watch`, by the same names."""

    jsonl: str | os.PathLike[str] | None
    signing_key: KeySource | None
    actor: Mapping[str, str] | None
    redact_fields: Iterable[str | re.Pattern[str]]
    api_origins: str | Iterable[str]
    body_errors: bool
    page_messages: bool
    ignore_evidence: str | Iterable[str]
    ignore_element: str | Iterable[str]
    only_user_actions: bool
    keep_messages: bool
    screenshots: str | os.PathLike[str] | None
    config: str | os.PathLike[str] | Literal[False] | None


_RULE_OPTIONS = (*JUDGING_OPTIONS, "rules", "rules_from")
_LOG_OPTIONS = ("jsonl", "signing_key", "actor", "redact_fields")


def attach(
    port: int | None = None,
    *,
    cdp_url: str | None = None,
    user_data_dir: str | Path | None = None,
    **options: Unpack[Options],
) -> Session:
    """Begin a run on a Chrome that is running. Use it in `with` or `async with`, or `close()` it."""
    return open_session("attach", port=port, cdp_url=cdp_url, user_data_dir=user_data_dir, **options)


def launch(*, headless: bool = True, args: Sequence[str] = (), **options: Unpack[Options]) -> Session:
    """Begin a run on a Chrome of its own, which ends with it. `args` go to Chrome's command line."""
    refuse_unknown(options)
    with ExitStack() as owned:
        chrome = owned.enter_context(launch_chrome(headless=headless, arguments=args))
        return open_session("launch", cdp_url=chrome.url, owned=owned, **options)


def open_session(
    source: str,
    *,
    port: int | None = None,
    cdp_url: str | None = None,
    user_data_dir: str | Path | None = None,
    cdp_fd: int | None = None,
    listener: Listener | None = None,
    settings: Settings | None = None,
    owned: ExitStack | None = None,
    **options: Any,
) -> Session:
    """`source` names the way in, for the log. Once attached, the session takes over what `owned` holds."""
    refuse_unknown(options)
    if port is not None and (type(port) is not int or not 0 < port < 65536):
        raise TrueFactError(
            f"{port!r} is not a port", "Give Chrome's debugging port as a number, such as 9222."
        )
    given = {name: value for name, value in options.items() if value is not None}
    if settings is None:  # A command has read the file already.
        given = configured(given.get("config")) | given
        settings = make_settings(**{name: given[name] for name in _RULE_OPTIONS if name in given})
    if cdp_fd is None:
        endpoint = locate_now(locator(port=port, cdp_url=cdp_url, user_data_dir=user_data_dir))
    else:
        endpoint = Endpoint("", bridge=cdp_fd)
    screenshots = screenshot_folder(given.get("screenshots"))
    recorder = _recorder(given, must_have_log=options.get("jsonl") is not None)
    transcriber = Transcriber(recorder, keep_messages=given.get("keep_messages"), listener=listener)
    driver = Driver(source, settings, transcriber, screenshots)
    try:
        driver.start(endpoint)
    except BaseException:
        recorder.close()
        raise
    return Session(
        driver, endpoint.url, owned.pop_all() if owned else ExitStack(), launched=owned is not None
    )


def configured(config: Any) -> dict[str, Any]:
    """The options in that file, or else in the current folder's, if it has one."""
    if config is False or (config is None and not os.path.isfile(DEFAULT_CONFIG)):
        return {}
    if not isinstance(config, str | os.PathLike | None):
        raise TrueFactError("config is not a path", "Give that of a truefact.toml, or False to read none.")
    return session_options(os.path.expanduser(DEFAULT_CONFIG if config is None else config))


def _recorder(given: dict[str, Any], *, must_have_log: bool) -> Recorder:
    options = {name: given[name] for name in _LOG_OPTIONS if name in given}
    try:
        return Recorder(**options)
    except LogInUse as error:
        if must_have_log:
            raise
        # A `watch` around this program reads the same file, and has taken the log that it names.
        warnings.warn(f"{error.cause}, so this run keeps none. Give it a jsonl= of its own", stacklevel=2)
        del options["jsonl"]
        return Recorder(**options)


def refuse_unknown(options: Mapping[str, object], *also_known: str) -> None:
    known = (*also_known, *Options.__annotations__)
    for name in options:
        if name not in known:
            raise TypeError(f"unexpected keyword argument {name!r}. {suggest(name, known)}")
