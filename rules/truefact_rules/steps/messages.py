"""A step's new lines as notices, so that `outcome/messages.py` can say what each means."""

from truefact_rules.outcome.messages import Meaning, Says, meaning_of
from truefact_rules.steps.reading import TreeLine
from truefact_rules.web.notices import Notice
from truefact_rules.web.resources import Asked
from truefact_rules.web.tones import Tone
from truefact_rules.web.wording import Wording, wording_of

LIVE = ("alert", "alertdialog", "status")
_LONGEST_MESSAGE = 300
_LONGEST_PROGRESS = 60
_CONTROLS = ("link", "tab", "menuitem", "option", "checkbox", "radio", "switch", "img")
_LISTED = ("listitem", "row", "article", "log")
_TONES = {tone.value: tone for tone in Tone} | {"red": Tone.ERROR, "green": Tone.SUCCESS}


def is_content(line: TreeLine) -> bool:
    """An entry of a list says what its author wrote, not how the step went, unless it is an error."""
    is_listed_error = line.tone == "error" and not line.has_role("row")
    return line.has_role(*_LISTED) and not line.has_role(*LIVE, "form") and not is_listed_error


def meaning_of_line(line: TreeLine, asked: Asked) -> Meaning | None:
    """The script knows that the line is new, so any that is no control or content counts as a message."""
    text, tone = line.text, _TONES.get(line.tone)
    if line.role in _CONTROLS or is_content(line) or len(text) > _LONGEST_MESSAGE:
        return None
    notice = Notice(
        parts=(text,), tone=tone, is_boxed=True, floats=line.has_role(*LIVE), element=line.element
    )
    meaning = meaning_of(notice, asked) if any(map(str.isalpha, text)) else None
    # A button that reads "OK" or "Done" is still to be pressed.
    return None if meaning and meaning.says is Says.SUCCEEDED and line.role == "button" else meaning


def shows_progress(line: TreeLine) -> bool:
    if line.tone == "busy" or line.role == "progressbar":
        return True
    if line.role in _CONTROLS or is_content(line) or len(line.text) > _LONGEST_PROGRESS:
        return False
    return line.text.endswith(("…", "...")) or wording_of(line.text) is Wording.PENDING


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= 160 else f'"{text[:160].rpartition(" ")[0]}…"'
