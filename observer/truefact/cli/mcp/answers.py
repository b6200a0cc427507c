"""The tools about the run. None lets silence pass for success. A model reads their docstrings, often."""

import re
import time
from typing import Annotated

import trio
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted, printable
from truefact.cli.mcp.history import WriteHistory, is_like, listed, loosened, request_key
from truefact.log.advice import inert, without_advice
from truefact.log.records import Json, NetworkEvidence, ReadRecord
from truefact.log.wording import counts_text, request_subject
from truefact.steps.page.checks import check_now
from truefact.watch.evidence import sent_evidence
from truefact.watch.watcher import Watcher
from truefact_rules.base.verdict import Verdict

Wait = Annotated[float, Field(ge=0, le=50, description="Seconds to wait for pending writes")]
Like = Annotated[
    str, Field(min_length=1, max_length=2000, description="A URL or path with *, or a word in one")
]
Method = Annotated[str, Field(description="Such as POST; any by default")]
_WAIT_S = 10
_KINDS = (
    'Each is {kind: "text", matches: regex, role?}, {kind: "element", selector, absent?} or '
    '{kind: "probe", get: path, text?: regex, status?}. A probe asks the server, with the page\'s cookies.'
)
_MAX_PENDING_LISTED = 5
_NO_BROWSER = "no browser is attached, so its writes are not being seen"


class RunAnswers:
    def __init__(self, watcher: Watcher, history: WriteHistory) -> None:
        self._watcher = watcher
        self._transcriber = watcher.transcriber
        self._history = history
        self._unjudged_reported = 0

    async def recent_writes(self, wait_s: Wait = _WAIT_S) -> str:
        """What happened to the browser's writes since you last asked. Call it after you submit or save."""
        pending = await self._settle(wait_s)
        lines = self._history.news() + _pending_lines(pending)
        unjudged = self._transcriber.out_of_scope.total()
        notes = self._blind_spots(out_of_scope=unjudged > self._unjudged_reported)
        self._unjudged_reported = unjudged
        return "\n".join([*(lines or ["no new writes"]), *notes])

    async def already_landed(self, like: Like, method: Method = "", wait_s: Wait = _WAIT_S) -> str:
        """Did a write like this land already? Ask before you repeat an order, payment or message."""
        like = like.strip()
        if (named := re.fullmatch(r"([A-Z]{2,9}) +(\S+)", like)) and not method:  # As recent_writes lists it.
            method, like = named.groups()
        sent = await self._settle(wait_s)
        pending = [network for network in sent if is_like(request_key(network), like, method)]
        found = self._history.like(like, method)
        lines = listed(found) + _pending_lines(pending)
        if any(entry.verdict == Verdict.LANDED for entry in found):
            return "\n".join(["yes (its data is not compared)", *lines])
        if pending or any(entry.verdict == Verdict.INCONCLUSIVE or entry.may_have_applied for entry in found):
            return "\n".join(["maybe: check before repeating", *lines])
        if not found and (similar := self._history.like(loosened(like), "")):
            return "\n".join(["maybe: none matches, but these are similar", *listed(similar)])
        if not found and sent:
            return "\n".join(["maybe: none matches, but others are pending", *_pending_lines(sent)])
        notes = self._blind_spots(out_of_scope=not found)
        if self._transcriber.recorder.tally.gaps or not self._history.is_whole:
            notes.append("part of this run was not observed, or is forgotten")
        if notes:
            return "\n".join(["unknown: none was seen to land", *lines, *notes])
        return "\n".join(["no" if found else "no: none like it was seen in this run", *lines])

    async def check_expectations(self, expect: Annotated[list[Json], Field(description=_KINDS)]) -> str:
        """Check that the current page meets all of these, waiting up to 5 s."""
        if not self._watcher.observers:
            return "inconclusive: no browser is attached"
        began = time.time()
        try:
            judgement, evidence = await check_now(self._watcher.observers[-1], expect)
        except TrueFactError as error:
            raise ToolError(printable(error, 600)) from None
        # A read: the agent chose these, so they must not be able to make its run landed.
        read = ReadRecord.of("check expectations", judgement, evidence, began=began, user_action=False)
        record = self._transcriber.append(read)
        return inert(f"{record.verdict}: {without_advice(record.why)}", 600)

    async def run_verdict(self, wait_s: Wait = _WAIT_S) -> str:
        """The verdict on all writes so far, and the failures that stand. Ask before you report success."""
        pending = await self._settle(wait_s)
        recorder = self._transcriber.recorder
        tally = recorder.tally
        facts = [counts_text(tally.counts) or "no writes"]
        facts += [f"{tally.corrected:,} since corrected"] if tally.corrected else []
        not_judged = self._transcriber.not_judged_count
        gaps = tally.gaps - not_judged
        facts += [f"{not_judged:,} failed out of scope"] if not_judged else []
        facts += [counted(gaps, "gap") + " in observation"] if gaps else []
        standing = self._history.failures()
        headline = f"{tally.verdict(sealed=not pending and not recorder.lost)}: {', '.join(facts)}"
        return "\n".join([headline, *listed(standing), *_pending_lines(pending), *self._blind_spots()])

    async def _settle(self, wait_s: float) -> list[NetworkEvidence]:
        """Gives what is still in flight. A failure that the page is about to retry is not yet news."""
        observers = self._watcher.observers
        with trio.move_on_after(max(wait_s, 0.5)):
            for observer in list(observers):
                await observer.catch_up()
            while wait_s and any(
                each.engine.in_flight() or each.engine.awaiting_retry() for each in observers
            ):
                await trio.sleep(0.02)
        await self._watcher.settle(0)
        scrub = self._transcriber.recorder.redactor.scrub
        return [sent_evidence(sent, scrub) for each in observers for sent in each.engine.in_flight()]

    def _blind_spots(self, *, out_of_scope: bool = True) -> list[str]:
        notes = [] if self._watcher.observers else [_NO_BROWSER]
        if out_of_scope and (hosts := self._transcriber.out_of_scope):
            named = ", ".join(printable(host, 80) for host, _ in hosts.most_common(3))
            notes.append(f"writes to {named}{' and more' * (len(hosts) > 3)} are not judged")
        if self._transcriber.recorder.lost:
            notes.append("the log cannot be written")
        return notes


def _pending_lines(pending: list[NetworkEvidence]) -> list[str]:
    lines = [f"pending {inert(request_subject(network))}: do not repeat it" for network in pending]
    more = len(lines) - _MAX_PENDING_LISTED
    return lines[:_MAX_PENDING_LISTED] + ([f"and {more:,} more pending"] if more > 0 else [])
