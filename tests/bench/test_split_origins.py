from urllib.parse import urlsplit

import pytest

from bench.corpus import store
from bench.corpus.run import run_one
from bench.corpus.split.layouts import LAYOUTS, PAGE_HOST, TRACKER_HOST
from bench.corpus.split.rewrite import rewritten

SOURCE = "scripted/strawberry"


def sent(lines):
    return [line["params"] for line in lines if line["method"] == "Network.requestWillBeSent"]


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_rewritten_recording_moves_every_call_and_no_page_and_adds_the_tracker(name):
    layout, lines = LAYOUTS[name], list(store.read_lines(store.recordings(SOURCE, committed=True)[0]))
    moved = [(one["type"], urlsplit(one["request"]["url"]).netloc) for one in sent(rewritten(lines, layout))]
    assert {host for kind, host in moved if kind == "Document"} == {PAGE_HOST}
    assert {host for kind, host in moved if kind == "Fetch"} == {layout.api_host, TRACKER_HOST}
    assert moved.count(("Fetch", layout.api_host)) == sum(one["type"] == "Fetch" for one in sent(lines))


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_case_keeps_its_verdict_with_the_api_elsewhere_and_the_tracker_accuses_nobody(name, tmp_path):
    paths = store.recordings(SOURCE, committed=True)
    plain = run_one(SOURCE, paths, tmp_path / "plain")
    split = run_one(SOURCE, paths, tmp_path / "split", LAYOUTS[name])
    assert [one.verdict for one in split.scored] == [one.verdict for one in plain.scored]
    assert split.strays == []
