"""URL patterns, as users write them in rules and assertions."""

import re
from fnmatch import translate
from functools import lru_cache

_URL = re.compile(r"(?P<origin>[a-zA-Z][\w+.-]*://[^/?#]*)?(?P<path>[^?#]*)(?P<query>\?[^#]*)?")


def url_matches(pattern: str, url: str) -> bool:
    """Whether the pattern covers the whole URL or its path, with or without the query. `*` is any text."""
    parts = _URL.match(url)
    assert parts is not None
    origin, path, query = parts.groups("")
    matches = _compiled(pattern).match
    return any(matches(text) for text in (url, origin + path, path or "/", path + query))


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    # fnmatch's translation cannot backtrack badly. Its other wildcards are ordinary characters in a URL.
    return re.compile(translate(re.sub(r"[\[?]", r"[\g<0>]", pattern)))
