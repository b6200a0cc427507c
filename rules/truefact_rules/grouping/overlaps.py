"""Two saves of one thing that are answered in reverse order. The server may have applied the older last."""

from msgspec import Struct

from truefact_rules.base.payload import fold
from truefact_rules.base.recent import Recent
from truefact_rules.traffic.outputs import Attempt
from truefact_rules.traffic.purpose import CURSOR_KEYS, Purpose
from truefact_rules.web.names import is_id, vocabulary

_SAVES = vocabulary("save autosave update edit set draft put store write sync")
_ADDS = vocabulary("add create new insert append send submit upload post increment vote like")
_MAX_KEPT = 8
_PLAIN_REVERSAL_S = 0.05


class _Save(Struct, frozen=True):
    number: int
    began: float
    answered: float
    content: bytes | None
    values: dict[str, object]


class Overlaps:
    def __init__(self) -> None:
        self._saves: Recent[tuple[str, str, str | None], list[_Save]] = Recent(256)

    def overtaken_by(
        self, number: int, attempt: Attempt, purpose: Purpose, content: bytes | None
    ) -> int | None:
        """For a save that landed: the number of the newest one that was sent later and answered earlier."""
        sent = attempt.sent
        if attempt.status == 201 or not _replaces(purpose):
            return None
        place = sent.source.context, sent.url, sent.operation
        kept = self._saves.get(place, [])
        save = _Save(
            number, sent.began, attempt.answered or attempt.ended, content, dict(purpose.leaves[:50])
        )
        self._saves.put(place, [*kept[1 - _MAX_KEPT :], save])
        margin = _PLAIN_REVERSAL_S if sent.method == "POST" else 0.0
        rivals = [each for each in kept if _conflict(save, each, sent.method)]
        newest = max([save, *rivals], key=lambda each: each.began)
        # The two may be judged in either order, since their bodies take time to read.
        is_overtaken = any(each.answered > newest.answered + margin for each in (save, *rivals))
        return newest.number if is_overtaken else None


def _replaces(purpose: Purpose) -> bool:
    if purpose.method != "POST":
        return purpose.method in ("PUT", "PATCH")
    if not _ADDS.isdisjoint(purpose.words):
        return False
    is_one_thing = is_id(purpose.path.rstrip("/").rpartition("/")[2]) or not purpose.name.endswith("s")
    return not _SAVES.isdisjoint(purpose.words) or (is_one_thing and purpose.carries_text)


def _conflict(one: _Save, other: _Save, method: str) -> bool:
    if one.number == other.number or (one.content is not None and one.content == other.content):
        return False
    if method == "PUT":
        return True
    differing = [
        key for key in one.values.keys() & other.values.keys() if one.values[key] != other.values[key]
    ]
    names_two_things = any(
        fold(key).endswith(("id", "key", "index")) or key in ("n", "i") for key in differing
    )
    return not names_two_things and any(fold(key) not in CURSOR_KEYS for key in differing)
