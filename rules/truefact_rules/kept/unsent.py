"""Two ways in which what was entered never leaves the page, though a request does."""

from collections.abc import Iterable

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import parse_query
from truefact_rules.base.urls import path_of, query_of
from truefact_rules.kept.entered import key_of, objects_in
from truefact_rules.kept.values import essence, is_text
from truefact_rules.traffic.history import Earlier
from truefact_rules.traffic.purpose import Purpose
from truefact_rules.web.page import Page
from truefact_rules.whose.names import name_evidence


def sent_empty(sent: object, shown: Iterable[tuple[str, str]], reply: bytes = b"") -> Evidence | None:
    """A tool set a field without an event, so the page's script never learnt of its value.

    `shown` may be from just after a quick reply, which may have filled in a blank.
    """
    pairs = [(key_of(key), value) for named, _ in objects_in(sent) for key, value in named.items()]
    empty = {key for key, value in pairs if value in ("", None)} - {key for key, value in pairs if value}
    for name, value in shown:
        if key_of(name) in empty and essence(value) not in essence(reply.decode(errors="replace")):
            return Evidence(Seen.SENT_EMPTY, f"`{name[:60]}` shows a value and was sent empty")
    return None


def submitted_as_get(url: str, came_from: str, earlier: Earlier, page: Page) -> Evidence | None:
    """A form that only a script can send was submitted before that script ran. The browser then loads the
    same page again with the fields in its address, and the server takes no notice of them."""
    fields = dict(parse_query(query_of(url)))
    if not fields or path_of(url) != path_of(came_from):
        return None
    form = next(
        (each for each in earlier.forms() if each.is_bare and each.typed.keys() & fields.keys()), None
    )
    if form is None or not all(name in form.names or name in form.buttons for name in fields):
        return None
    found = {each.seen for each in name_evidence(Purpose(method="POST", name="", sent=fields))}
    typed = [fields[name] for name in form.typed if is_text(fields.get(name, ""))]
    # A filter's page shows what it was asked for, or differs from the page before.
    is_used = any(value in each.values for each in page.forms for value in typed) or not earlier.is_same(page)
    if not (form.passwords or Seen.CARRIES_TEXT in found) or is_used:
        return None
    return Evidence(Seen.SUBMITTED_AS_GET)
