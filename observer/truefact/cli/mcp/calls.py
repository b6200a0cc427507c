"""Which tool call led to each write, and what each call's result gains.

Only a call's name and times come here. Its arguments and its result never do.
"""

import math
import time
from collections import deque
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime

import msgspec
import trio
from msgspec.structs import replace

from truefact.chrome import wire
from truefact.chrome.decoding import decode
from truefact.log.advice import inert, site_said
from truefact.log.records import GapRecord, LogRecord, ObservedRecord, WriteRecord
from truefact.log.wording import request_subject
from truefact.steps.adapters.briefing import Briefing
from truefact.watch.evidence import sent_evidence
from truefact.watch.observer import Observer
from truefact.watch.transcriber import FindingSink
from truefact.watch.watcher import Watcher
from truefact_rules.traffic.outputs import Sent

_GLANCE_S = 0.04
_WAIT_S = 5.0
_MAX_LISTED = 3


@dataclass(eq=False)
class Call:
    label: str
    began: float = field(default_factory=time.time)
    ended: float = math.inf
    """When the server answered."""
    is_over: bool = False
    """The client has its answer, or no longer wants one."""
    has_written: bool = False


class Calls:
    def __init__(self) -> None:
        self.recent: deque[Call] = deque(maxlen=500)
        self.briefing = Briefing()
        self._dialogs: deque[str] = deque(maxlen=_MAX_LISTED)
        self._blocked: set[str] = set()
        """The sessions whose pages stand still behind a dialog."""

    def with_step(self, record: LogRecord) -> LogRecord:
        if not (isinstance(record, WriteRecord | GapRecord) and record.evidence.network):
            return record
        began = _last_sent(record)
        labels = []
        for call in self._leading_to(began):
            call.has_written = True
            labels.append(call.label if began <= call.ended else f"after {call.label}")
        return replace(record, step=" or ".join(labels) or None)

    def companion(self, observer: Observer, sink: FindingSink) -> AbstractAsyncContextManager[object]:
        def hear_dialog(method: str, session: str, params: msgspec.Raw) -> None:
            if method == "Page.javascriptDialogOpening":
                self._blocked.add(session)
                self._dialogs.append(decode(wire.Dialog, params).message)
            elif method == "Page.javascriptDialogClosed":
                self._blocked.discard(session)

        observer.subscribe(sink)
        observer.connection.listeners.append(hear_dialog)
        return nullcontext()

    async def news_for(self, call: Call, watcher: Watcher) -> str:
        """Waits for the writes that the call set off. News that another result will carry is left for it."""

        def is_due(record: ObservedRecord) -> bool:
            leads = self._leading_to(_last_sent(record))
            return call in leads or all(each.is_over for each in leads)

        pending = [sent for observer in list(watcher.observers) for sent in await self._wait(call, observer)]
        if call.is_over:
            return ""
        scrub, verdicts = watcher.transcriber.recorder.redactor.scrub, self.briefing.news(is_due)
        names = [inert(request_subject(sent_evidence(sent, scrub))) for sent in pending[:_MAX_LISTED]]
        dialogs = [site_said(scrub(text)) for text in self._dialogs if text]
        lines = [
            verdicts,
            *(f"TrueFact: this has no answer yet, so do not repeat it: {name}." for name in names),
            *(f"TrueFact: the page opened a dialog. {said}." for said in dialogs if said not in verdicts),
        ]
        self._dialogs.clear()
        return "\n".join(filter(None, lines))

    async def _wait(self, call: Call, observer: Observer) -> list[Sent]:
        """Gives what is still in flight. A failure that the page is about to retry is not yet news."""
        engine = observer.engine

        def own(writes: list[Sent]) -> list[Sent]:
            return [sent for sent in writes if call in self._leading_to(sent.began)]

        def undecided() -> list[Sent]:
            return own(engine.in_flight() + engine.awaiting_retry() + engine.awaiting_send())

        if "click" in call.label:  # Only then has the pointer just moved to what it is over.
            observer.driver_clicked(call.began, (call.began + call.ended) / 2)
        with trio.move_on_after(_GLANCE_S):
            await observer.catch_up(at_once=True)
        is_unsettled = call.has_written or bool(undecided())
        with trio.move_on_after(_WAIT_S):
            while is_unsettled and self._blocked.isdisjoint(observer.targets.followed):
                await trio.sleep(0.01)
                if not undecided():
                    await observer.catch_up()  # The page may yet show an error for a reply that looked fine.
                    is_unsettled = bool(undecided())
        if is_unsettled:
            observer.hurry()
        return own(engine.in_flight())

    def _leading_to(self, moment: float) -> list[Call]:
        """Of the calls running then, the first to end, since servers queue them. With none, the last one."""
        begun = [call for call in self.recent if call.began <= moment]
        ends = [call.ended for call in begun]
        end = min((each for each in ends if each >= moment), default=max(ends, default=None))
        return [call for call in begun if call.ended == end]


def _last_sent(record: ObservedRecord) -> float:
    """A repeated click joins the first one's record."""
    attempts = record.evidence.network and record.evidence.network.attempts
    return datetime.fromisoformat(attempts[-1].started_at if attempts else record.timestamp).timestamp()
