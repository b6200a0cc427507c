"""Which fields hold what nobody else may read, and finding their values again in any spelling."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

from truefact_rules.base.echoes import COMMON_WORDS, OPENING_QUOTES
from truefact_rules.base.recent import Recent
from truefact_rules.base.spelling import Spelt, letters, plain

MAX_SECRETS, MAX_CREDENTIALS = 1000, 200
_MAX_APP_WORDS = 5000
_SHORTEST, _LONGEST = 3, 2000
_UNMISTAKABLE = 6
"""Anything shorter is sought only as a whole word."""

_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_a-zA-Z]+")
_NUMBER = r"(?: ?(?:number|num|no|nr))"
_SENSITIVE_NAME = re.compile(
    r"(?:pass ?(?:word|wd|phrase|code|wort)|pwd|kennwort|mot de passe|contrasena|senha|wachtwoord|пароль"
    r"|密码|ハスワート|secret(?: key| answer)?|(?:api|access|private|license|recovery) ?key"
    r"|(?:api|access|auth|personal) ?token|security ?(?:answer|number)|maiden ?name"
    r"|(?:seed|recovery) ?phrase|mnemonic|(?:date ?of ?birth|birth ?date)"
    r"|(?:security|verification|verify|sms|auth|authentication|access|recovery|backup|card|login"
    r"|one ?time|factor|oob|reset|fa|sort) ?code"
    rf"|(?:card|\bcc|account|acct|routing|insurance|identity|licen[cs]e|\bid){_NUMBER}"
    rf"|(?:passport|national|government|\btax|taxpayer|personal)(?:{_NUMBER}| ?id)"
    r"|social ?security|credit ?card"
    r"|\b(?:pass|pw|pin|[th]?otp|mfa|cvv|cvc|csc|cvn|iban|ssn|nino?|itin|passport|dob|cpf|dni|bsn|pesel"
    rf"|aadhaar|personnummer)(?: ?(?:code|token)|{_NUMBER})?)"
    r"(?: (?:confirm|confirmation|again|repeat|retype|new|old|current|first|second|value|input|field))*$"
)
_SENSITIVE_AUTOCOMPLETE = re.compile(r"password|cc-number|cc-csc|one-time-code")
_SWITCHES = frozenset("true false null none undefined yes off".split())
_AS_A_VALUE = re.compile(rf"(?:^|[{re.escape(OPENING_QUOTES)}:=]|\b(?:is|was|password)) ?$")
_IN_AN_ORIGIN = re.compile(r"://[^\s/?#]*$")
_IN_A_FIRST_SEGMENT = re.compile(r"(?:^|\s|://[^\s/?#]*)/[^\s/?#]*$")
_IN_A_PATH_OR_STATUS = re.compile(r"(?:/[^\s?#]*|http )$")
_DELIMITERS = "/?#&="
_ADDRESS = re.compile(r"://[^\s?#]*")
_APP_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{3,15}(?![^\W_])")
_NUMBER_IN_PROSE = re.compile(r"""(?: is| was)?[:=]? ["'#(]?([A-Z]{0,4}\d\w*(?:[ ./-]\d\w*)*)""")


@lru_cache(maxsize=4096)
def is_sensitive_name(name: str) -> bool:
    """For a field's name, its key with those around it, or its label."""
    text = re.sub(r"\([^()]*\)", "", name[-120:])
    unaccented = "".join(each if each.isascii() else plain(each) for each in text)
    return _SENSITIVE_NAME.search(" ".join(_NAME_WORD.findall(unaccented)).lower()) is not None


def is_sensitive_field(kind: str, autocomplete: str, names: Iterable[str]) -> bool:
    """`kind` is an input's type."""
    is_marked = kind == "password" or _SENSITIVE_AUTOCOMPLETE.search(autocomplete) is not None
    return is_marked or any(map(is_sensitive_name, names))


def without_named_numbers(text: str) -> str:
    """Stars out a number that the words before it call sensitive, as in "passport no. X1234567"."""

    def starred(found: re.Match[str]) -> str:
        is_long = sum(map(str.isdigit, found[1])) >= _UNMISTAKABLE
        is_named = is_long and is_sensitive_name(text[max(0, found.start() - 40) : found.start()])
        return found[0].removesuffix(found[1]) + "*" * len(found[1]) if is_named else found[0]

    return _NUMBER_IN_PROSE.sub(starred, text)


class KnownSecrets:
    """Values from sensitive fields, and requests' credentials. `mask` may be called from any thread.

    Stars where a secret stands by chance would give it away: `/******.php` tells the app's stock password.
    So a secret that is a common word, or one that the app had before it was typed, goes only as a value.
    """

    def __init__(self) -> None:
        self._typed: Recent[str, tuple[tuple[str, str], ...]] = Recent(MAX_SECRETS)
        # Kept apart, or a cookie that changes with each request would push the passwords out.
        self._presented: Recent[str, tuple[tuple[str, str], ...]] = Recent(MAX_CREDENTIALS)
        self._sought: tuple[tuple[str, str], ...] = ()
        self._ordinary = set(COMMON_WORDS)

    def note_addresses(self, masked: str) -> None:
        """The words of the text's URLs are the app's own, unless they are a secret that flowed there."""
        for address in _ADDRESS.findall(masked) if len(self._ordinary) < _MAX_APP_WORDS else ():
            self._ordinary.update(_APP_WORD.findall(plain(address)))

    def learn(
        self, values: Iterable[str], earlier: Iterable[str] = (), *, are_credentials: bool = False
    ) -> bool:
        """Whether any was new. One that is a word of the `earlier` texts is the app's own word too."""
        is_new, given, known = False, list(values), self._presented if are_credentials else self._typed
        if words := {plain(value) for value in given if value.isalpha() and value not in known}:
            self._ordinary |= words.intersection(_APP_WORD.findall(self.mask(plain("\n".join(earlier)))))
        in_boxes = "".join(value for value in given if len(value) == 1)  # A code may take a field a digit.
        for value in (*given, in_boxes):
            if spellings := known.get(value) or _spellings(value):
                is_new |= value not in known
                known.put(value, spellings)
        if is_new:
            self._sought = tuple(chain(*self._typed.values(), *self._presented.values()))
        return is_new

    def mask(self, text: str, *, spares_words: bool = False) -> str:
        if not self._sought:
            return text
        core = letters(text)
        found = [each for each in self._sought if each[0] in core and (each[0] or each[1] in plain(text))]
        found += self._cut_short(text)
        if spares_words:
            found = [each for each in found if len(each[0]) >= _UNMISTAKABLE and not each[1].isalpha()]
        if not found:
            return text
        spelt = Spelt(text)
        for sought, secret in found:
            for start, end in _places(sought, secret, spelt.plain, self._ordinary):
                # A pattern must still see where the parts of a URL begin.
                spelt.star(start, end, "".join(each for each in _DELIMITERS if each not in secret))
        return str(spelt)

    def _cut_short(self, text: str) -> list[tuple[str, str]]:
        """The beginnings of secrets that an ellipsis has cut."""
        heads = [letters(piece[-200:]) for piece in text.split("…")[:-1][:8]]
        return [
            (head[start:], head[start:])
            for head in heads
            for sought, _ in self._sought
            if len(sought) > _UNMISTAKABLE and (start := head.rfind(sought[:_UNMISTAKABLE])) >= 0
            if sought.startswith(head[start:])
        ]


def _spellings(value: str) -> tuple[tuple[str, str], ...]:
    """Each as its letters, and plainly spelt."""
    value = value.strip()[:_LONGEST]
    if len(value.strip("*•")) < _SHORTEST or value.lower() in _SWITCHES:
        return ()
    data = value.encode(errors="replace")
    encoded = (b64encode(data).decode().rstrip("="), data.hex()) if len(data) >= _UNMISTAKABLE else ()
    return tuple((letters(each), plain(each)) for each in (value, *encoded) if plain(each))


def _places(sought: str, secret: str, text: str, ordinary: set[str]) -> Iterator[tuple[int, int]]:
    if len(sought) < _SHORTEST:  # It is mostly punctuation.
        yield from (found.span() for found in re.finditer(re.escape(secret), text))
        return
    is_short = len(sought) < _UNMISTAKABLE
    is_word = is_short or (secret.isalpha() and len(secret) < 9)
    lead, tail = secret[: secret.index(sought[0])], secret[secret.rindex(sought[-1]) + 1 :]
    for start, end in _runs(sought, text):
        before = text[max(0, start - 300) : start]
        is_inside = _joins(before[-1:]) or _joins(text[end : end + 1])
        is_scattered = is_short and not set(text[start:end]) <= set(secret + " +-\\")
        start, end = start - len(lead) * before.endswith(lead), end + len(tail) * text.startswith(tail, end)
        written = text[start:end]
        is_chance = (
            (written in ordinary and not _AS_A_VALUE.search(before[-12:]))
            or (is_short and written.isalpha() and written != secret)  # "otp" does not repeat "otp!".
            or (written.isalpha() and len(written) < 16 and _IN_A_FIRST_SEGMENT.search(before))
            or (len(secret) == _SHORTEST and _IN_A_PATH_OR_STATUS.search(before))
            or _IN_AN_ORIGIN.search(before)
        )
        if not ((is_word and is_inside) or is_scattered or is_chance):
            yield start, end


def _runs(sought: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the text has these letters, with any punctuation between them."""
    places = [at for at, each in enumerate(text) if each.isalnum()]
    for found in re.finditer(re.escape(sought), "".join(text[at] for at in places)):
        yield places[found.start()], places[found.end() - 1] + 1


def _joins(neighbour: str) -> bool:
    return neighbour.isascii() and neighbour.isalnum()
