"""A save that the server acknowledges, against the page that follows it in a real browser."""

import pytest

import truefact
from tests.support.commands import last_words
from tests.support.pages import api, submit
from truefact.log.reader import read_records

OLD, NEW = "Autumn catalogue", "Winter brochure"


def edit(page, site, book, *, stored):
    """Fills in the book's form. From then on the server gives `stored` as its title."""
    path = f"/books/{book}/edit"
    form = f"<form method=post action='{api(f'books/{book}', status=303, to=path)}'>"
    form += "<input name=title value='{}'><button id=save>Save</button></form>"
    page.goto(site.page(path, form.format(OLD)))
    page.fill("[name=title]", NEW)
    site.page(path, "<p role=status>Book saved</p>" + form.format(stored))


def test_watch_tells_a_lost_save_from_a_kept_one_and_stores_no_value(start_watch, page, site, tmp_path):
    watch, blind = start_watch(), start_watch("--no-body-errors", log=tmp_path / "blind.jsonl")
    for book, stored in (7, OLD), (8, NEW):
        edit(page, site, book, stored=stored)
        submit(page)
    assert watch.verdicts() == [
        ("POST /api/books/7", "did-not-land", "not-kept"),
        ("POST /api/books/8", "landed", "kept"),
    ]
    assert "`title` came back with its old value" in watch.out
    assert "Read back: 1 of 1 landed write" in watch.out
    assert [reason for *_, reason in blind.verdicts()] == ["redirected", "redirected"]
    said = (watch.log.read_text() + watch.out + watch.err).lower()
    assert [word for word in f"{OLD} {NEW}".lower().split() if word in said] == []


@pytest.mark.parametrize(("stored", "reason"), [(OLD, "not-kept"), (NEW, "kept")])
def test_so_does_a_step(chrome, context, site, tmp_path, stored, reason):
    page, log = context.new_page(), tmp_path / "run.jsonl"
    with truefact.attach(port=chrome.port, jsonl=log) as tr:
        edit(page, site, 7, stored=stored)
        assert tr.act({"selector": "#save", "method": "click"}).reason == reason
    assert [each["reason"] for each in last_words(list(read_records(log)))] == [reason]
