"""Finding the entered thing in a JSON read.

An object is that thing if it has its id and is of its kind, if it is what the thing's own address gives, or
if one of its fields holds a distinct value that was entered. Absence proves nothing, since paging
and filters hide rows.
"""

from collections.abc import Iterable

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import folded
from truefact_rules.kept.entered import THING, Entered, id_of, key_of, kinds_in
from truefact_rules.kept.values import Comparison, compare, essence, is_cut, is_distinct, text_of_value

_DISTINCT_ID = 12
_PARTS = ("attributes", "fields")
_SOFT_DELETION = ("delet", "trash", "archiv", "remov")

Objects = Iterable[tuple[dict[str, object], tuple[str, ...]]]
"""As `objects_in` gives them."""


def read_json(entered: Entered, objects: Objects, path: str, read: str, *, is_echo: bool = False) -> None:
    is_own = path.rstrip("/") in entered.addresses
    wanted = {*map(key_of, entered.fields), *_PARTS}
    for named, keys in objects:
        if not entered.deletes and wanted.isdisjoint(named):
            continue
        record = _with_parts(named)
        is_named = _has_its_id(entered, named, keys, path) or (is_own and not keys and not id_of(named))
        if entered.deletes:
            if is_named and id_of(named) and not is_echo and not _is_marked_deleted(record):
                entered.findings[THING] = Evidence(Seen.STILL_THERE, f"it is still there, in {read}")
            continue
        names = (name for name, entry in entered.fields.items() if is_named or not entry.is_guess)
        given = {name: _text(record[key_of(name)]) for name in names if key_of(name) in record}
        texts = {name: text for name, text in given.items() if text is not None}
        sent = {name: entered.fields[name].sent for name in texts}
        is_other = bool(entered.ids and id_of(named)) and id_of(named) not in entered.ids
        holds_a_value = any(
            is_distinct(sent[name]) and essence(sent[name]) == essence(texts[name]) for name in texts
        )
        is_all_there = all(
            name in texts and compare(entry.sent, texts[name], None) is Comparison.SAME
            for name, entry in entered.fields.items()
        )
        if is_all_there and holds_a_value and not is_echo:  # Then so is whichever the user changed.
            entered.findings |= dict.fromkeys(texts, Evidence(Seen.READ_BACK, f"{read} shows it"))
        for name, text in texts.items():
            old = text if text in entered.earlier_values else entered.fields[name].old
            found = compare(sent[name], text, old)
            if is_named or (holds_a_value and (not is_other or found is Comparison.SAME)):
                entered.note(name, found, read, is_own=is_own and is_named, is_echo=is_echo)
            elif (
                (not entered.ids or id_of(named) in entered.ids)
                and is_distinct(text)
                and is_cut(sent[name], text)
            ):
                entered.note(name, Comparison.CUT, read)


def _has_its_id(entered: Entered, named: dict[str, object], keys: tuple[str, ...], path: str) -> bool:
    """A short id such as 7 is some thing's of every kind."""
    if (own_id := id_of(named)) is None or own_id not in entered.ids:
        return False
    place = [each for each in keys if each not in ("data", "results", "items", "edges", "node", "nodes")]
    kinds = kinds_in(str(named.get("typename", "")), place[-1] if place else path)
    return len(own_id) >= _DISTINCT_ID or not entered.kinds.isdisjoint(kinds)


def _with_parts(named: dict[str, object]) -> dict[str, object]:
    """With the fields of objects that only group them, as JSON:API's `attributes` does."""
    parts = (folded(each) for key, each in named.items() if key in _PARTS and isinstance(each, dict))
    return {key: value for part in (*parts, named) for key, value in part.items()}


def _is_marked_deleted(record: dict[str, object]) -> bool:
    said = (
        f"{key} {value if key in ('status', 'state') else ''}".lower()
        for key, value in record.items()
        if value
    )
    return any(word in text for text in said for word in _SOFT_DELETION) or record.get("active") is False


def _text(value: object) -> str | None:
    return "" if value is None else text_of_value(value)
