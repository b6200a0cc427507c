import base64
import json

from bench.accuracy.score import MEASURES, Write, measure, score, stray_failures
from bench.accuracy.scrub import scrub
from bench.apps.case import Case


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
        "failures caught": (1, 4),
        "failures called landed or unseen": (2, 4),
        "hidden failures landed or unseen": (0, 0),
        "good writes confirmed": (1, 4),
        "false alarms": (2, 8),
        "phantom writes": (1, 4),
    }


def test_scrubbing_hides_secrets_and_code_but_keeps_a_token_equal_to_itself():
    vendor = "vendor();" * 1000
    page = f'<script>{vendor}</script><script>say("No")</script><input name="csrf_token" value="a1b2c3d4e5">'
    posted = base64.b64encode(b"csrf_token=a1b2c3d4e5&title=Milk").decode()
    lines = [
        {"method": "Network.getResponseBody", "params": {}, "result": {"body": page, "base64Encoded": False}},
        {
            "method": "Network.getRequestPostData",
            "params": {},
            "result": {"postData": posted, "base64Encoded": True},
        },
        {
            "method": "Network.responseReceivedExtraInfo",
            "params": {"headers": {"Set-Cookie": "id=longsecret; Path=/"}},
        },
    ]
    shown, sent, cookie = scrub(lines)
    assert shown["result"]["body"] == page.replace(vendor, "").replace("a1b2c3d4e5", "scrubbed0000")
    assert base64.b64decode(sent["result"]["postData"]) == b"csrf_token=scrubbed0000&title=Milk"
    assert "id=scrubbed0001; Path=/" in json.dumps(cookie)
