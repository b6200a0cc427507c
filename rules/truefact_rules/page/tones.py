"""What a line of the page says of an outcome: by its class or colour, its role, and last its words."""

from enum import Enum
from functools import lru_cache

from truefact_rules.page import words
from truefact_rules.page.reading import Line
from truefact_rules.web.wording import Wording, tone_of_words

_LONGEST_MESSAGE = 300
_CONTROLS = ("link", "tab", "menuitem", "option", "checkbox", "radio", "switch", "img")
_LISTED = ("listitem", "row", "article", "log")
LIVE = ("alert", "alertdialog", "status")
wording_of = lru_cache(maxsize=2048)(tone_of_words)


class Tone(Enum):
    ERROR = "error"
    DOUBT = "a warning, a refusal, or signs that disagree"
    SUCCESS = "success"
    BUSY = "busy"
    NONE = "none"


def is_content(line: Line) -> bool:
    """An entry of a list says what its author wrote, not how the step went."""
    return line.has_role(*_LISTED) and not line.has_role(*LIVE, "form")


def tone_of(line: Line, typed: frozenset[str] = frozenset()) -> Tone:
    """`typed` is what fields held: the page may be repeating it, and then its words mean nothing."""
    text = line.text
    for echo in typed:
        text = text.replace(echo, " ")
    if line.role in _CONTROLS or len(text) > _LONGEST_MESSAGE:
        return Tone.NONE
    if line.tone == "busy" or line.role == "progressbar":
        return Tone.BUSY
    if is_content(line) and line.tone != "error":
        return Tone.NONE
    if words.is_reminder(text):
        return Tone.NONE
    wording = wording_of(text)
    if wording in (Wording.MIXED, Wording.NOTHING_CHANGED):
        return Tone.DOUBT
    fails, negated = wording is Wording.FAILURE, words.NEGATION.search(text) is not None
    succeeds = wording is Wording.SUCCESS and not negated
    if len(text) < 60 and words.BUSY.search(text) and not fails and not succeeds and line.tone != "error":
        return Tone.BUSY
    if line.role == "button":
        return Tone.DOUBT if fails else Tone.SUCCESS if succeeds else Tone.NONE
    has_words = any(letter.isalpha() for letter in text)
    if line.tone in ("error", "red") and has_words:
        return Tone.DOUBT if succeeds else Tone.ERROR
    if line.tone in ("success", "green") and has_words:
        return Tone.DOUBT if fails else Tone.SUCCESS
    if fails:
        return Tone.ERROR
    if line.tone == "warning" or (negated and wording is Wording.SUCCESS):
        return Tone.DOUBT
    return Tone.SUCCESS if succeeds else Tone.NONE
