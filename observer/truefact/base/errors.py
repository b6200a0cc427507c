"""The one error that users are meant to see."""

from collections.abc import Iterable


class TrueFactError(Exception):
    """Bad input or set-up. Commands print the cause and the fix, and exit 2."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.cause}. {self.fix}" if self.fix else self.cause


def suggest(word: str, known: Iterable[str]) -> str:
    """The fix for a misspelt name."""
    from difflib import get_close_matches

    names = sorted(known)
    close = get_close_matches(word, names, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(names)}."
