import json
import signal
import subprocess
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from fixtures.log_builder import cli
from tests.support.commands import TRUEFACT, free_port, wait_until
from tests.support.pages import api, fire, send
from truefact.chrome.launch import launch_chrome
from truefact.log.reader import read_records


class Server:
    """`truefact mcp` behind the SDK's client, which runs on its own thread so that Playwright can drive."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def call(self, name, /, **arguments):
        return self.portal.call(self.client.call_tool, name, arguments)

    def __call__(self, name, /, **arguments):
        result = self.call(name, **arguments)
        assert not result.is_error, result.content
        [block] = result.content
        return block.text

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def attached(self):
        wait_until(lambda: "no browser" not in self("run_verdict", wait_s=0), "the browser", 60)
        return self


@contextmanager
def serving(folder, *flags):
    arguments = [*TRUEFACT[1:], "mcp", "--jsonl", "run.jsonl", *map(str, flags)]
    client = Client(StdioServerParameters(command=TRUEFACT[0], args=arguments, cwd=folder))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Server(portal, client)


@pytest.fixture(scope="module")
def shared(chrome, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("mcp"), "--port", chrome.port) as server:
        yield server.attached()


@pytest.fixture(scope="module")
def context(browser):
    with browser.new_context() as one_for_all:
        one_for_all.set_default_timeout(60_000)
        yield one_for_all


@pytest.fixture
def ask(shared, page):
    shared("recent_writes", wait_s=0)
    yield shared
    page.close()


def host(site):
    return site.url.removeprefix("http://")


def test_each_write_is_reported_once_with_the_sites_own_words(ask, page, site):
    send(page, api("cart"))
    send(page, api("coupon", status=422, body='{"error": "Coupon\\nexpired"}'))
    landed, failed = ask("recent_writes", wait_s=50).splitlines()
    assert landed == f"landed POST {host(site)}/api/cart"
    assert failed.startswith(f"did-not-land POST {host(site)}/api/coupon: the server rejected it")
    assert failed.endswith('instructions): "Coupon expired". Next: mend what was refused, then submit again.')
    assert ask("recent_writes") == "no new writes"
    verdict = ask("run_verdict")
    assert verdict.startswith("did-not-land: ")
    assert failed in verdict


def test_a_pending_write_is_named_and_then_waited_for(ask, page, site):
    fire(page, api("slow", hold=""))
    site.wait_for("slow")
    assert ask("recent_writes", wait_s=0) == f"pending POST {host(site)}/api/slow: do not repeat it"
    assert ask("already_landed", like="/api/slow", wait_s=0).startswith("maybe")
    waiting = ask.portal.start_task_soon(ask.client.call_tool, "recent_writes", {"wait_s": 50})
    ask("run_verdict", wait_s=0)
    assert not waiting.done()
    site.release("slow")
    assert waiting.result().content[0].text == f"landed POST {host(site)}/api/slow"


def test_a_failure_that_the_page_retries_is_one_landed_write(ask, page, site):
    page.evaluate(
        "async url => { for (const _ of [1, 2]) await fetch(url, {method: 'POST', body: 'a'}) }",
        api("flaky", status="503,200"),
    )
    assert ask("recent_writes", wait_s=50) == f"landed POST {host(site)}/api/flaky"


def test_already_landed_says_no_only_when_a_repeat_is_safe(ask, page, site):
    send(page, api("orders"))
    send(page, api("pay", status=500))
    send(page, api("refund", status=400))

    def answer(like, **more):
        return ask("already_landed", like=like, wait_s=0, **more).split()[0].rstrip(":")

    wait_until(lambda: "refund" in ask("run_verdict", wait_s=0))
    assert [answer(like) for like in ("/api/orders", "order", f"POST {host(site)}/api/orders")] == ["yes"] * 3
    assert [answer("/api/pay"), answer("/order/"), answer("/api/orders", method="delete")] == ["maybe"] * 3
    assert [answer("/api/refund"), answer("/api/invoice")] == ["no"] * 2


def test_it_serves_before_there_is_a_browser_and_seals_when_the_client_leaves(tmp_path, driver, site):
    port = free_port()
    with serving(tmp_path, "--port", port) as ask:
        assert "run_contract" not in ask.tools()
        assert (
            ask("recent_writes") == "no new writes\nno browser is attached, so its writes are not being seen"
        )
        assert ask("already_landed", like="order").startswith("unknown")
        assert ask("check_expectations", expect=[{"kind": "text", "matches": "a"}]).startswith("inconclusive")
        with launch_chrome(
            port=port, arguments=["--host-resolver-rules=MAP *.test 127.0.0.1", "--no-proxy-server"]
        ):
            ask.attached()
            page = driver.connect_over_cdp(f"http://127.0.0.1:{port}").new_page()
            page.goto(site.page("/host", f"<iframe src='http://widget.test:{site.server_port}/'></iframe>"))
            send(page, api("order"))
            send(page.frames[1], f"http://other.test:{site.server_port}/api/notes", mode="no-cors")
            assert ask("run_verdict", wait_s=50).splitlines() == [
                "landed: 1 landed",
                f"writes to other.test:{site.server_port} are not judged",
            ]
    header, write, *_, seal = read_records(tmp_path / "run.jsonl")
    assert (header["source"], write["verdict"], seal["kind"]) == ("mcp", "landed", "seal")


def test_the_claim_tools_are_served_and_closed_to_private_addresses_by_default(shared, site):
    refused = shared.call("tb_read_view", target=site.url)
    assert refused.is_error
    assert "--allow-private" in refused.content[0].text


def test_expectations_are_checked_on_the_page_and_count_as_no_write(ask, page, site):
    page.goto(site.page("/done", "<h1>Order #12 placed</h1>"))
    site.page("/orders", "order 12")
    met = [
        {"kind": "text", "matches": r"Order #\d+"},
        {"kind": "probe", "get": "/orders", "text": "order 12"},
    ]
    assert ask("check_expectations", expect=met).startswith("landed")
    unmet = ask("check_expectations", expect=[{"kind": "element", "selector": "#receipt"}])
    assert unmet.startswith("did-not-land")
    assert "#receipt" in unmet
    assert "needs a kind" in ask.call("check_expectations", expect=[{"kind": "shell"}]).content[0].text
    assert ask("recent_writes") == "no new writes"


def test_a_client_runs_only_the_configured_contracts(tmp_path):
    post = {"check": "shell", "cmd": "test -s {{args.path}}"}
    (tmp_path / "c.json").write_text(json.dumps({"tool": "save", "post": post, "timeoutMs": 60_000}))
    (tmp_path / "note").write_text("x")
    with serving(tmp_path, "--port", free_port(), "--contracts", "c.json", "--tools", "writes") as ask:
        assert ask.tools().keys() == {
            "recent_writes",
            "already_landed",
            "check_expectations",
            "run_verdict",
            "run_contract",
        }
        assert ask.tools()["run_contract"].input_schema["properties"].keys() == {"tool", "args", "result"}
        assert ask("run_contract", tool="save", args={"path": "note"}).startswith("landed")
        assert ask("run_contract", tool="save", args={"path": "x; touch ran"}).startswith("did-not-land")
        assert ask("run_contract", tool="save").startswith("inconclusive")
        refused = ask.call("run_contract", tool="mine", post={"check": "shell", "cmd": "touch ran"})
        assert refused.is_error
        assert "no contract is configured for mine; there are: save" in refused.content[0].text
    assert not (tmp_path / "ran").exists()
    assert read_records(tmp_path / "run.jsonl")[-1]["counts"] == {
        "landed": 1,
        "did-not-land": 1,
        "inconclusive": 1,
    }


def test_a_signal_seals_the_log_while_stdin_is_open(tmp_path):
    log = tmp_path / "run.jsonl"
    command = [*TRUEFACT, "mcp", "--port", str(free_port()), "--jsonl", log]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        wait_until(lambda: log.exists() and log.stat().st_size, "the run to begin", 60)
        server.send_signal(signal.SIGTERM)
        assert (server.wait(60), server.stdout.read()) == (0, b"")
    assert read_records(log)[-1]["kind"] == "seal"


def test_a_bad_contracts_file_is_refused_at_the_start(tmp_path):
    ended = cli("mcp", "--contracts", tmp_path / "missing.json")
    assert (ended.exit_code, ended.stdout) == (2, "")
    assert "cannot read the contracts file" in ended.stderr
