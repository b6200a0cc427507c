"""One page's messages over time. A page is seen only in looks, so a message is known to have come between the
last look that lacked it and the first that had it."""

import math
from collections import deque

from msgspec import Struct

from truefact_rules.base.recent import Recent
from truefact_rules.web.notices import Look, Notice

MANY_LINES = 12


class Instant(Struct, frozen=True, order=True):
    """`turn` counts events as they are heard, which keeps the order of a look and a reply. Times may not."""

    turn: float
    time: float


NEVER, LONG_AGO = Instant(math.inf, math.inf), Instant(-math.inf, -math.inf)


class Sighting(Struct, frozen=True, eq=False):
    notice: Notice
    absent: Instant
    """When a look last lacked it."""
    seen: Instant
    is_in_new_view: bool = False
    """It came with another document, address or view, which may have messages of its own."""
    follows_typing: bool = False
    held: frozenset[str] | None = None
    """What the page's fields held then, or None if it had no fields."""


class Sightings:
    def __init__(self) -> None:
        self.look = Look()
        self.looked = self.loaded = LONG_AGO
        self.sign_in_since = NEVER
        self.news: deque[Sighting] = deque(maxlen=60)
        self.failures: deque[Instant] = deque(maxlen=32)
        """Of reads and of the page's own calls, which may raise an error too."""
        self._values: Recent[str, tuple[str, Instant]] = Recent(256)
        """What its fields have held lately, each with its field's name and when it was first seen."""
        self._standing: Recent[str, None] = Recent(256)

    @property
    def has_seen_document(self) -> bool:
        return self.looked > self.loaded

    def load(self, now: Instant) -> None:
        self.loaded, self.sign_in_since = now, NEVER

    def see(self, look: Look, now: Instant, *, is_awaited: bool) -> None:
        """What comes while no answer is awaited belongs to the page, and is no news if it is drawn again."""
        before = self.look
        is_new_view = (
            self.loaded > self.looked > LONG_AGO
            or (self.loaded > LONG_AGO and not (before.lines or before.is_excerpt))  # It was not drawn yet.
            or (self.has_seen_document and look.url.partition("#")[0] != before.url.partition("#")[0])
            or (self.has_seen_document and len(look.lines - before.lines) > MANY_LINES)
        )
        is_blind = not self.has_seen_document
        shown = set() if is_blind else {(each.node, each.text) for each in before.notices}
        texts = set() if is_blind else {each.text for each in before.notices}
        answers = {each.notice.text for each in self.news}
        for notice in look.notices:
            text, is_marked = notice.text, notice.is_message or notice.tone is not None
            is_redrawn = text in texts and not (notice.floats or text in answers)
            is_echo = text in look.typed or text in before.typed  # The user's words, whatever they say.
            if (notice.node, text) in shown or is_redrawn or is_echo:
                continue
            if not is_awaited and is_marked and not notice.floats:
                self._standing.put(text, None)
            elif is_awaited and text not in self._standing and (is_marked or not (is_new_view or is_blind)):
                typed = not is_blind and bool(look.typed - before.typed)
                held = look.typed if look.fields else None
                self.news.append(Sighting(notice, self.looked, now, is_new_view or is_blind, typed, held))
        for name, value in look.values[:100]:
            self._values.put(value, self._values.get(value, (name, now)))
        self.sign_in_since = min(self.sign_in_since, now) if look.sign_in else NEVER
        self.look, self.looked = look, now

    def values_before(self, then: Instant) -> dict[str, str]:
        return {value: name for value, (name, seen) in self._values.items() if seen < then}

    def failed_before(self, sighting: Sighting) -> bool:
        """Whether something else failed in time to be its cause."""
        since = min(sighting.absent.time, sighting.seen.time) - 1
        return any(since <= each.time and each < sighting.seen for each in self.failures)
