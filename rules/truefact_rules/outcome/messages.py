"""What one message says of a write. HTML replies, live pages, dialogs, traces and steps all ask here."""

import re
from enum import Enum

from msgspec import Struct

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.web.notices import Notice
from truefact_rules.web.resources import Asked
from truefact_rules.web.tones import Tone
from truefact_rules.web.wording import Wording, is_reminder, wording_of

_SHORT = 40
_FIRST_PERSON = re.compile(r"\bI(?:['’]m| am| can| could| do| was)")


class Says(Enum):
    FAILED = "its words say that this action failed"
    BAD_INPUT = "it asks for other input"
    DOUBT = "it is marked as an error, or speaks of trouble, but may be about anything"
    WARNING = "it is marked as a warning, which apps use for success and for failure"
    SUCCEEDED = "it says that this action succeeded"


class Meaning(Struct, frozen=True):
    says: Says
    notice: Notice
    wording: Wording | None

    def as_evidence(self, seen: Seen, detail: str = "") -> Evidence:
        marked = self.notice.tone and f"it is marked as {self.notice.tone.value}"
        worded = self.wording and f"its words say {self.wording.value}"
        cue = ", and ".join(filter(None, (worded, marked)))
        return Evidence(seen, detail, self.notice.text[:200], self.notice.element, cue)


def meaning_of(notice: Notice, asked: Asked) -> Meaning | None:
    text = notice.text
    if asked.mentions(text) or is_reminder(text):
        return None
    wording = wording_of(text, asked.texts, asked.verbs)
    if wording in (None, Wording.TROUBLE) and asked.is_echoed_as_done(text):
        wording = Wording.SUCCESS
    if wording is None and any(part.endswith(("?", "？", "؟")) for part in notice.parts):
        return None  # It asks the user to confirm.
    says = _says(notice, wording)
    return Meaning(says, notice, wording) if says else None


def _says(notice: Notice, wording: Wording | None) -> Says | None:
    tone, is_marked = notice.tone, notice.is_message or notice.tone is not None
    if wording is Wording.SUCCESS:
        # In red it may be a deletion's confirmation, or "Changed meanwhile". Either way it accuses nothing.
        return Says.SUCCEEDED if tone is not Tone.ERROR and (is_marked or len(notice.text) < _SHORT) else None
    if wording is Wording.FAILURE:
        # An app says "we". A chat's answer says "I", and may apologise for anything.
        is_chat = tone is None and not notice.floats and _FIRST_PERSON.search(notice.text)
        return Says.FAILED if is_marked and tone is not Tone.SUCCESS and not is_chat else Says.DOUBT
    if wording is Wording.PENDING:
        return None
    if tone is Tone.SUCCESS and notice.is_message:
        return Says.DOUBT if wording is Wording.NOTHING_CHANGED else Says.SUCCEEDED
    if wording is Wording.BAD_INPUT and tone in (Tone.ERROR, Tone.WARNING):
        return Says.BAD_INPUT
    if not notice.is_message:
        return None  # Red text may be a state, such as "Overdue".
    if wording is Wording.MIXED and tone is not Tone.ERROR:
        return Says.WARNING
    return Says.DOUBT if wording or tone is Tone.ERROR else Says.WARNING if tone is Tone.WARNING else None
