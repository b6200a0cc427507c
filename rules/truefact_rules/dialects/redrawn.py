"""The markup that a partial postback redraws, where success and failure are both answered 200."""

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.dialects.outcomes import unclear
from truefact_rules.web.messages import message_in
from truefact_rules.web.page import Page
from truefact_rules.web.tones import Tone
from truefact_rules.web.wording import Wording, wording_of


def judge_redrawn(url: str, markup: str) -> Evidence:
    """An error may have been on the page before, so it only casts doubt."""
    marks = Page(url, markup).marks
    for mark in marks:
        if mark.tone is Tone.ERROR:
            return Evidence(Seen.REPLY_HINTS_FAILURE, message=message_in(mark.text))
    for mark in marks:
        expected = (Wording.SUCCESS, None) if mark.tone is Tone.SUCCESS else (Wording.SUCCESS,)
        if mark.is_boxed and wording_of(mark.text) in expected:
            return Evidence(Seen.PROTOCOL_SUCCESS, "what it redrew has a success message")
    return unclear("what it redrew has no mark of success or failure")
