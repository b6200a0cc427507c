"""What an element's names and attributes say that it is: an error, a warning, a success, a message at all."""

import re
from collections.abc import Mapping
from enum import Enum


class Tone(Enum):
    ERROR = "error"
    WARNING = "warning"
    SUCCESS = "success"


ANNOUNCED = ("alert", "alertdialog")
# Component libraries pass the tone as a property: <x-alert variant="danger">.
TONE_ATTRIBUTES = tuple(
    prefix + name
    for name in ("type", "variant", "severity", "level", "kind", "tone", "status", "intent")
    for prefix in ("", "data-")
)
CARRIERS = frozenset(
    "alert alerts flash flashes message messages msg notice notices notification toast snackbar banner "
    "callout feedback note list summary box validation explanation help hint field form login".split()
)
HINT = re.compile(
    r"err|danger|invalid|neg|fail|destructive|conflict|warn|succe|pos|ok|saved|alert"
    r"|noti|red|rose|green|emerald|status|critical|bad|good|flash|message|msg|toast|snack|banner|callout",
    re.IGNORECASE,
)

TONE_WORDS = {
    **dict.fromkeys(
        "error errors err danger invalid negative neg failure failed fail destructive conflict".split(),
        Tone.ERROR,
    ),
    **dict.fromkeys("warning warnings warn".split(), Tone.WARNING),
    **dict.fromkeys("success successful succeeded positive ok saved".split(), Tone.SUCCESS),
}
_MESSAGES = frozenset("alert flash message msg notification toast snackbar banner callout".split())
MESSAGE_BOXES = CARRIERS - {"list", "box", "summary", "field", "form", "login", "note", "help", "hint"}
_SPEAKERS = frozenset("chat commit user assistant bot incoming outgoing bubble body".split())
"""Beside one of these, a "message" is somebody's words, not the app's."""
# Elsewhere these name a priority, a position or a rating.
_TONES_OF_MESSAGES = {"critical": Tone.ERROR, "bad": Tone.ERROR, "good": Tone.SUCCESS, "pos": Tone.SUCCESS}
_COLOURS = {"red": Tone.ERROR, "rose": Tone.ERROR, "green": Tone.SUCCESS, "emerald": Tone.SUCCESS}
_DECORATIONS = frozenset(
    "btn button badge pill tag chip icon fa progress bar link zone dot no not without category post".split()
)
_COMPOUND = re.compile(r"(error|warning|success)(?=list|note|msg|message|box|text)|(message|flash)(?=list)")
_WORDS = re.compile(r"[a-z]+|[A-Z][a-z]+|[A-Z]+")
_RED = r"(?:(?:dark)?red|crimson|#?[a-f][0-3]{2}|#?[a-f][0-9a-f](?:[0-3][0-9a-f]){2})\b"
_RED_VALUE = re.compile(_RED, re.IGNORECASE)
_RED_STYLE = re.compile(rf"(?<![\w-])color\s?:\s?{_RED}", re.IGNORECASE)

Names = list[list[str]]
"""Each of an element's names, as its words."""


def names_of(tag: str, attributes: Mapping[str, str | None]) -> Names:
    """An id counts only when it is all message vocabulary: most are slugs."""
    # A class with a colon or bracket applies only in some state, such as invalid:border-red-500.
    classes = [name for name in (attributes.get("class") or "").split()[:40] if not {":", "["} & set(name)]
    names = [_words(name) for name in (*classes, *([tag] if "-" in tag else ()))]
    id_words = _words(attributes.get("id") or "")
    if tag not in ("section", "h1", "h2", "h3", "h4") and all(
        word in TONE_WORDS or word in CARRIERS for word in id_words
    ):
        names.append(id_words)
    if attributes.get("role") in (*ANNOUNCED, "status") or not _MESSAGES.isdisjoint(words_in(names)):
        names += [_words(value) for key in TONE_ATTRIBUTES if (value := attributes.get(key))]
    return names


def words_in(names: Names) -> set[str]:
    return {word for name in names for word in name}


def names_a_message(names: Names) -> bool:
    words = words_in(names)
    is_somebodys = named_tone(names) is None and not _SPEAKERS.isdisjoint(words)
    return not (is_somebodys or MESSAGE_BOXES.isdisjoint(words))


def named_tone(names: Names) -> Tone | None:
    tones = TONE_WORDS if _MESSAGES.isdisjoint(words_in(names)) else TONE_WORDS | _TONES_OF_MESSAGES
    plain = (name for name in names if _DECORATIONS.isdisjoint(name))
    return next((tones[word] for name in plain for word in name if word in tones), None)


def coloured_tone(names: Names) -> Tone | None:
    """From utility classes such as `text-red-600`."""
    return next((_COLOURS[word] for word in sorted(words_in(names)) if word in _COLOURS), None)


def is_painted_red(attributes: Mapping[str, str | None]) -> bool:
    return bool(
        _RED_STYLE.search(attributes.get("style") or "") or _RED_VALUE.match(attributes.get("color") or "")
    )


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(_COMPOUND.sub(r"\g<0>-", name[:100]))]
