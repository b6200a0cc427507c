"""Finding the entered thing in a page of HTML: in its own form, opened again, or in the page's text.

A message is no evidence, since it may quote a value that was never stored. Nor is an empty form, or another
row that holds the old value.
"""

import re

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.urls import path_of
from truefact_rules.kept.entered import THING, Entered, address_of
from truefact_rules.kept.values import (
    Comparison,
    compare,
    essence,
    essence_of_lines,
    is_cut,
    is_distinct,
    is_text,
)
from truefact_rules.web.names import is_id, words_of
from truefact_rules.web.page import Form, Page

_FOR_A_NEW_THING = frozenset(("new", "add", "create"))
_QUOTATION = re.compile(r'["“]([^"“”]+)["”]')


def read_page(entered: Entered, page: Page, read: str, *, is_echo: bool = False) -> None:
    """`is_echo`: it is the write's own reply, whose form may only repeat what was sent."""
    if entered.deletes:
        if not is_echo and _offers_it_again(entered, page):
            entered.findings[THING] = Evidence(Seen.STILL_THERE, f"it is still there, in {read}")
        return
    shown = _shown(entered, page)
    in_form: set[str] = set()
    for form in page.forms:
        found = {
            n: compare(e.sent, form.served[n], e.old) for n, e in entered.fields.items() if n in form.served
        }
        if not _is_its_form(entered, form, page, found):
            continue
        is_own = address_of(page.url) == entered.page_url and _names_one_thing(entered.page_url)
        for name, comparison in found.items():
            # A field such as a comment is empty whenever its form opens, and its text goes elsewhere.
            # But a history may quote a value that the field has lost, so the old value still casts doubt.
            if comparison is Comparison.OLD or not (comparison is Comparison.EMPTY or name in shown):
                entered.note(name, comparison, read, is_own=is_own and name not in shown, is_echo=is_echo)
                in_form.add(name)
    for name, entry in entered.fields.items():
        if name in in_form:
            continue
        if name in shown:
            # A history or a list of recent actions may quote it, so only the page that cast a doubt lifts it.
            if name not in entered.findings or entered.findings[name].detail.endswith(read):
                entered.note(name, Comparison.SAME, read, is_echo=is_echo)
        elif is_distinct(entry.sent):
            entered.note(name, _in_text(entered, entry.sent, entry.old, page), read)


def _shown(entered: Entered, page: Page) -> set[str]:
    """The fields whose values are in the page's text, outside its messages, and were not there before."""
    fresh = {
        n: essence(e.sent)
        for n, e in entered.fields.items()
        if is_distinct(e.sent) and e.sent not in entered.earlier_lines
    }
    text = essence_of_lines(page.lines) if fresh else ""
    if any(value in text for value in fresh.values()):
        text = essence_of_lines(_without(page.lines, [mark.text for mark in page.marks if mark.is_boxed]))
    return {name for name, value in fresh.items() if value in text}


def _without(lines: list[str], messages: list[str]) -> list[str]:
    """Each message takes away its own runs of text once, so that the same words elsewhere stay."""
    left = [
        each
        for each in dict.fromkeys(messages)
        if not any(each != other and each in other for other in messages)
    ]
    kept = []
    for line in lines:
        at = next((at for at, message in enumerate(left) if line in message), None)
        if at is None:
            kept.append(line)
        else:
            left[at] = left[at].replace(line, "", 1)
    return kept


def _is_its_form(entered: Entered, form: Form, page: Page, found: dict[str, Comparison | None]) -> bool:
    """It holds a value that was entered, or it is the same form of a thing that was there before."""
    texts = [comparison for name, comparison in found.items() if is_distinct(entered.fields[name].sent)]
    if texts.count(Comparison.EMPTY) > max(len(texts) / 2, 1):
        return False  # It is a blank form, in which a default may equal what was sent.
    for name, comparison in found.items():
        if comparison in (Comparison.SAME, Comparison.CUT) and is_distinct(form.served[name]):
            return form.served[name] != entered.fields[name].old or address_of(page.url) == entered.page_url
    if any(found[name] is Comparison.EMPTY and entered.was_read_back(name) for name in found):
        return False  # What was stored is not in it, so it is the blank form again.
    was_filled = any(is_text(entered.fields[name].old or "") for name in found)
    was_filled |= Comparison.EMPTY not in found.values() and any(map(is_distinct, form.typed.values()))
    is_for_a_new_thing = not _FOR_A_NEW_THING.isdisjoint(words_of(entered.page_url))
    return was_filled and address_of(page.url) == entered.page_url and not is_for_a_new_thing


def _in_text(entered: Entered, sent: str, old: str | None, page: Page) -> Comparison | None:
    """Its own link or page still has the old value, or a new line or quotation starts the new one."""
    if old and _names_one_thing(entered.page_url):
        path = path_of(page.url).rstrip("/")
        is_its_page = is_id(path.rpartition("/")[2]) and entered.page_url.startswith(f"{path}/")
        own = page.lines if is_its_page and is_distinct(old) else page.links_to(entered.page_url)
        if essence(old) in map(essence, own):
            return Comparison.OLD
    start = essence(sent)[:6]
    texts = (text for line in page.lines for text in (line, *_QUOTATION.findall(line)))
    lines = (line for line in texts if len(line) < len(sent) and essence(line).startswith(start))
    is_shortened = any(
        is_cut(sent, line) and line != old and line not in entered.earlier_lines for line in lines
    )
    return Comparison.CUT if is_shortened else None


def _offers_it_again(entered: Entered, page: Page) -> bool:
    """The page still has the form or the link that deletes this very thing, or the link to its own page."""
    path = path_of(entered.url)
    if _names_one_thing(entered.url):
        segments = path.split("/")
        last_id = max((at for at, segment in enumerate(segments) if is_id(segment)), default=None)
        own = None if last_id is None else "/".join(segments[: last_id + 1])
        is_linked = bool(
            page.links_to(entered.url) or (own and entered.is_first_read and page.links_below(own))
        )
        return is_linked or any(form.path == path and "?" not in entered.url for form in page.forms)
    return bool(entered.form_values) and any(
        form.path == path and entered.form_values <= form.values and not form.typed for form in page.forms
    )


def _names_one_thing(address: str) -> bool:
    return any(map(is_id, address.replace("?", "/").replace("=", "/").replace("&", "/").split("/")))
