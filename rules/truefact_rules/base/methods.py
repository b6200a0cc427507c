"""Whether a method that a user wrote could be any request's."""

import re

_USUAL = ("POST", "PUT", "PATCH", "DELETE", "WS")
_STAND_FOR_ALL = ("*", "ANY", "ALL")


def method_problem(method: str) -> str | None:
    """The fix, if it needs one. An app may have its own, so any word passes but a slip for a usual one."""
    from difflib import get_close_matches

    name = method.upper()
    if name in _STAND_FOR_ALL:
        return "Leave it out to match every method."
    if not re.fullmatch(r"[A-Z][A-Z0-9_-]*", name):
        return "Give one method, such as POST, and write a rule for each."
    shuffled = [usual for usual in _USUAL if sorted(usual) == sorted(name)]
    meant = shuffled or get_close_matches(name, _USUAL, n=1, cutoff=0.75)
    return f"Did you mean {meant[0]!r}?" if meant and name not in _USUAL else None
