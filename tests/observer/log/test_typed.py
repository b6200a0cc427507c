from pathlib import Path

import pytest

from truefact.log.reader import Entry, LogReader
from truefact.log.records import LogRecord, WriteRecord
from truefact.log.redact import Redactor
from truefact.log.storable import storable
from truefact.log.typed import typed_record

RELEASED = sorted((Path(__file__).parents[3] / "fixtures" / "logs").glob("*.jsonl"))
CHAIN = ("seq", "prevHash", "hash", "sig")


@pytest.mark.parametrize("log", RELEASED, ids=lambda log: log.name)
def test_the_types_hold_every_field_of_a_released_log_and_spell_it_the_same(log):
    records = [item.record for item in LogReader(log) if isinstance(item, Entry)]
    redactor = Redactor()
    redactor.scrub = str
    assert records
    for record in records:
        assert storable(record, {}, redactor)[0] == {k: v for k, v in record.json.items() if k not in CHAIN}


def test_an_odd_value_costs_a_record_nothing_else():
    network = {"method": "POST", "url": 7, "status": 500, "attempts": ["x", {"status": 503}]}
    json = {
        "kind": "write",
        "verdict": "did-not-land",
        "why": [],
        "count": -1,
        "evidence": {"network": network},
    }
    record = typed_record(json)
    assert type(record) is WriteRecord and record.json == json
    assert (record.verdict, record.why, record.times) == ("did-not-land", "", 1)
    request = record.evidence.network
    assert (request.method, request.url, request.status) == ("POST", "", 500)
    assert [attempt.status for attempt in request.attempts] == [503]


@pytest.mark.parametrize("verdict", ["maybe", None, ["landed"]])
def test_a_verdict_that_is_not_known_is_inconclusive(verdict):
    assert typed_record({"kind": "write", "verdict": verdict}).verdict == "inconclusive"


def test_a_kind_that_is_not_known_keeps_its_place_and_its_fields():
    record = typed_record({"kind": "note", "seq": 3, "text": "hello"})
    assert (type(record), record.seq, record.json["text"]) == (LogRecord, 3, "hello")
