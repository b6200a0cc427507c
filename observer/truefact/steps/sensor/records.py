"""The sensor's records, and which of them corrects which."""

from typing import cast

from msgspec.structs import replace

from truefact.log.records import Evidence, PageEvidence, Record, WriteRecord
from truefact.steps.page.evidence import Secrets, masker, page_evidence
from truefact.watch.evidence import unanswered_evidence, write_record
from truefact.watch.transcriber import FindingSink, Transcriber
from truefact_rules.base.recent import Recent
from truefact_rules.base.verdict import Judgement, Verdict
from truefact_rules.network.outputs import Write
from truefact_rules.page.presses import ControlKind, Press, PressRuling
from truefact_rules.page.scene import Scene

_MAX_REFUSALS = 100


class Records:
    def __init__(self, transcriber: Transcriber, sink: FindingSink) -> None:
        self._transcriber, self._sink = transcriber, sink
        self._redactor = transcriber.recorder.redactor
        self._refusals: Recent[str, list[int]] = Recent(256)
        self._secrets: Secrets = Recent(256)

    def learn_secrets(self, scene: Scene) -> None:
        """What a masked field held at any moment stays masked on the pages that follow."""
        masker(scene, self._redactor, self._secrets)

    def has_refusal(self, form: str) -> bool:
        return form in self._refusals

    def write(
        self, write: Write, judgement: Judgement, scene: Scene | None, form: str, picture: Record | None
    ) -> None:
        """`form` is the one that sent it, or empty."""
        record = write_record(write, keep_messages=self._transcriber.keep_messages)
        if scene and (scene.before or scene.after):
            page = cast(PageEvidence, self._page(scene, picture))
            record = replace(record, evidence=replace(record.evidence, page=page))
        if scene and judgement is not write.judgement:
            judgement = self._masked(judgement, scene)
            record = replace(
                record.rejudged(judgement), may_have_applied=judgement.verdict is Verdict.DID_NOT_LAND
            )
        stored = self._sink.record(write, record, self._corrected(form, judgement))
        if judgement is not write.judgement:
            self._note_refusal(form, stored)

    def press(self, press: Press, ruling: PressRuling, picture: Record | None) -> None:
        assert ruling.judgement is not None
        scene, judgement = press.scene, self._masked(ruling.judgement, press.scene)
        network = unanswered_evidence(ruling.frame) if ruling.frame else None
        evidence = Evidence(
            page=cast(PageEvidence, self._page(scene, picture)), transactions=[], network=network
        )
        action = masker(scene, self._redactor, self._secrets)(_action(press))
        record = WriteRecord.of(action, judgement, evidence, began=scene.began)
        record = replace(
            record, may_have_applied=bool(ruling.frame) and judgement.verdict is Verdict.DID_NOT_LAND
        )
        record = record.correcting(self._corrected(press.moment.form, judgement))
        self._note_refusal(press.moment.form, self._transcriber.append(record))

    def _page(self, scene: Scene, picture: Record | None) -> Record:
        return page_evidence(scene, self._redactor, self._secrets) | (
            {"screenshot": picture} if picture else {}
        )

    def _masked(self, judgement: Judgement, scene: Scene) -> Judgement:
        return replace(judgement, detail=masker(scene, self._redactor, self._secrets)(judgement.detail))

    def _corrected(self, form: str, judgement: Judgement) -> list[int]:
        return self._refusals.pop(form, []) if judgement.verdict is Verdict.LANDED else []

    def _note_refusal(self, form: str, stored: WriteRecord) -> None:
        if form and stored.verdict == Verdict.DID_NOT_LAND and stored.seq is not None:
            self._refusals.put(form, [*self._refusals.get(form, []), stored.seq][-_MAX_REFUSALS:])


def _action(press: Press) -> str:
    used = press.pressed or next(iter(press.scene.inputs), None)
    if used is None:
        return "press"
    verb = f"press {used.key} in" if used.key else "submit" if used.type == "submit" else "click"
    meant = next((each.covers for each in press.scene.inputs if each.covers), "")
    return f"{verb} {meant if press.moment.control is ControlKind.SUBMIT and meant else used.label}"
