"""Giving each of a browser's inputs, dialogs, new tabs and findings to the step that it belongs to."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from truefact.chrome import wire
from truefact.log.records import ScreenshotEvidence
from truefact.steps.engine.bracket import Bracket, keep
from truefact.steps.engine.records import StepRecords
from truefact.steps.page.reader import Reader
from truefact.steps.page.screenshots import Screenshots
from truefact.steps.page.traffic import Traffic
from truefact_rules.steps.reading import Dialog, Input
from truefact_rules.traffic.outputs import Background, Excluded, Finding, OutOfScope, Sent, Write

B = TypeVar("B", bound=Bracket)


class StepRouter(ABC, Generic[B]):
    """Build it before the observer attaches to any target. Every finding reaches the log through it."""

    def __init__(self, reader: Reader, records: StepRecords, screenshots: Screenshots | None) -> None:
        self.reader, self._records, self._screenshots = reader, records, screenshots
        self._observer = observer = reader.observer
        self._traffic = Traffic(observer)
        observer.subscribe(self._on_finding)
        observer.engine.leave_presses(self._on_unknown_frame)
        observer.targets.on_attach.append(self._on_attach)
        reader.on_input.append(self._on_input)
        reader.on_dialog.append(self._on_dialog)

    @abstractmethod
    def _current(self, tab: str) -> B | None:
        """The step that what happens in this tab just now belongs to."""

    @abstractmethod
    def _at(self, tab: str, time: float) -> B | None: ...

    @abstractmethod
    def _behind(self, sent: Sent) -> B | None: ...

    @abstractmethod
    def _on_write(self, write: Write, bracket: B | None) -> None:
        """See that it gets a record. Its bracket, if it has one, holds it already."""

    def _on_unknown_frame(self, frame: Sent) -> None:
        """A step that is announced needs none, since it is judged whatever it sends."""

    async def _photograph(self, tab: str) -> ScreenshotEvidence | None:
        return await self._screenshots.take(self.reader, tab) if self._screenshots else None

    def _on_finding(self, finding: Finding) -> None:
        if isinstance(finding, Write):
            if bracket := self._behind(finding.attempts[-1].sent):
                bracket.writes[finding.number] = finding
            self._on_write(finding, bracket)
            return
        if isinstance(finding, Background):  # It may have been taken for a write at first.
            if bracket := self._behind(finding.call.attempts[-1].sent):
                bracket.writes.pop(finding.call.number, None)
            self._records.withdraw(finding.call.number)
        elif isinstance(finding, Excluded | OutOfScope) and (bracket := self._behind(finding.sent)):
            keep(bracket.unjudged, finding)
        self._records.sink(finding)

    def _on_input(self, heard: Input) -> None:
        if bracket := self._at(heard.tab, heard.began):
            keep(bracket.inputs, heard)

    def _on_dialog(self, tab: str, dialog: Dialog) -> None:
        if bracket := self._current(tab):
            keep(bracket.dialogs, (tab, dialog))

    def _on_attach(self, attached: wire.Attached) -> None:
        info = attached.target_info
        if info.type == "page" and (bracket := self._current(info.opener_id)):
            bracket.opened[info.target_id] = info.opener_id
