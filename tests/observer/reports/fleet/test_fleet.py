import gzip
import json
import random
import shutil
from pathlib import Path

import duckdb
import pytest
from msgspec.structs import replace

from fixtures.log_builder import cli, record_run, typescript_log, write
from truefact.base import workers
from truefact.log.records import AgentClaim, ClaimRecord, GapRecord
from truefact.reports.fleet import survey
from truefact_rules.base.wilson import wilson_bounds

SQL = Path(__file__).parents[4] / "examples" / "fleet.sql"
SAID_SO = {"success": True, "message": "done"}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("logs/deep").mkdir(parents=True)


def fleet(*arguments):
    return json.loads(cli("fleet", "--json", *arguments).stdout)


def counts(rates):
    return [rate["count"] for rate in rates.values()]


def test_runs_and_writes_count_by_their_last_word():
    record_run("logs/a.jsonl", write(status=500), write(supersedes=1), write(possibleDuplicate=True))
    record_run("logs/a.jsonl", write("/orders/17?a=1", 500), write("/orders/18", 422), write("/orders/19"))
    record_run("logs/deep/b.jsonl", write("/graphql", 500, network={"operation": "Pay"}), write(status=None))
    record_run("logs/deep/c.jsonl", write(), seal=False)
    report = fleet("logs")
    assert (report["logs"], report["runs"], report["writes"]) == (3, 4, 8)
    assert (counts(report["runVerdicts"]), counts(report["writeVerdicts"])) == ([1, 2, 1], [4, 3, 1])
    low, high = wilson_bounds(3, 8)
    assert report["writeVerdicts"]["did-not-land"] == {
        "count": 3,
        "of": 8,
        "rate": 0.375,
        "low": low,
        "high": high,
    }
    assert [(row["endpoint"], row["count"], row["of"]) for row in report["endpoints"]] == [
        ("POST shop.example/orders/:id", 2, 3),
        ("POST shop.example/graphql Pay", 1, 1),
    ]
    assert [(row["reason"], row["count"]) for row in report["reasons"]] == [
        ("server-error", 2),
        ("rejected", 1),
        ("no-answer", 1),
    ]
    assert report["duplicates"]["count"] == 1
    assert [(run["log"], run["line"], run["why"]) for run in report["needsReview"]] == [
        ("logs/a.jsonl", 6, "2 did-not-land"),
        ("logs/deep/b.jsonl", 1, "1 did-not-land, 1 inconclusive"),
        ("logs/a.jsonl", 1, "1 possible duplicate"),
        ("logs/deep/c.jsonl", 1, "no seal"),
    ]
    text = cli("fleet", "logs", "--top", 1)
    assert text.exit_code == 0
    assert "3/8 (37.5%, 13.7-69.4%)" in text.stdout
    assert "and 3 more" in text.stdout


def test_a_claim_of_success_is_set_against_the_evidence():
    runs = {
        "false": [write(status=500), ClaimRecord(AgentClaim(True, "done"))],
        "false-step": [write(status=500, agent_claim=SAID_SO)],
        "idle": [ClaimRecord(AgentClaim(True, "done"))],
        "owned-up": [write(status=500, agent_claim=SAID_SO), ClaimRecord(AgentClaim(False, "could not"))],
        "recovered": [write(status=422, agent_claim=SAID_SO), write(corrects=1)],
        "true": [write(), ClaimRecord(AgentClaim(True, "done"))],
    }
    for name, records in runs.items():
        record_run(f"logs/{name}.jsonl", *records)
    report = fleet("logs")
    assert {Path(run["log"]).stem: run["claim"] for run in report["needsReview"]} == {
        "false": "contradicted",
        "false-step": "contradicted",
        "idle": "unconfirmed",
        "owned-up": None,
    }
    assert [(rate["count"], rate["of"]) for rate in report["claimedSuccess"].values()] == [(2, 5), (1, 5)]


def test_runs_group_by_an_actor_key_or_by_day_and_a_misspelt_key_gets_a_hint():
    record_run("logs/a.jsonl", write(), actor={"model": "m\x1b1"})
    typescript_log("logs/ts.jsonl")
    assert [(row["group"], row["writes"]) for row in fleet("logs", "--by", "model")["groups"]] == [
        ("(none)", 2),
        ("m\x1b1", 1),
    ]
    assert fleet("logs/ts.jsonl", "--by", "day")["groups"][0]["group"] == "2026-09-22"
    assert "m\\x1b1" in cli("fleet", "logs", "--by", "model").stdout
    assert "Did you mean 'model'?" in cli("fleet", "logs", "--by", "modle").stderr


def test_a_broken_or_foreign_file_is_listed_and_the_rest_is_counted():
    good = record_run(Path("logs/good.jsonl"), write()).read_bytes()
    Path("logs/edited.jsonl").write_bytes(good.replace(b"orders", b"others"))
    Path("logs/foreign.jsonl").write_text('{"level":"info"}\n')
    Path("logs/cut.jsonl.gz").write_bytes(gzip.compress(good)[:-20])
    report = fleet("logs")
    assert (report["runs"], cli("fleet", "logs").exit_code) == (1, 1)
    assert [Path(row["log"]).name for row in report["skipped"]] == [
        "cut.jsonl.gz",
        "edited.jsonl",
        "foreign.jsonl",
    ]
    assert "line 2 does not match its hash" in report["skipped"][1]["problem"]


def test_a_log_reached_twice_or_copied_counts_once():
    shutil.copy(record_run("logs/a[1].jsonl", write()), "logs/deep/copy.jsonl")
    assert fleet("logs", "logs/a[1].jsonl", "**/*.jsonl")["runs"] == 1


@pytest.mark.parametrize("path", ["logs", "nowhere", "*.jsonl"])
def test_finding_no_log_is_an_error(path):
    assert cli("fleet", path).exit_code == 2


def record_random_runs():
    chance = random.Random(5)
    for name in range(12):
        seq = 0
        for _ in range(chance.randint(1, 3)):
            records, failed = [], []
            for _ in range(chance.randint(0, 6)):
                status = chance.choice([200, 200, 200, 500, None])
                record = write(status=status, possibleDuplicate=chance.random() < 0.1)
                if failed and chance.random() < 0.3:
                    record = replace(record, supersedes=failed.pop())
                elif failed and status == 200:
                    record = record.correcting(failed)
                    failed = []
                records.append(record)
                failed += [seq + len(records)] * (status == 500)
            records += [GapRecord.of("target-silent", "no answer")] * (chance.random() < 0.1)
            record_run(f"logs/deep/{name}.jsonl", *records, actor={"model": chance.choice("ab")})
            seq += len(records) + 2
    record_run("logs/open.jsonl", write(), seal=False, actor={"model": "a"})
    record_run("logs/twice.jsonl", write(status=422), write(status=422), write(corrects=1, alsoCorrects=[2]))
    record_run(typescript_log("logs/ts.jsonl"), write())


def test_the_example_query_gives_fleets_numbers():
    record_random_runs()
    with duckdb.connect() as database:
        rows = database.execute(SQL.read_text(encoding="utf-8")).fetchall()
    report = fleet("logs", "--by", "model")
    assert len(rows) == 3
    assert sum(row[8] for row in rows) == report["duplicates"]["count"] > 0
    for row, group in zip(rows, report["groups"], strict=True):
        landed, failed, _ = counts(group["runVerdicts"])
        assert row[:8] == (
            group["group"],
            group["runs"],
            failed,
            landed,
            group["writes"],
            *counts(group["writeVerdicts"]),
        )
        rate = group["writeVerdicts"]["did-not-land"]
        assert row[9:] == pytest.approx((rate["low"], rate["high"]), abs=1e-4)


def test_workers_give_the_same_report_as_one_process(monkeypatch):
    record_random_runs()
    alone = fleet("logs", "--by", "model")
    monkeypatch.setattr(survey, "_BYTES_BEFORE_WORKERS", 0)
    monkeypatch.setattr(workers, "core_count", lambda: 2)
    assert fleet("logs", "--by", "model") == alone


def groups(report):
    return {each["group"]: counts(each["writeVerdicts"]) for each in report["groups"]}


def test_writes_group_by_endpoint_with_ids_folded_and_by_test():
    orders = [write(f"/orders/{each}", 500, test="t1") for each in ("17", "cus_9s6XKzkNRiz8i3", "INV-1042")]
    record_run("logs/a.jsonl", *orders, write("/orders/18", test="t2"), write("/notes", test="t2"))

    assert groups(fleet("logs", "--by", "endpoint")) == {
        "POST shop.example/orders/:id": [1, 3, 0],
        "POST shop.example/notes": [1, 0, 0],
    }
    assert groups(fleet("logs", "--by", "test")) == {"t1": [0, 3, 0], "t2": [2, 0, 0]}


def test_the_logs_of_a_suites_workers_are_one_run():
    record_run("logs/a.jsonl", write(), suite="monday")
    record_run("logs/b.jsonl", suite="monday")
    record_run("logs/c.jsonl", write(), suite="tuesday")
    record_run("logs/d.jsonl", write(status=500), suite="tuesday")
    report = fleet("logs")

    assert (report["logs"], counts(report["runVerdicts"]), report["writes"]) == (4, [1, 1, 0], 3)


def test_since_leaves_out_what_came_before_it():
    record_run("logs/a.jsonl", write(status=500), write(at=7200))

    assert counts(fleet("logs", "--since", "2026-09-22T13:00")["writeVerdicts"]) == [1, 0, 0]
    assert fleet("logs", "--since", "2026-09-22T13:00+02:00")["writes"] == 2
    assert cli("fleet", "logs", "--since", "yesterday").exit_code == 2


@pytest.mark.parametrize(("rate", "status"), [("25%", 0), ("0.25", 0), ("24.9%", 1), ("0", 1), ("5", 2)])
def test_a_failure_rate_past_the_limit_is_exit_1(rate, status):
    record_run("logs/a.jsonl", write(status=500), write("/a"), write("/b"), write("/c"))

    assert cli("fleet", "logs", "--max-failure-rate", rate).exit_code == status
