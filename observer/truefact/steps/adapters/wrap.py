"""`with_truefact`: one name for every framework."""

from typing import Any, TypeVar

from truefact.base.errors import TrueFactError
from truefact.steps.adapters import browser_use, playwright, stagehand
from truefact.steps.adapters.attachment import WAYS_TO_A_BROWSER, Attachment
from truefact.steps.session.api import configured, refuse_unknown
from truefact.steps.session.session import Session

Subject = TypeVar("Subject")


def with_truefact(
    subject: Subject, *, session: Session | None = None, refuse_false_done: bool = False, **options: Any
) -> Subject:
    """Record and judge what a Playwright page, a Stagehand or a Browser-Use agent does, and give it back.

    `options` are those of `attach`; the browser is found without them. With `session`, the steps join
    that run instead. `refuse_false_done` sends a Browser-Use agent back to work when it claims success
    over a failed write.
    """
    _check(options, session)
    if isinstance(earlier := getattr(subject, "truefact", None), Attachment) and not earlier._closed:
        raise TrueFactError("this object is already wrapped", "Call its .truefact.close() first.")
    kinds = {(base.__module__.partition(".")[0], base.__name__) for base in type(subject).__mro__}
    if any(base.__module__ == "browser_use.agent.service" for base in type(subject).__mro__):
        browser_use.wrap(subject, options, session, refuse_false_done=refuse_false_done)
    elif refuse_false_done:
        raise TrueFactError("refuse_false_done is for a Browser-Use agent", "Leave it out.")
    elif ("playwright", "Page") in kinds:
        playwright.wrap(subject, options, session)
    elif ("stagehand", "Stagehand") in kinds:
        stagehand.wrap(subject, options, session)
    else:
        raise TrueFactError(
            f"with_truefact cannot wrap a {type(subject).__name__}",
            "Give it a Playwright Page, a Stagehand or a Browser-Use Agent. For anything else, run "
            "the program under `truefact watch -- COMMAND`, or use truefact.attach() and its step().",
        )
    return subject


def _check(options: dict[str, Any], session: Session | None) -> None:
    """Now, because an asynchronous framework attaches only later."""
    refuse_unknown(options, *WAYS_TO_A_BROWSER)
    if session is None:
        configured(options.get("config"))
    if session is not None and not isinstance(session, Session):
        raise TrueFactError("session is not a browser session", "Give what attach() or launch() returned.")
    if session is not None and options:
        raise TrueFactError(
            f"session and {next(iter(options))} cannot be used together",
            "Give the options to attach() or launch().",
        )
