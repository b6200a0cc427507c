"""What a line of the page says of an outcome: by its class or colour, its role, and last its words."""

from enum import Enum

from truefact_rules.steps import words
from truefact_rules.steps.reading import TreeLine
from truefact_rules.web.wording import Wording, is_reminder, speaks_of_failure, wording_of

_LONGEST_MESSAGE = 300
_CONTROLS = ("link", "tab", "menuitem", "option", "checkbox", "radio", "switch", "img")
_LISTED = ("listitem", "row", "article", "log")
LIVE = ("alert", "alertdialog", "status")


class Tenor(Enum):
    ERROR = "error"
    DOUBT = "a warning, a refusal, or signs that disagree"
    SUCCESS = "success"
    BUSY = "busy"
    NONE = "none"


def is_content(line: TreeLine) -> bool:
    """An entry of a list says what its author wrote, not how the step went."""
    return line.has_role(*_LISTED) and not line.has_role(*LIVE, "form")


def tone_of(line: TreeLine, typed: frozenset[str] = frozenset()) -> Tenor:
    """`typed` is what fields held: the page may be repeating it, and then its words mean nothing."""
    text = line.text
    for echo in typed:
        text = text.replace(echo, " ")
    if line.role in _CONTROLS or len(text) > _LONGEST_MESSAGE:
        return Tenor.NONE
    if line.tone == "busy" or line.role == "progressbar":
        return Tenor.BUSY
    if is_content(line) and line.tone != "error":
        return Tenor.NONE
    if is_reminder(text):
        return Tenor.NONE
    wording = wording_of(text)
    if wording in (Wording.MIXED, Wording.NOTHING_CHANGED):
        return Tenor.DOUBT
    fails, negated = speaks_of_failure(text), words.NEGATION.search(text) is not None
    succeeds = wording is Wording.SUCCESS and not negated
    if len(text) < 60 and words.BUSY.search(text) and not fails and not succeeds and line.tone != "error":
        return Tenor.BUSY
    if line.role == "button":
        return Tenor.DOUBT if fails else Tenor.SUCCESS if succeeds else Tenor.NONE
    has_words = any(letter.isalpha() for letter in text)
    if line.tone in ("error", "red") and has_words:
        return Tenor.DOUBT if succeeds else Tenor.ERROR
    if line.tone in ("success", "green") and has_words:
        return Tenor.DOUBT if fails else Tenor.SUCCESS
    if fails:
        return Tenor.ERROR
    if line.tone == "warning" or (negated and wording is Wording.SUCCESS):
        return Tenor.DOUBT
    return Tenor.SUCCESS if succeeds else Tenor.NONE
