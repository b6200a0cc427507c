"""The ids in a URL's path, folded so that /orders/17 and /orders/18 are one endpoint."""

import re

_SHAPES = (
    r"\d+(?:[-_,:]\d+)*",  # A number, a date, or several numbers.
    r"(?=[a-f-]*\d)[0-9a-f-]{7,}",  # A UUID, an object id or a hash.
    r"(?:[a-z]{1,12}[_-])?(?=[a-z]*\d+[a-z]+\d)[a-z0-9]{10,}",  # A ULID, a cuid, or cus_9s6XKzkNRiz8i3.
    r"[a-z]{1,12}[_-]\d{3,}",  # INV-1042.
    r"\[(?:redacted|number|id)\]",
)
_ID = re.compile(rf"(?<=/)(?:{'|'.join(_SHAPES)})(?=[/;:]|\.[a-z]|$)", re.IGNORECASE)
_KEY_IN_BRACKETS = re.compile(r"(?<=\w\()[^/()]+(?=\)(?:/|$))")  # OData's Orders(17).
_MAX_PATH = 2000


def fold_ids(path: str, blank: str) -> str:
    """A slug stays, since nothing tells it from a word of the route."""
    return _KEY_IN_BRACKETS.sub(lambda _: blank, _ID.sub(lambda _: blank, path[:_MAX_PATH]))
