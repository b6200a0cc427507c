"""What a write entered, which thing it was about, and what the reads so far have shown of it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from msgspec import Struct

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import fold, folded, list_at
from truefact_rules.base.sensitive import is_sensitive_name
from truefact_rules.base.urls import path_of, query_of, resolve
from truefact_rules.base.vocabulary import words
from truefact_rules.dialects.interface import Call
from truefact_rules.kept.values import SWITCHES, Comparison, is_distinct, text_of_value
from truefact_rules.traffic.purpose import Purpose
from truefact_rules.web.identity import is_one_time
from truefact_rules.web.names import has_writing_verb, is_id, words_of
from truefact_rules.web.page import Form

THING = ""
"""In place of a field's name, for what is said of the whole thing."""
_MAX_FIELDS, _MAX_OBJECTS = 40, 5000
_DELETES = words("names", "deleting-verbs")
_ID_KEYS = ("id", "uuid", "pk")
_NO_KIND = frozenset(("api", "graphql", "rpc", "admin", "rest", "data", "by", "id"))


class Entry(Struct, frozen=True):
    sent: str
    old: str | None = None
    is_guess: bool = False
    """No look at the page found it in a field, so it may be unchanged or the server's own."""


@dataclass(slots=True, eq=False)
class Entered:
    fields: dict[str, Entry]
    """Those that the user changed, without the sensitive ones."""
    ids: frozenset[str]
    kinds: frozenset[str]
    """Words for what the thing is, such as `book` from /books/7 or from updateBook."""
    addresses: frozenset[str]
    """The paths that are the thing's own."""
    url: str
    page_url: str
    deletes: bool
    creates: bool
    """Only its reply gave its id."""
    form_values: frozenset[str] = frozenset()
    """For a form that deletes: the values that say which thing."""
    earlier_values: Collection[str] = ()
    """What the page's fields held and the write did not send, among which is a field's old value."""
    earlier_lines: str = ""
    """The text of the page that it was sent from."""
    is_first_read: bool = True
    """No page has been read since. A later one may link to a deleted thing from a history."""
    findings: dict[str, Evidence] = field(default_factory=dict)

    def note(
        self, name: str, found: Comparison | None, read: str, *, is_own: bool = False, is_echo: bool = False
    ) -> None:
        """`is_own`: a fresh read of that record. `is_echo`: the write's reply, which confirms nothing."""
        entry = self.fields[name]
        is_telling = is_distinct(entry.sent) and not entry.is_guess
        if found is Comparison.SAME:
            if not is_echo and (is_telling or name in self.findings):
                self.findings[name] = Evidence(Seen.READ_BACK, f"{read} shows it")
        elif found and not self.was_read_back(name) and not (entry.is_guess and found is Comparison.OTHER):
            is_sure = found is Comparison.OLD and is_own and not is_echo and is_telling
            seen = Seen.OLD_VALUE_IN_RECORD if is_sure else Seen.DIFFERS_ON_READ
            if is_sure or name not in self.findings:
                self.findings[name] = Evidence(seen, f"`{name[:60]}` {found.value}, in {read}")

    def was_read_back(self, name: str) -> bool:
        """Then it was stored, and any later difference is somebody's later change."""
        return name in self.findings and self.findings[name].seen is Seen.READ_BACK

    def is_same_thing(self, other: "Entered") -> bool:
        theirs = {text for entry in other.fields.values() for text in (entry.sent, entry.old)}
        shares_a_value = any(
            entry.sent in theirs and is_distinct(entry.sent) for entry in self.fields.values()
        )
        is_same_page = self.page_url == other.page_url and not self.fields.keys().isdisjoint(other.fields)
        edits = any(entry.old for entry in other.fields.values())
        is_other_kind = self.creates and other.creates and self.url != other.url  # Each has its own number 4.
        return (
            shares_a_value
            or (is_same_page and edits)
            or not (self.ids.isdisjoint(other.ids) or is_other_kind)
            or (self.url == other.url and not self.ids and edits)
        )


def entered_by(
    call: Call, purpose: Purpose, page_url: str, form: Form | None, typed: Mapping[str, str]
) -> Entered:
    """`form` is the submitted one, as served. `typed`: each value seen in a field, to its name."""
    request = call.request
    sent = dict(islice(_values(purpose.sent), 10 * _MAX_FIELDS))
    if form:
        served = form.served.items()
        entries = {
            name: Entry(sent[name], old)
            for name, old in served
            if " ".join(sent.get(name, old).split()) != old
        }
    else:
        entries = {name: Entry(text) for name, text in sent.items() if _was_typed(name, text, typed)}
        # A quick page sends a value, and empties its form, before it can be looked at.
        on_page = set(map(key_of, typed.values()))
        for name, text in sent.items():
            if key_of(name) in on_page or text in SWITCHES or (" " in text and is_distinct(text)):
                entries.setdefault(name, Entry(text, is_guess=True))
    ids = {text for name, text in (*sent.items(), *request.query.items()) if fold(name) in _ID_KEYS and text}
    in_path = [each for each in request.path.split("/") if is_id(each) and not each.startswith("v")]
    made = next(filter(None, (id_of(each) for each, _ in islice(objects_in(call.landing.json), 3))), None)
    method = (request.form.get("_method") or request.method).upper()
    deletes = method == "DELETE" or not _DELETES.isdisjoint(purpose.words)
    addresses = (
        {request.path} if method != "POST" else {f"{request.path.rstrip('/')}/{made}"} if made else set()
    )
    if call.reply.status == 201 and (location := call.reply.headers.get("location")):
        addresses.add(path_of(resolve(request.url, location)))
    kinds = {word.removesuffix("s") for word in purpose.path_words if not has_writing_verb(word)} - _NO_KIND
    fields = {n: e for n, e in islice(entries.items(), _MAX_FIELDS) if not is_sensitive_name(n)}
    return Entered(
        fields={} if deletes else fields,
        ids=frozenset([made] if made and not deletes else ids or in_path[-1:]),
        kinds=frozenset(kinds),
        addresses=frozenset(each.rstrip("/") for each in addresses),
        url=address_of(request.url),
        page_url=address_of(page_url),
        deletes=deletes,
        creates=bool(made) and made not in (*in_path, *sent.values()),
        form_values=frozenset(ids if deletes and request.resource_type == "Document" else ()),
        earlier_values=typed.keys() - sent.values(),
    )


def address_of(url: str) -> str:
    return path_of(url) + (f"?{query}" if (query := query_of(url)) else "")


def id_of(named: dict[str, object]) -> str | None:
    return next(
        (str(named[key]) for key in _ID_KEYS if type(named.get(key)) in (str, int) and named[key]), None
    )


def objects_in(value: object) -> Iterator[tuple[dict[str, object], tuple[str, ...]]]:
    """Each object of a JSON value, outermost first, with its keys folded and the keys that led to it."""
    pending: list[tuple[object, tuple[str, ...]]] = [(value, ())]
    for item, keys in pending:
        room = max(_MAX_OBJECTS - len(pending), 0)
        if isinstance(item, list):
            pending += [(inner, keys) for inner in item[:room] if isinstance(inner, dict | list)]
        elif isinstance(item, dict):
            yield folded(item), keys
            pending += [
                (inner, (*keys, key))
                for key, inner in islice(item.items(), room)
                if isinstance(inner, dict | list)
            ]


def key_of(name: str) -> str:
    """A form spells a nested field as `note[title]`, which a JSON read gives as `title`."""
    return fold(name.rstrip("[]").rpartition("[")[2])


def kinds_in(*names: str) -> set[str]:
    return {word.removesuffix("s") for name in names for word in words_of(name)}


def _values(sent: object) -> Iterator[tuple[str, str]]:
    pending = [sent]
    for item in pending:
        items = (("", each) for each in list_at(item))
        for name, value in item.items() if isinstance(item, dict) else items:
            if isinstance(value, dict | list) and len(pending) < _MAX_OBJECTS:
                pending.append(value)
            elif name and (text := text_of_value(value)) is not None and not is_one_time(name):
                yield name, text


def _was_typed(name: str, text: str, typed: Collection[str]) -> bool:
    """By what the page's fields held. Where no page was seen, by what people type."""
    if typed:
        return text in typed and fold(name) not in _ID_KEYS
    return fold(name) in words("names", "typed-fields") and is_distinct(text)
