"""Every entry of data/ names its source, and its examples do what it says."""

import re

import pytest

from tests.support.traffic import Traffic
from truefact_rules.base.vocabulary import entries
from truefact_rules.traffic import outputs
from truefact_rules.web.wording import pattern

FILES = "names", "hosts", "vendors", "wording"


def examples(*files):
    return [
        pytest.param(name, entry, example, id=f"{name}: {example[:40]}")
        for file in files
        for name, entry in entries(file).items()
        for example in entry["examples"]
    ]


def found_for(example):
    url, _, body = example.partition(" ")
    traffic = Traffic()
    traffic.act()
    traffic.post(url, body=body)
    traffic.end()
    calls = [getattr(each, "call", each) for each in traffic.outputs]
    decisions = [getattr(each, "whose", None) for each in calls]
    decisions += [each.judgement.decision for each in calls if isinstance(each, outputs.Write)]
    return {piece.seen.id for each in decisions if each for piece in each.evidence}


@pytest.mark.parametrize("file", FILES)
def test_every_entry_has_a_source(file):
    assert [name for name, entry in entries(file).items() if not entry.get("source")] == []


@pytest.mark.parametrize(("name", "entry", "example"), examples("names", "hosts", "vendors"))
def test_an_example_request_gives_its_entrys_evidence(name, entry, example):
    assert entry.get("finds", "vendor-payload") in found_for(example)


@pytest.mark.parametrize(("name", "entry", "example"), examples("wording"))
def test_an_example_message_matches_its_entry(name, entry, example):
    assert isinstance(pattern(name).search(example.lower()), re.Match)


@pytest.mark.parametrize(
    "example",
    [
        '/api/events {"title": "Standup", "start": "2026-01-01", "url": "https://meet.test/1"}',
        '/api/batch {"requests": [{"url": "/notes", "method": "POST"}]}',
        '/api/logs {"message": "Watered the plants", "level": "info"}',
        '/api/metrics {"metric": "weight", "value": 70}',
        '/api/tracking {"carrier": "DHL", "url": "https://dhl.test/1"}',
        '/monitoring {"url": "https://app.test/health"}',
        '/settings/telemetry {"enabled": false}',
        "/api/tokens/7/refresh",
        '/auth/logout {"refresh_token": "a"}',
        '/oauth/token {"grant_type": "password"}',
    ],
)
def test_a_write_with_a_name_like_housekeeping_is_a_write(example):
    assert found_for(example).isdisjoint({"measurement", "vendor-payload", "token-refresh"})


@pytest.mark.parametrize(
    "example",
    [
        "/auth/v1/token?grant_type=refresh_token",
        "/api/token/refresh/",
        "/api/auth/refresh",
        '/api/refresh {"refreshToken": "a"}',
    ],
)
def test_renewing_a_token_is_no_write(example):
    assert "token-refresh" in found_for(example)
