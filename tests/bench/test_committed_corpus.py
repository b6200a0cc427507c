"""The part of the corpus in fixtures/corpus. `python -m bench.corpus SOURCE --wrong` explains a change."""

import base64
import json
import re

import pytest
from click.testing import CliRunner

from bench.corpus import baseline, store
from bench.corpus.recorder import SNAPSHOT, STREAM
from bench.corpus.run import run_one
from bench.corpus.score import last_words, score
from bench.corpus.scrub import scrub
from truefact.cli.main import truefact

SOURCES = sorted(f"{folder.parent.name}/{folder.name}" for folder in store.COMMITTED.glob("*/*"))
LOCAL_PATH = re.compile(rb"\.cache\W{1,2}truefact|\.cache%2Ftruefact|truefact-bench-apps")
CREDENTIALS = re.compile(rb'"(?:[Cc]ookie|[Ss]et-[Cc]ookie|[Aa]uthorization)":"((?:[^"\\]|\\.)*)"')
LONG_VALUE = re.compile(rb"(?:^Basic |^Bearer |[\w.-]+=)[\w+/%:.-]{16,}")


def committed(source):
    paths = store.recordings(source, committed=True)
    assert paths, f"The labels are of another recording. Run: python -m bench.corpus.scrub {source}"
    return paths


@pytest.mark.parametrize("source", SOURCES)
def test_a_source_replays_to_the_baseline(source, tmp_path):
    run = run_one(source, committed(source), tmp_path)
    assert baseline.differences(run, baseline.read()[source]) == []


@pytest.mark.parametrize("source", SOURCES)
def test_a_source_holds_no_credentials_and_no_local_paths(source):
    text = b"\n".join(line for path in committed(source) for line in store.raw_lines(path))
    values = [value for header in set(CREDENTIALS.findall(text)) for value in LONG_VALUE.findall(header)]
    assert [value for value in values if b"flash" not in value] == []
    assert LOCAL_PATH.findall(text) == []


def test_truefact_replay_reads_a_recording(tmp_path):
    source, capture, log = "scripted/drf", tmp_path / "capture.jsonl", tmp_path / "log.jsonl"
    capture.write_bytes(b"\n".join(store.raw_lines(committed(source)[0])))
    CliRunner().invoke(truefact, ["replay", str(capture), "--jsonl", str(log)], catch_exceptions=False)
    verdicts = {one.case.case: one.verdict for one in score(store.read_cases(source), last_words(log))}
    assert (verdicts["create"], verdicts["create-duplicate"]) == ("landed", "did-not-land")


def test_a_token_that_only_the_page_names_is_replaced_everywhere():
    token = "a1b2c3d4e5f6"
    nodes = {
        "parentIndex": [-1, 0, 0, 2],
        "nodeName": [0, 1, 2, 3],
        "nodeValue": [-1, -1, -1, 4],
        "attributes": [[], [5, 6, 7, 8], [], []],
    }
    strings = ["BODY", "INPUT", "SCRIPT", "#text", "start()", "name", "csrf", "value", token]
    streamed = base64.b64encode(f"got {token}".encode()).decode()
    page, dialog, stream = scrub(
        [
            {
                "method": SNAPSHOT,
                "params": {},
                "result": {"documents": [{"nodes": nodes}], "strings": strings},
            },
            {
                "method": "Page.javascriptDialogOpening",
                "params": {"message": f"{token} in {store.RECORDINGS}"},
            },
            {"method": STREAM, "params": {"requestId": "1"}, "result": {"bufferedData": streamed}},
        ]
    )
    assert page["result"]["strings"][4:] == ["", "name", "csrf", "value", "scrub000"]
    assert dialog["params"]["message"] == "scrub000 in /srv/corpus"
    assert base64.b64decode(stream["result"]["bufferedData"]) == b"got scrub000"
    assert token not in json.dumps([page, dialog, stream])
