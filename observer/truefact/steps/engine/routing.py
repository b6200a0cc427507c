"""Giving each of a browser's inputs, dialogs, new tabs and findings to the step that it belongs to."""

import math
from abc import ABC, abstractmethod

from truefact.chrome import wire
from truefact.steps.engine.bracket import Bracket, keep
from truefact.steps.engine.records import StepRecords
from truefact.steps.page.reader import Reader
from truefact_rules.steps.reading import Dialog, Input
from truefact_rules.traffic.outputs import Background, Excluded, Finding, OutOfScope, Sent, Write


class StepRouter(ABC):
    """Build it before the observer attaches to any target. Every finding reaches the log through it."""

    def __init__(self, reader: Reader, records: StepRecords) -> None:
        self.reader, self._records, self._observer = reader, records, reader.observer
        reader.on_input, reader.on_dialog = self._on_input, self._on_dialog
        reader.observer.subscribe(self._on_finding)
        reader.observer.targets.on_attach.append(self._on_attach)

    @abstractmethod
    def _at(self, tab: str, time: float = math.inf) -> Bracket | None:
        """The step that what happened in this tab at that time belongs to."""

    @abstractmethod
    def _on_write(self, write: Write) -> None:
        """See that it gets a record."""

    def _behind(self, sent: Sent) -> Bracket | None:
        return self._at(sent.source.tab, sent.began)

    def _on_finding(self, finding: Finding) -> None:
        if isinstance(finding, Write):
            return self._on_write(finding)
        if isinstance(finding, Background):  # It may have been taken for a write at first.
            if bracket := self._behind(finding.call.attempts[-1].sent):
                bracket.writes.pop(finding.call.number, None)
            self._records.withdraw(finding.call.number)
        elif isinstance(finding, Excluded | OutOfScope) and (bracket := self._behind(finding.sent)):
            keep(bracket.unjudged, finding)
        return self._records.sink(finding)

    def _on_input(self, heard: Input) -> None:
        if bracket := self._at(heard.tab, heard.began):
            keep(bracket.inputs, heard)

    def _on_dialog(self, tab: str, dialog: Dialog) -> None:
        if bracket := self._at(tab):
            keep(bracket.dialogs, (tab, dialog))

    def _on_attach(self, attached: wire.Attached) -> None:
        info = attached.target_info
        if info.type == "page" and (bracket := self._at(info.opener_id)):
            bracket.opened[info.target_id] = info.opener_id
