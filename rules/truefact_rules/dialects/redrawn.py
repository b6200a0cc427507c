"""The markup that a partial postback redraws, where success and failure are both answered 200."""

from truefact_rules.base.verdict import Judgement, Reason
from truefact_rules.dialects.outcomes import unclear
from truefact_rules.web.messages import message_in
from truefact_rules.web.page import Page
from truefact_rules.web.tones import Tone
from truefact_rules.web.wording import Wording, tone_of_words


def judge_redrawn(url: str, markup: str) -> Judgement:
    """An error may have been on the page before, so it only casts doubt."""
    marks = Page(url, markup).marks
    for mark in marks:
        if mark.tone is Tone.ERROR:
            return Judgement(Reason.DOUBTFUL_MARK, message=message_in(mark.text))
    for mark in marks:
        expected = (Wording.SUCCESS, None) if mark.tone is Tone.SUCCESS else (Wording.SUCCESS,)
        if mark.is_message and tone_of_words(mark.text) in expected:
            return Judgement(Reason.CONFIRMED, "what it redrew has a success message")
    return unclear("what it redrew has no mark of success or failure")
