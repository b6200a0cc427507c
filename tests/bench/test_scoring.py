import json

from bench.corpus import baseline
from bench.corpus.case import Case, within_quota
from bench.corpus.run import Run
from bench.corpus.score import MEASURES, Write, asides, last_words, measure, score, stray_failures


def case(truth, t0):
    return Case("app", truth, "POST", "/notes", t0, t0 + 2, truth)


def test_a_case_takes_the_worst_verdict_of_its_own_writes_only():
    writes = [
        Write(10.5, "POST", "/notes/1", "landed"),
        Write(11, "POST", "/notes/2", "inconclusive"),
        Write(11, "PUT", "/notes/1", "did-not-land"),
        Write(11, "POST", "/drafts", "did-not-land"),
        Write(12.5, "POST", "/notes/1", "did-not-land"),
    ]
    cases = [case("landed", 10), case("landed", 20)]
    assert [one.verdict for one in score(cases, writes)] == ["inconclusive", "unseen"]
    assert stray_failures(cases, writes) == writes[2:]


def test_each_measure_counts_its_own_cases():
    pairs = [
        (truth, verdict)
        for truth in ("landed", "did-not-land", "no-write")
        for verdict in ("landed", "did-not-land", "inconclusive", None)
    ]
    cases = [case(truth, 10 * n) for n, (truth, _) in enumerate(pairs)]
    writes = [Write(10 * n, "POST", "/notes", verdict) for n, (_, verdict) in enumerate(pairs) if verdict]
    assert {name: measure(name, score(cases, writes)) for name in MEASURES} == {
        "failures called did-not-land": (1, 4),
        "failures called landed or unseen": (2, 4),
        "hidden failures landed or unseen": (0, 0),
        "good writes called landed": (1, 4),
        "false alarms": (2, 8),
        "phantom writes": (3, 4),
    }


def test_a_hidden_failure_is_counted_apart():
    hidden = Case("app", "disk-full", "*", "", 10, 12, "did-not-land", hidden=True)
    scored = score([hidden], [Write(11, "PUT", "/anywhere", "landed")])
    assert measure("hidden failures landed or unseen", scored) == (1, 1)
    assert measure("failures called landed or unseen", scored) == (0, 0)


def test_any_write_in_a_no_write_window_is_a_phantom_but_a_gap_or_background_call_is_only_shown(tmp_path):
    def record(seq, kind, second, **more):
        network = {"method": "PUT", "url": "/elsewhere"}
        when = f"1970-01-01T00:00:{second}.000Z"
        fields = {"verdict": "inconclusive", "reason": "why", "evidence": {"network": network}}
        return json.dumps({"seq": seq, "kind": kind, "timestamp": when, **fields, **more})

    log = tmp_path / "log.jsonl"
    records = record(0, "write", 11), record(1, "write", 21), record(2, "background", 21, supersedes=1)
    log.write_text("\n".join([*records, record(3, "gap", 31), record(4, "write", 41, evidence={})]))
    cases = [case("no-write", 10), case("no-write", 20), case("landed", 30), case("landed", 40)]
    assert [(one.verdict, one.asides) for one in score(cases, last_words(log), asides(log))] == [
        ("inconclusive", ()),
        ("unseen", ("background why",)),
        ("unseen", ("gap why",)),
        ("inconclusive", ()),
    ]


def test_a_case_logged_as_the_retry_of_an_earlier_one_leaves_that_its_verdict(tmp_path):
    def record(seq, verdict, *seconds, **more):
        attempts = [{"startedAt": f"1970-01-01T00:00:{second}.000Z"} for second in seconds]
        network = {"method": "POST", "url": "/order", "attempts": attempts}
        fields = {"kind": "write", "timestamp": attempts[0]["startedAt"], "reason": "why", **more}
        return json.dumps({"seq": seq, "verdict": verdict, "evidence": {"network": network}, **fields})

    log = tmp_path / "log.jsonl"
    log.write_text("\n".join([record(0, "did-not-land", 11), record(1, "landed", 11, 21, supersedes=0)]))
    first, second = (Case("app", "order", "POST", "/order", t0, t0 + 2, "landed") for t0 in (10, 20))
    assert [one.verdict for one in score([first, second], last_words(log))] == ["did-not-land", "landed"]
    assert [one.verdict for one in score([first], last_words(log))] == ["landed"]


def test_an_unclear_case_is_not_scored_and_excuses_a_failure_in_its_window():
    cases, writes = [case("unclear", 10)], [Write(11, "POST", "/notes", "did-not-land")]
    assert (score(cases, writes), stray_failures(cases, writes)) == ([], [])


def test_no_endpoint_gives_more_than_its_quota():
    cases = [Case("app", str(n), "POST", "", n, n, "landed", endpoint=f"POST /{n < 25}") for n in range(30)]
    kept, over = within_quota(cases)
    assert (len(kept), over) == (25, 5)


def test_a_difference_from_the_baseline_names_its_case():
    scored = score([case("landed", 10)], [Write(11, "POST", "/notes", "inconclusive")])
    run = Run("scripted/app", scored, [], [Write(20, "PUT", "http://app/a?b", "did-not-land")], 0)
    assert baseline.differences(run, {"landed": ("landed", "landed")}) == [
        "scripted/app landed: truth landed, was landed, now inconclusive",
        "scripted/app (no case) PUT /a #1: truth none, was absent, now did-not-land",
    ]
