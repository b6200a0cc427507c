import json
import signal
import subprocess
from pathlib import Path

import pytest

from fixtures.ladder.rung import OVERLAY, button
from tests.support import commands
from truefact.log.reader import read_records

CLICK = {"selector": "#go", "method": "click", "arguments": []}


class Client:
    def __init__(self, process):
        self.process = process

    def read(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, line=None, **request):
        self.process.stdin.write((line or json.dumps(request).encode()) + b"\n")
        self.process.stdin.flush()
        return self.read()


@pytest.fixture
def client(chrome, log, tmp_path):
    options = ["--port", str(chrome.port), "--jsonl", log, "--screenshots", "shots", "--redact-field", "note"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*commands.TRUEFACT, "serve", *options], cwd=tmp_path, **pipes) as process:
        client = Client(process)
        assert client.read() == {"ok": True, "ready": True}
        yield client
        process.kill()
        assert process.stderr.read() == b""


def test_each_before_and_after_gives_the_record_that_the_log_holds(client, context, host, log):
    tab = context.new_page()
    url = host(button("say('Order placed'); post('refuse')", more="<input name=note value=private>"))
    assert client.ask(id=1, op="before", kind="nav", url=url) == {"id": 1, "ok": True}
    tab.goto(url)
    replies = [client.ask(id=1, op="after")]
    client.ask(
        id=2, op="before", kind="write", action=CLICK, expect=[{"kind": "text", "matches": "Order pl.ced"}]
    )
    tab.click("#go")
    replies.append(client.ask(id=2, op="after"))
    tab.evaluate(f"add('<div style=\"{OVERLAY}\">Cookies</div>')")
    client.ask(id="three", op="before", kind="write", action=CLICK)
    replies.append(client.ask(id="three", op="after", threw="Timeout 30000ms exceeded"))
    assert client.ask(op="close") == {"ok": True}
    assert client.process.wait(60) == 0
    steps = [reply.pop("step") for reply in replies]
    assert replies == [{"id": number, "ok": True} for number in (1, 2, "three")]
    assert [(step["kind"], step["action"], step["reason"]) for step in steps] == [
        ("nav", f"goto {url}", "navigated"),
        ("write", "click #go", "rejected"),
        ("write", "click #go", "target-covered"),
    ]
    assert steps[2]["agent_claim"] == {"success": False, "message": "Timeout 30000ms exceeded"}
    assert steps[1]["evidence"]["page"]["formsAfter"] == {"note": "*******"}
    assert Path(steps[1]["evidence"]["page"]["screenshot"]["path"]).is_file()
    assert list(read_records(log))[1:-1] == steps


def test_a_malformed_or_out_of_turn_line_is_refused_with_its_cause_and_serving_goes_on(client, log):
    refusals = {
        b"{nope": "not JSON",
        b"\xff\xfe": "not JSON",
        b'{"id": NaN}': "id is not",
        b"[" * 200_000: "nested too deeply",
        b"x" * (3 << 20): "longer than 1 MiB",
        b"[1]": "not a JSON object",
        b"{}": "no op",
        b'{"op": "dance"}': "'dance' is not known",
        b'{"id": [1], "op": "before"}': "id is not",
        b'{"op": "after"}': "no step is open",
        b'{"op": "before", "kind": "poke"}': "'poke' is not known",
        b'{"op": "before", "kind": "nav", "url": 7}': "must be text",
        b'{"op": "before", "action": "click"}': "must be an object",
        b'{"op": "before", "expect": [{"kind": "text", "matches": "("}]}': "not a regular expression",
    }
    for line, cause in refusals.items():
        reply = client.ask(line)
        assert reply["ok"] is False and cause in reply["error"], line[:50]
    assert client.ask(id=1, op="before", kind="read", name="look \ud83d")["ok"]
    assert client.ask(id=2, op="before") == {
        "id": 2,
        "ok": False,
        "error": "step 1 is still open. Send its after first.",
    }
    assert "the open step is 1" in client.ask(id=2, op="after")["error"]
    assert client.ask(id=1, op="after")["step"]["kind"] == "read"


@pytest.mark.parametrize(
    "end",
    [lambda process: process.stdin.close(), lambda process: process.send_signal(signal.SIGTERM)],
    ids=["end of input", "SIGTERM"],
)
def test_an_open_step_is_recorded_and_the_run_sealed_when_the_caller_goes(client, log, end):
    client.ask(id=1, op="before", kind="read")
    end(client.process)
    assert client.process.wait(60) == 0
    assert [record["kind"] for record in read_records(log)] == ["run", "read", "seal"]


def test_with_no_browser_it_exits_2_and_prints_no_ready_line():
    done = commands.truefact("serve", "--port", commands.free_port(), input="")
    assert (done.returncode, done.stdout) == (2, "")
    assert "remote-debugging-port" in done.stderr
