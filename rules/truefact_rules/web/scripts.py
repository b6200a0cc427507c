"""What a script does for certain as it loads: the messages that it shows, and where it sends the browser.

Nothing is run. Code inside a function or behind a condition may never run, so it is left out.
"""

import re
from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from truefact_rules.web.embedded import unescaped
from truefact_rules.web.marks import MAX_MARKS, Mark
from truefact_rules.web.names import vocabulary, words_of
from truefact_rules.web.tones import Tone
from truefact_rules.web.wording import Force, Wording, force_of_failure, tone_of_words

_MAX_SCRIPT = 200_000
_LOOK_BACK = 160
_MAY_ACT = re.compile(
    r"alert|message|msg|toast|noti|flash|growl|swal|snack|error|location|redirect|visit", re.I
)
_STRING_OR_COMMENT = re.compile(
    r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?|//[^\n]*|/\*.*?(?:\*/|\Z)""",
    re.DOTALL,
)
_BRACE = re.compile(r"[{}]")
_FUNCTION = r"(?:function ?\w* ?\([\w$, ]*\)|\([\w$, ]*\) ?=>)"
_EXISTS = r"if ?\((?:window|parent|top|self|opener)\b[\w$. ]*(?:&&[\w$. ]+)*\)"
_RUNS_AT_ONCE = re.compile(
    rf"(?:(?:(?:\$|jQuery|\bready|\bsetTimeout|(?:^|[;{{}}]) ?!?)\(|\bonload ?=|\bon_load,) ?{_FUNCTION}"
    rf"|{_EXISTS}|\btry|[(,:\[]) ?$"
)
_UNCONDITIONAL = re.compile(rf"(?:^|[;{{}}\n]|{_EXISTS}|\bnew)\s*$")
_CALL = re.compile(r"(?<![\w$.])([\w$.]{1,80}+) ?\(([^()]{1,400}+)\)")
_GOES_TO = re.compile(
    r'(?<![\w$.])(?:\w{1,10}\.){0,2}location(?:(?:\.href)? ?= ?|\.(?:replace|assign)\()"(\d+)"'
)
_LEADS_ON = re.compile(r"(?:redirect|visit|error)$", re.IGNORECASE)
_URL = re.compile(r"(?:https?:/|\.)?/\S*")
_HELD = re.compile(r'"(\d+)"')
_SHOWS = vocabulary(
    "alert alertify message msg toast toastr notify notification noty notyf flash growl swal snackbar"
)
_DOES_NOT_SHOW = vocabulary(
    "console log logger hide clear remove close on register add define post label labels set translate"
)
_TONES = {
    **dict.fromkeys(("error", "danger", "failure", "fail", "negative"), Tone.ERROR),
    **dict.fromkeys(("warning", "warn"), Tone.WARNING),
    **dict.fromkeys(("success", "confirmation", "positive"), Tone.SUCCESS),
}


class Effects(Struct, frozen=True):
    marks: list[Mark]
    destination: str | None


def effects_of(scripts: Iterable[str]) -> Effects:
    marks: list[Mark] = []
    destination, room = None, _MAX_SCRIPT
    for script in scripts:
        if len(script) > room or not _MAY_ACT.search(script):
            continue
        room -= len(script)
        code, strings = _taken_apart(script)
        for call in islice(_CALL.finditer(code), 10 * MAX_MARKS):
            if len(marks) < MAX_MARKS and _MAY_ACT.search(call[1]) and _is_certain(call):
                arguments = [unescaped(strings[int(held)]) for held in _HELD.findall(call[2])]
                marks += filter(None, [_mark(call[1], arguments) or _raised(call[1])])
                if _LEADS_ON.search(call[1]) and arguments and _URL.fullmatch(arguments[0]):
                    destination = arguments[0]
        for move in filter(_is_certain, islice(_GOES_TO.finditer(code), MAX_MARKS)):
            destination = unescaped(strings[int(move[1])])
    return Effects(marks, destination)


def _taken_apart(script: str) -> tuple[str, list[str]]:
    """The code that runs at once, with each string replaced by its number, and the strings."""
    strings: list[str] = []

    def hold(found: re.Match[str]) -> str:
        text = found[0]
        if text.startswith("/"):
            return ""
        if text[1:-1] in ("DOMContentLoaded", "load"):
            return "on_load"
        strings.append(text[1:-1])
        return f'"{len(strings) - 1}"'

    code = re.sub(r"[ \t\r]+", " ", _STRING_OR_COMMENT.sub(hold, script))
    kept, start, depth = [], 0, 0
    for brace in _BRACE.finditer(code):
        if depth:
            depth += 1 if brace[0] == "{" else -1
            start = brace.start()
        elif brace[0] == "{" and not _RUNS_AT_ONCE.search(_before(brace).replace("\n", " ").rstrip()):
            kept.append(code[start : brace.end()])
            depth = 1
    return "".join([*kept, "" if depth else code[start:]]), strings


def _before(found: re.Match[str]) -> str:
    return found.string[max(found.start() - _LOOK_BACK, 0) : found.start()]


def _is_certain(statement: re.Match[str]) -> bool:
    before = _before(statement)
    last_line = before.rstrip().rpartition("\n")[2].strip()
    hangs = last_line.endswith(("else", "=>", "&&", "||", "?", ":")) or (
        last_line.startswith(("if", "else")) and last_line.endswith(")") and not re.search(_EXISTS, last_line)
    )
    return not hangs and _UNCONDITIONAL.search(before) is not None


def _mark(callee: str, arguments: list[str]) -> Mark | None:
    names = [word for part in callee.split(".") for word in words_of(part)]
    shows = not _SHOWS.isdisjoint(names) or not {"show", "display"}.isdisjoint(names)
    texts = [text for text in arguments if text.lower() not in _TONES and not text.startswith(("#", "."))]
    if not shows or not _DOES_NOT_SHOW.isdisjoint(names) or not (text := max(texts, key=len, default="")):
        return None
    named = (_TONES.get(word.lower()) for word in (*names, *arguments))
    tone = next(filter(None, named), None) or _tone_in_words(text)
    return Mark(tone, " ".join(text[:600].split()), is_message=True, is_scripted=True) if tone else None


def _raised(callee: str) -> Mark | None:
    """A call such as `app.session_error()`, whose words the page holds itself."""
    names = [word for part in callee.split(".") for word in words_of(part)]
    if names[-1:] != ["error"] or not _DOES_NOT_SHOW.isdisjoint(names) or "reset" in names:
        return None
    return Mark(Tone.WARNING, callee, is_message=False, is_scripted=True)


def _tone_in_words(text: str) -> Tone | None:
    tone = tone_of_words(text)
    if tone is Wording.FAILURE:
        return Tone.ERROR if force_of_failure(text) >= Force.COMPLAINT else Tone.WARNING
    return (
        Tone.SUCCESS if tone is Wording.SUCCESS else Tone.WARNING if tone is Wording.NOTHING_CHANGED else None
    )
