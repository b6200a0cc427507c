"""`truefact.extract`, and the same check on a page that a session already has."""

import os
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar

import sniffio
import trio

from truefact.checks.claims.document import Document
from truefact.checks.claims.models import ModelChoice, load_models
from truefact.checks.claims.opener import DEFAULT_TIMEOUT_S, Opener, Render
from truefact.checks.claims.report import Report, checked_claims, find_all, record_all, report_of
from truefact.checks.claims.session import SessionFile
from truefact.log.keys import KeySource
from truefact.log.recorder import Recorder
from truefact_rules.claims.inference import Models
from truefact_rules.claims.outcome import Appraisal
from truefact_rules.claims.page import ScriptNeed

T = TypeVar("T")
Progress = Callable[[int], Awaitable[None]]


def extract(
    target: str | os.PathLike[str] | None,
    claims: str | Iterable[str],
    *,
    port: int | None = None,
    render: Render = "auto",
    timeout: float = DEFAULT_TIMEOUT_S,
    models: ModelChoice = None,
    session: str | os.PathLike[str] | None = None,
    jsonl: str | os.PathLike[str] | None = None,
    signing_key: KeySource | None = None,
    actor: Mapping[str, str] | None = None,
    redact_fields: Iterable[str | re.Pattern[str]] = (),
) -> Report:
    """Check claims against a URL, an HTML file or, with `port`, an open tab of a running Chrome.

    Returns what `truefact extract --json` prints. Raises TrueFactError when the page cannot be read.
    """
    listed = checked_claims(claims)
    kept = SessionFile(session) if session is not None else None
    loaded = load_models(models)
    opener = Opener(render=render, port=port, timeout=timeout)

    async def check() -> tuple[Document, list[Appraisal]]:
        document = await opener.open(None if target is None else os.fspath(target))
        return await check_document(opener, document.require_success(), listed, loaded)

    with ExitStack() as cleanup:
        recorder = None
        if jsonl is not None:
            recorder = Recorder(jsonl, signing_key=signing_key, actor=actor, redact_fields=redact_fields)
            cleanup.callback(recorder.close)
        document, findings = run_blocking(check)
        if recorder:
            recorder.begin("extract", settings={"models": loaded.name if loaded else None})
            record_all(recorder, document, listed, findings)
            recorder.seal()
            recorder.refuse_if_incomplete()
    if kept:
        kept.add(document, listed)
    return report_of(document, listed, findings)


def check_page(
    html: str, url: str, claims: str | Iterable[str], *, recorder: Recorder | None, models: ModelChoice = None
) -> Report:
    """For a live page, `html` is that of `browser.SNAPSHOT_SCRIPT`, which marks what its style hides."""
    listed = checked_claims(claims)
    document = Document(url, html, rendered=True)
    findings = find_all(document, listed, load_models(models))
    if recorder:
        record_all(recorder, document, listed, findings)
    return report_of(document, listed, findings)


async def check_document(
    opener: Opener,
    document: Document,
    claims: Sequence[str],
    models: Models | None,
    progress: Progress | None = None,
) -> tuple[Document, list[Appraisal]]:
    """If the markup leaves a claim open and script may add to it, the rendered page is checked instead."""
    pause = between_claims(progress)
    findings = await trio.to_thread.run_sync(find_all, document, claims, models, pause)
    if all(finding.settled for finding in findings):
        return document, findings
    rendered = await opener.rendered_if(document, ScriptNeed.MAY_ADD)
    if rendered is document:
        return document, findings
    return rendered, await trio.to_thread.run_sync(find_all, rendered, claims, models, pause)


def between_claims(progress: Progress | None) -> Callable[[int], None]:
    """For the thread that judges: it stops there if the caller was cancelled."""

    def pause(done: int) -> None:
        trio.from_thread.check_cancelled()
        if progress:
            trio.from_thread.run(progress, done)

    return pause


def open_page(
    opener: Opener, target: str | None, session: str | None, *, any_status: bool = False
) -> Document:
    kept = SessionFile(session) if session is not None else None
    document = run_blocking(lambda: opener.open(target))
    if not any_status:
        document.require_success()
    if kept and document.status < 400:
        kept.add(document, ())
    return document


def run_blocking(work: Callable[[], Awaitable[T]]) -> T:
    """Also from a caller's own event loop, where trio needs a thread to itself."""
    try:
        sniffio.current_async_library()
    except sniffio.AsyncLibraryNotFoundError:
        return trio.run(work)
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: trio.run(work)).result()
