"""What an operation's name tells, in protocols that send reads and writes alike."""

import re
from collections.abc import Iterable

from truefact_rules.base.verdict import Exclusion

MAX_NAME_LENGTH = 120
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SCOPE = re.compile(r"[./:]")


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_READS_WHEN_FIRST = vocabulary(
    "get list read search find fetch query load lookup count describe retrieve preview suggest autocomplete"
    " browse is has exists"
)
_READS_WHEN_LAST = vocabulary("get search query lookup autocomplete suggestions preview")
_WRITES = vocabulary(
    "add append apply approve archive assign buy cancel change claim clear clone close commit confirm"
    " copy create delete destroy disable edit enable exec execute generate import increment insert invite"
    " lock mark merge modify move new patch pay pin publish purge put register reject remove rename replace"
    " reserve reset restore revoke run save saved schedule send set share start stop store submit sync toggle"
    " unlink update upload upsert write and or"
)
_USER_ACTS = vocabulary("login logout signin signup sign checkout place like follow vote subscribe")
# notifications.read marks them as read.
_MARKED_AS_READ = vocabulary("all notification notifications message messages inbox receipt thread")
_BACKGROUND = {
    **dict.fromkeys(("ping", "heartbeat", "keepalive"), Exclusion.HEARTBEAT),
    **dict.fromkeys(("refreshtoken", "tokenrefresh", "refreshaccesstoken"), Exclusion.TOKEN_REFRESH),
    **dict.fromkeys(("refreshsession", "refreshauthtoken", "refreshjwt"), Exclusion.TOKEN_REFRESH),
    **dict.fromkeys(("trackevent", "trackevents", "trackpageview", "logpageview"), Exclusion.TELEMETRY),
}


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[-MAX_NAME_LENGTH:])]


def _verb_phrase(name: str) -> list[str]:
    return words_of(_SCOPE.split(name[-MAX_NAME_LENGTH:])[-1])


def has_writing_verb(name: str) -> bool:
    return any(word in _WRITES or word in _USER_ACTS for word in words_of(name))


def background_by_name(name: str) -> Exclusion | None:
    return _BACKGROUND.get("".join(_verb_phrase(name)))


def exclusion_by_name(name: str) -> Exclusion | None:
    """Set only for a name with a reading verb and no writing one: getOrCreateCart is a write."""
    words = _verb_phrase(name)
    if background := background_by_name(name):
        return background
    if not words:
        return None
    if words[0] == "read" and _MARKED_AS_READ.intersection(words_of(name)):
        return None
    if words[0] in ("get", "fetch", "find", "is", "has"):  # These are never nouns, so what follows is one.
        return None if {"and", "or", "new"}.intersection(words) else Exclusion.READ
    reads = words[0] in _READS_WHEN_FIRST or words[-1] in _READS_WHEN_LAST or words[1:2] == ["get"]
    return Exclusion.READ if reads and not _WRITES.intersection(words) else None


def is_named_as_read(name: str) -> bool:
    return exclusion_by_name(name) is Exclusion.READ


def shared_exclusion(exclusions: Iterable[Exclusion | None]) -> Exclusion | None:
    """A batch is excluded only when every call in it is."""
    found = list(exclusions)
    return found[0] if found and all(found) else None


def operation_name(names: Iterable[str]) -> str | None:
    """One bounded name for the calls of a batch."""
    return ",".join(dict.fromkeys(filter(None, names)))[:MAX_NAME_LENGTH] or None
