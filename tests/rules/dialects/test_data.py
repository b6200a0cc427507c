"""Every entry of replies.toml and dialects.toml names its source, and its examples do what it says."""

import re

import pytest

from tests.support.traffic import Traffic
from truefact_rules.base.evidence import SEEN_BY_ID
from truefact_rules.base.vocabulary import entries
from truefact_rules.dialects import declared, registry
from truefact_rules.web.http import Request

HEADER = re.compile(r"([a-z-]+):(\S+) ?")
ROW_KEYS = {
    "known-by": {"operation", "excluded", "is-write", "identity", "part-of", "needs-body"},
    "calls": {"operation", "excluded", "is-write", "identity", "part-of", "needs-body"},
    "replies": {"finds", "why", "result", "excluded", "continues-as", "fewer"},
}


def examples(file):
    return [(name, example) for name, entry in entries(file).items() for example in entry.get("examples", ())]


def headers_and_body(text):
    headers = {}
    while header := HEADER.match(text):
        headers[header[1]], text = header[2], text[header.end() :]
    return headers, text


def decided(sent, answered):
    method, path, rest = f"{sent} ".split(" ", 2)
    status, answer = f"{answered} ".split(" ", 1)
    (headers, body), (reply_headers, says) = headers_and_body(rest.strip()), headers_and_body(answer.strip())
    traffic = Traffic()
    traffic.act()
    traffic.post(
        path, int(status), body, says=says, reply_headers=reply_headers, method=method, headers=headers
    )
    writes = traffic.end()
    return writes[0].judgement.decision.evidence[0].seen.id if writes else traffic.excluded[0]


@pytest.mark.parametrize("file", ["replies", "dialects"])
def test_every_entry_has_a_source(file):
    assert [name for name, entry in entries(file).items() if not entry.get("source")] == []


@pytest.mark.parametrize(("name", "example"), examples("replies"))
def test_an_example_reply_gives_its_entrys_evidence(name, example):
    found = decided('POST /api/notes {"title": "Plan"}', f"200 {example}")
    assert found == entries("replies")[name]["finds"]


@pytest.mark.parametrize(("name", "example"), examples("dialects"))
def test_an_example_exchange_ends_as_its_dialect_says(name, example):
    sent, answered, expected = re.split(" [-=]> ", example)
    assert decided(sent, answered) == expected


@pytest.mark.parametrize("name", entries("dialects"))
def test_a_dialect_has_examples_and_no_misspelled_row(name):
    entry = entries("dialects")[name]
    assert entry["examples"]
    for table, keys in ROW_KEYS.items():
        for row in entry.get(table, ()):
            assert row.keys() <= keys | declared.PLACES.keys()
            assert row.get("finds", "sent") in SEEN_BY_ID


def test_a_plain_post_has_no_dialects_clue(monkeypatch):
    monkeypatch.setattr(registry, "_CLUES", [None])  # Asking any dialect would raise.
    headers = {"content-type": "application/json"}
    sent = Request(method="POST", url="https://app.test/api/notes/7", headers=headers, body=b'{"title": "a"}')
    assert registry.recognise(sent) is None
