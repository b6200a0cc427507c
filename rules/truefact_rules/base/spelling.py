"""One spelling for a text, whatever its case, its grouping, and the URL, markup or JSON that carried it."""

import re
import unicodedata
from html import unescape
from urllib.parse import unquote

_ESCAPE = re.compile(
    r"(?:%(?:25)*[89A-Fa-f][0-9A-Fa-f])+|%(?:25)*[0-7][0-9A-Fa-f]|&(?:amp;)*#?\w{2,8};"
    r"|(?:\\{1,4}u[0-9A-Fa-f]{4})+|\\{1,4}(?:x[0-9A-Fa-f]{2}|[nrt])"
)
_ACCENT = re.compile("[\u0300-\u036f\u3099\u309a]")
_NO_LETTER = re.compile(r"[\W_]+")
_ASCII_NO_LETTER = bytes(code for code in range(128) if not chr(code).isalnum())


def plain(text: str) -> str:
    """Unescaped, in lower case, and without accents."""
    if "%" in text or "&" in text or "\\" in text:
        text = _ESCAPE.sub(_unescaped, text)
    return _folded(text)


def letters(text: str) -> str:
    """Only its letters and digits, plainly spelt."""
    text = plain(text)
    if text.isascii():
        return text.encode().translate(None, _ASCII_NO_LETTER).decode()
    return _NO_LETTER.sub("", text)


class Spelt:
    """A text with its `plain` spelling, so that what is found in the one can be starred in the other."""

    def __init__(self, text: str) -> None:
        self._text = list(text)
        self._spans: list[tuple[int, int]] = []
        pieces, done = [], 0
        for escape in (*_ESCAPE.finditer(text), None):
            for at in range(done, escape.start() if escape else len(text)):
                pieces.append(_folded(text[at]))
                self._spans += [(at, at + 1)] * len(pieces[-1])
            if escape:
                pieces.append(_folded(_unescaped(escape)))
                self._spans += [escape.span()] * len(pieces[-1])
                done = escape.end()
        self.plain = "".join(pieces)

    def star(self, start: int, end: int, sparing: str = "") -> None:
        """`start` and `end` are places in `plain`."""
        for at in range(self._spans[start][0], self._spans[end - 1][1]):
            if self._text[at] not in sparing:
                self._text[at] = "*"

    def __str__(self) -> str:
        return "".join(self._text)


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())


def _unescaped(found: re.Match[str]) -> str:
    escape = found[0]
    if escape[0] == "%":
        return unquote(re.sub(r"%(?:25)+(?=\w\w)", "%", escape))
    if escape[0] == "&":
        return unescape(re.sub(r"(?:amp;)+(?=.)", "", escape))
    units = "".join(chr(int(code, 16)) for code in re.findall(r"[ux](\w+)", escape))
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace") or " "
