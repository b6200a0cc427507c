import base64
import json
from urllib.parse import quote

from bench.apps.install import CACHE
from bench.corpus.case import Case
from bench.corpus.score import MEASURES, Write, asides, last_words, measure, score, stray_failures
from bench.corpus.scrub import scrub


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


def test_scrubbing_keeps_streams_frames_and_small_reads_but_not_bulky_ones():
    def read(request, mime_type, method, **more):
        about = {"requestId": request, "type": "Fetch"}
        return [
            {"method": "Network.requestWillBeSent", "params": {**about, "request": {"method": "GET"}}},
            {"method": "Network.responseReceived", "params": {**about, "response": {"mimeType": mime_type}}},
            {"method": method, **more, "params": {**about, **more.get("params", {})}},
        ]

    def encoded(text):
        return base64.b64encode(text.encode()).decode()

    def traffic(secret, same_length):
        chunk = {"dataLength": 1, "data": encoded(f"data: {secret}" + " " * 9000)}
        frame = {"opcode": 2, "payloadData": encoded(f"\x0e{same_length}")}
        return [
            {
                "method": "Network.requestWillBeSentExtraInfo",
                "params": {"headers": {"Cookie": f"a={secret}"}},
            },
            {"method": "Network.webSocketFrameReceived", "params": {"response": frame}},
            *read("stream", "text/event-stream", "Network.dataReceived", params=chunk),
            *read("small", "application/json", "Network.getResponseBody", result={"body": "[1]"}),
            *read("bulky", "application/json", "Network.getResponseBody", result={"body": "1" * 9000}),
        ]

    assert (
        scrub(traffic("a-longer-secret", "a-longer-secret"))
        == traffic("scrubbed0000", "___scrubbed0000")[:-1]
    )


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


def test_scrubbing_keeps_inputs_the_arrival_of_scripts_and_the_outermost_caller():
    def line(method, **params):
        return {"method": method, "params": params}

    def asset(kind, **more):
        response = {"url": f"/{kind}", "status": 200, "mimeType": "any", **more}
        return [
            line("Network.requestWillBeSent", requestId=kind, type=kind, request={"method": "GET"}),
            line("Network.responseReceived", requestId=kind, type=kind, response=response),
        ]

    def save(*frames):
        initiator = {"stack": {"callFrames": list(frames)}}
        return line(
            "Network.requestWillBeSent", requestId="1", request={"method": "POST"}, initiator=initiator
        )

    click, move = (
        line("Log.entryAdded", entry={"text": f"'{e}' handler took 0ms"}) for e in ("click", "mousemove")
    )
    lines = [move, click, *asset("Image"), *asset("Script", headers={}), save("inner", "outer")]
    assert scrub(lines) == [click, asset("Script")[1], save("outer")]


def test_scrubbing_hides_a_local_folder_in_a_query_too():
    url = f"/?db={quote(str(CACHE), safe='')}%2Fshop.db&at={CACHE}"
    [line] = scrub([{"method": "Page.frameNavigated", "params": {"url": url}}])
    assert line["params"]["url"] == "/?db=%2Fsrv%2Fshop.db&at=/srv"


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
