"""The relay in front of a server that repeats each line, so that a test speaks for both sides."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from tests.support.commands import TRUEFACT, last_words, wait_until
from tests.support.pages import api, fire, send
from truefact.chrome.processes import is_running
from truefact.log.reader import read_records
from truefact.log.recorder import Recorder

DONE = {"type": "text", "text": "Successfully clicked"}


def request(number, name="press", method="tools/call"):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": {"name": name, "arguments": {}}}


def result(number, **fields):
    return {"jsonrpc": "2.0", "id": number, "result": {"content": [DONE], **fields}}


def gain(answer):
    first, *added = answer["result"]["content"]
    assert first == DONE and len(added) <= 1
    return added[0]["text"] if added else ""


class Relay(subprocess.Popen):
    def say(self, message):
        self.stdin.write(message if isinstance(message, bytes) else json.dumps(message).encode() + b"\n")
        self.stdin.flush()

    def hear(self):
        return json.loads(self.stdout.readline())

    def echo(self, message):
        self.say(message)
        return self.hear()

    def begin(self, *numbers):
        for number in numbers:  # It comes back as the server's own request, with the same id.
            assert self.echo(request(number)) == request(number)

    def finish(self, number):
        return gain(self.echo(result(number)))


@contextmanager
def relaying(folder, *flags, server=("cat",), program=TRUEFACT):
    command = [*program, "mcp", "--jsonl", "run.jsonl", *flags, "--", *server]
    with (
        open(folder / "stderr", "wb") as stderr,
        Relay(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr) as relay,
    ):
        yield relay


def patched(code):
    return [sys.executable, "-c", f"{code}\nfrom truefact.cli.main import main; main()"]


def is_sealed(folder):
    return read_records(folder / "run.jsonl")[-1]["kind"] == "seal"


def test_all_else_passes_byte_for_byte_without_the_mcp_extra(tmp_path):
    image = {"type": "image", "mimeType": "image/png", "data": "A" * 20_000_000}
    lines = [
        b'{"id": 0, "method": "initialize", "params": {"protocolVersion": "2099-01-01"}}\r\n',
        json.dumps(request(1)).encode() + b"\n",
        b'{"method":"notifications/progress","params":{"progress":1.50,"text":"\\ud83d \xc3\xa9"},"x":1}\n',
        b"Listening \xff\n",
        b"\n",
        b'[7, {"id": [], "method": "tools/call", "params": 1}, {"method": "notifications/cancelled"}]\n',
        b"[" * 100_000 + b"\n",
        json.dumps(result(1, content=[image], structuredContent={"a": 1})).encode() + b"\n",
    ]
    with relaying(tmp_path, program=patched("import sys; sys.modules['mcp'] = None")) as relay:
        for line in lines:
            relay.say(line)
            assert relay.stdout.readline() == line
        assert relay.communicate(b"unfinished")[0] == b"unfinished"
    assert relay.returncode == 0
    assert [each.get("reason") for each in read_records(tmp_path / "run.jsonl")] == [None, "no-browser", None]


def test_the_servers_last_words_and_status_are_passed_on(tmp_path):
    with relaying(tmp_path, server=["sh", "-c", "echo bye; echo why >&2; exit 3"]) as relay:
        assert (relay.stdout.read(), relay.wait(60)) == (b"bye\n", 3)
    assert "why\n" in (tmp_path / "stderr").read_text() and is_sealed(tmp_path)


@pytest.mark.parametrize("leaving", ["closes stdin", "stops reading", "terminates"])
def test_a_stubborn_server_and_its_children_end_with_the_client(tmp_path, leaving):
    stubborn = ["sh", "-c", "trap '' TERM; sleep 600 & echo $$ $!; read line; echo $line; wait"]
    with relaying(tmp_path, server=stubborn) as relay:
        family = [psutil.Process(int(pid)) for pid in relay.stdout.readline().split()]
        if leaving == "terminates":
            relay.send_signal(signal.SIGTERM)
        elif leaving == "closes stdin":
            relay.stdin.close()
        else:
            relay.stdout.close()
            relay.say(request(1))
        assert relay.wait(60) == 0
    assert not any(map(is_running, family)) and is_sealed(tmp_path)


def test_a_command_that_cannot_run_is_named_and_leaves_no_log(tmp_path):
    with relaying(tmp_path, server=["no-such-server"]) as relay:
        assert (relay.stdout.read(), relay.wait(60)) == (b"", 2)
    assert "cannot run no-such-server" in (tmp_path / "stderr").read_text()
    assert not (tmp_path / "run.jsonl").exists()


def test_a_fault_of_ours_is_told_once_and_the_relay_goes_on(tmp_path):
    broken = patched("from truefact.cli.mcp.calls import Calls; Calls.news_for = None")
    with relaying(tmp_path, program=broken) as relay:
        relay.begin(1, 2)
        assert relay.finish(1).startswith("TrueFact cannot see every write")
        assert relay.finish(2) == ""
    assert (tmp_path / "stderr").read_text().count("Traceback") == 1
    assert read_records(tmp_path / "run.jsonl")[1]["reason"] == "watch-failed"


def test_a_second_client_on_one_log_goes_on_without_it(tmp_path):
    first = Recorder(tmp_path / "run.jsonl")
    with relaying(tmp_path) as relay:
        relay.begin(1, 2)
        assert (relay.finish(1).partition(":")[0], relay.finish(2)) == ("TrueFact cannot keep a log", "")
    first.close()


def test_our_own_tools_are_added_when_asked_for(tmp_path):
    def page(number, **more):
        relay.echo(request(number, method="tools/list"))
        listed = relay.echo({"id": number, "result": {"tools": [{"name": "press"}], **more}})
        return [tool["name"] for tool in listed["result"]["tools"]]

    with relaying(tmp_path, "--tools", "all") as relay:
        assert page(1, nextCursor="2") == ["press"]
        assert {"press", "recent_writes", "tb_open"} < set(page(2))
        assert "sessionId" in relay.echo(request(3, "tb_session_create"))["result"]["structuredContent"]
        assert relay.echo(request(4, "tb_open"))["result"]["isError"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("relay")


@pytest.fixture(scope="module")
def relay(chrome, folder):
    with relaying(folder, "--port", str(chrome.port)) as running:
        wait_until(lambda: "watching" in (folder / "stderr").read_text(), "the browser")
        yield running


def step_of(folder, name):
    records = [json.loads(line) for line in (folder / "run.jsonl").read_bytes().split(b"\n")[:-1]]
    return next((each["step"] for each in last_words(records) if each["action"].endswith(name)), None)


def hold(page, site, name, **trap):
    """Chrome tells the relay of a request before it sends it."""
    fire(page, api(name, hold="", **trap))
    site.wait_for(name)


def test_a_result_waits_for_its_write_and_holds_up_no_other(relay, folder, page, site):
    relay.begin(1, "slow")
    hold(page, site, "pay", status=422, body='{"error": "Card expired"}')
    rest = {"isError": False, "structuredContent": {"text": "\ud83d"}, "_meta": {"n": 2**70}}
    relay.say(result(1, **rest))
    relay.begin(2)
    assert (relay.finish(2), relay.finish("slow")) == ("", "")
    site.release("pay")
    answer = relay.hear()
    assert gain(answer).endswith('"Card expired". Next: mend what was refused, then submit again.')
    assert answer["result"] | {"content": [DONE]} == result(1, **rest)["result"]
    assert step_of(folder, "pay") == "press #1"


def test_a_slow_write_is_named_and_its_verdict_goes_with_a_later_result(relay, folder, page, site):
    relay.begin(3)
    hold(page, site, "export")
    assert relay.finish(3).startswith("TrueFact: this has no answer yet, so do not repeat it: POST ")
    relay.begin(4)
    assert relay.finish(4) == ""
    site.release("export")
    assert wait_until(lambda: step_of(folder, "export")) == "press #3"
    relay.begin(5)
    assert relay.finish(5).startswith("TrueFact: this has landed")


def test_news_outlives_an_error_and_a_cancelled_call_and_reaches_a_batch(relay, folder, page):
    relay.begin(6)
    send(page, api("cart"))
    error = {"jsonrpc": "2.0", "id": 6, "error": {"code": -32603, "message": "Timed out"}}
    assert relay.echo(error) == error
    relay.begin(7)
    relay.echo({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}})
    assert relay.finish(7) == ""
    wait_until(lambda: step_of(folder, "cart"))
    relay.echo([request(8), request(9)])
    assert [gain(each).count("/api/cart") for each in relay.echo([result(8), result(9)])] == [1, 0]


def test_a_failure_that_the_page_retries_is_told_as_one_landed_write(relay, page, site):
    relay.begin(10)
    retry = (
        "url => { (async () => { for (const _ of [1, 2]) await fetch(url, {method: 'POST', body: 'a'}) })() }"
    )
    page.evaluate(retry, api("flaky", status="503,200"))
    site.wait_for("flaky")
    assert relay.finish(10).startswith("TrueFact: this has landed")
