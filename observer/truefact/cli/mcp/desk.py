"""One MCP client's sessions, and the calls that it has running."""

import os
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import trio

from truefact.base.errors import TrueFactError
from truefact.checks.claims.access import Access
from truefact.checks.claims.api import between_claims, check_document
from truefact.checks.claims.document import Document
from truefact.checks.claims.models import load_models
from truefact.checks.claims.opener import Opener
from truefact.checks.claims.read_view import read_view
from truefact.checks.claims.report import (
    Report,
    checked_claims,
    compact_report,
    page_facts,
    policy_report,
    record_all,
    report_of,
)
from truefact.checks.claims.search import search
from truefact.checks.claims.session import ClaimSession
from truefact.checks.claims.synthesis import as_markdown, synthesize
from truefact.log.recorder import Recorder
from truefact_rules.claims.inference import Models

MAX_SESSIONS, MAX_PAGES, MAX_OPENED = 32, 50, 10
MAX_TEXT = 40_000
MAX_HELD = 60_000_000  # Characters of HTML, over all sessions.

ReportProgress = Callable[[float, float | None, str | None], Awaitable[None]]
in_thread = partial(trio.to_thread.run_sync, abandon_on_cancel=True)


class Desk:
    def __init__(
        self, access: Access, searxng: str | None, models: str | None, recorder: Recorder | None
    ) -> None:
        self.opener = Opener(access)
        self.searxng, self.models, self.recorder = searxng, models, recorder
        self._sessions: dict[str, ClaimSession] = {}  # The one last used comes last.
        self._running: dict[trio.CancelScope, str | None] = {}

    def new_session(self) -> str:
        if len(self._sessions) >= MAX_SESSIONS:
            del self._sessions[next(iter(self._sessions))]
        name = f"s-{os.urandom(4).hex()}"
        self._sessions[name] = ClaimSession()
        return name

    @contextmanager
    def call(self, name: str | None, progress: ReportProgress) -> Iterator["ReadingCall"]:
        session = ClaimSession() if name is None else self._session(name)
        with trio.CancelScope() as scope:
            self._running[scope] = name
            try:
                yield ReadingCall(self, name, session, progress)
            finally:
                del self._running[scope]
        if scope.cancelled_caught:
            raise TrueFactError("cancelled by tb_cancel")

    def cancel(self, name: str | None) -> int:
        if name is not None:
            self._session(name)
        scopes = [scope for scope, owner in self._running.items() if name in (None, owner)]
        for scope in scopes:
            scope.cancel()
        return len(scopes)

    def make_room(self, document: Document, keeper: ClaimSession) -> None:
        """Ends the sessions used least lately, until this page fits beside those that are left."""
        others = [page for url, page in keeper.pages.items() if url != document.url]
        room = MAX_HELD - _size([document, *others])
        if len(others) >= MAX_PAGES or room < 0:
            raise TrueFactError(
                f"the session is full: it holds {MAX_PAGES} pages or {MAX_HELD // 1_000_000} MB",
                "Call tb_session_create.",
            )
        for name, session in reversed(list(self._sessions.items())):
            if session is not keeper and (size := _size(session.pages.values())):
                room -= size
                if room < 0:
                    del self._sessions[name]

    def _session(self, name: str) -> ClaimSession:
        if name not in self._sessions:
            raise TrueFactError(
                f"there is no session {name[:40]!r}",
                "Call tb_session_create. Only those used most lately are kept.",
            )
        self._sessions[name] = self._sessions.pop(name)
        return self._sessions[name]


class ReadingCall:
    def __init__(self, desk: Desk, name: str | None, session: ClaimSession, progress: ReportProgress) -> None:
        self._desk, self._name, self._session = desk, name, session
        self._report_progress = progress
        self._done = -1

    async def search(self, query: str, limit: int) -> Report:
        await self._step("searching")
        return await search(query, searxng=self._desk.searxng, limit=limit, timeout=self._desk.opener.timeout)

    async def open_top(self, query: str, limit: int) -> Report:
        if not 1 <= limit <= MAX_OPENED:
            raise TrueFactError(f"{limit} pages were asked for", f"Ask for between 1 and {MAX_OPENED}.")
        found = await self.search(query, limit)
        for result in found["results"]:
            try:
                if not (result["url"] or "").lower().startswith(("http://", "https://")):
                    raise TrueFactError("the result has no http(s) address")
                document = self._keep((await self._open(result["url"])).require_success())
                result |= {"opened": True, "page": page_facts(document), "policy": await _decision(document)}
            except TrueFactError as error:
                result |= {"opened": False, "error": str(error)}
        return {"sessionId": self._name, **found}

    async def open(self, target: str) -> Report:
        document = self._keep((await self._open(target)).require_success())
        view = await in_thread(partial(compact_report, document, at_most=MAX_TEXT))
        return {**view, "policy": await _decision(document)}

    async def read_view(self, target: str | None, offset: int) -> Report:
        document = self._keep((await self._page(target)).require_success())
        markdown = await in_thread(read_view, document)
        end = max(offset, 0) + MAX_TEXT
        return {
            "page": page_facts(document),
            "markdown": markdown[end - MAX_TEXT : end],
            "nextOffset": end if end < len(markdown) else None,
        }

    async def extract(self, target: str | None, claims: Sequence[str]) -> Report:
        claims = checked_claims(claims)
        document = (await self._page(target)).require_success()
        document, findings = await check_document(
            self._desk.opener, document, claims, await self._models(), self._checking
        )
        self._keep(document, claims)
        if self._desk.recorder:
            record_all(self._desk.recorder, document, claims, findings)
        return report_of(document, claims, findings)

    async def policy(self, target: str | None) -> Report:
        return await in_thread(policy_report, await self._page(target))

    async def synthesize(self, claims: Sequence[str], *, as_text: bool) -> Report:
        more = checked_claims(claims) if claims else []
        session, models = self._session.copy(), await self._models()
        synthesis = await trio.to_thread.run_sync(
            synthesize, session, more, models, between_claims(self._checking)
        )
        return {"markdown": as_markdown(synthesis)} if as_text else synthesis

    async def _page(self, target: str | None) -> Document:
        """A page that the session already has is not fetched again: claims are about what the agent read."""
        pages = self._session.pages
        if target is not None:
            return pages.get(target) or await self._open(target)
        if not pages:
            raise TrueFactError(
                "no page is named", "Give a target, or the sessionId of a page opened with tb_open."
            )
        return next(reversed(pages.values()))

    async def _open(self, target: str) -> Document:
        await self._step("opening a page")
        return await self._desk.opener.open(target)

    def _keep(self, document: Document, claims: Sequence[str] = ()) -> Document:
        if self._name is not None:
            self._desk.make_room(document, self._session)
        self._session.add(document, claims)
        return document

    async def _models(self) -> Models | None:
        if not self._desk.models:
            return None
        await self._step("loading the models")
        return await in_thread(load_models, self._desk.models)

    async def _checking(self, done: int) -> None:
        await self._step(f"checking claim {done + 1}")

    async def _step(self, message: str) -> None:
        self._done += 1
        await self._report_progress(self._done, None, message)


def _size(documents: Iterable[Document]) -> int:
    return sum(len(document.html) for document in documents)


async def _decision(document: Document) -> Report:
    report = await in_thread(policy_report, document)
    return {"decision": report["decision"], "reasons": [reason["code"] for reason in report["reasons"]]}
