import json
import socket
from contextlib import asynccontextmanager
from functools import wraps

import pytest
import trio
import trio.testing
from mcp import Client
from mcp.server.mcpserver import MCPServer

from truefact.checks.claims.access import Access
from truefact.cli.mcp.reading_tools import register
from truefact.log.recorder import Recorder


def in_trio(test):
    @wraps(test)
    def run(*arguments, **fixtures):
        trio.run(lambda: test(*arguments, **fixtures))

    return run


@asynccontextmanager
async def tools(allow_files=False, allow_private=False, searxng=None, recorder=None):
    """Gives a function that calls a tool: its result, or the text of its error."""
    server = MCPServer("test")
    register(server, Access(allow_files, allow_private), searxng, None, recorder)
    async with Client(server) as client:

        async def call(name, progress=None, **arguments):
            result = await client.call_tool(name, arguments, progress_callback=progress)
            return result.content[0].text if result.is_error else result.structured_content

        yield call


@in_trio
async def test_a_session_goes_from_search_to_synthesis(web):
    urls = [
        web.page("/a", "<h1>A</h1><p>The fee is $5."),
        web.page("/b", "<p>The fee is $6."),
        "file:///a.html",
    ]
    web.page("/search", json.dumps({"results": [{"url": url, "title": "Fees"} for url in urls]}))
    records, steps = [], []

    async def progress(done, total, message):
        steps.append((done, message))

    async with tools(
        allow_private=True, allow_files=True, searxng=web.url, recorder=Recorder(on_record=records.append)
    ) as call:
        session = await call("tb_session_create")
        assert [each["url"] for each in (await call("tb_search", query="fee"))["results"]] == urls
        top = await call("tb_search_open_top", query="fee", **session)
        assert [each["opened"] for each in top["results"]] == [True, True, False]
        assert "# A" in (await call("tb_open", target=urls[0], **session))["text"]
        assert "The fee is $5." in (await call("tb_read_view", **session))["markdown"]
        assert (await call("tb_policy", **session))["decision"] == "allow"
        report = await call("tb_extract", progress, claims=["The fee is $5", "The fee is $7"], **session)
        synthesis = await call("tb_session_synthesize", **session)
        markdown = await call("tb_session_synthesize", format="markdown", **session)
        assert "no session 'gone'" in await call("tb_policy", sessionId="gone")
    assert [each["verdict"] for each in report["claimOutcomes"]] == ["evidence-supported", "contradicted"]
    assert [each["claim"] for each in synthesis["disagreements"]] == ["The fee is $5"]
    assert "## Pages disagree" in markdown["markdown"]
    assert steps == [(0, "checking claim 1"), (1, "checking claim 2")]
    assert [record.reason for record in records] == ["claim-supported", "claim-contradicted"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
@in_trio
async def test_a_private_address_is_refused_however_it_is_spelt(web, host):
    async with tools() as call:
        refusal = await call("tb_open", target=web.page("/").replace("127.0.0.1", host))
    assert "--allow-private" in refusal and web.connections == 0


@in_trio
async def test_files_are_refused_unless_allowed(pricing):
    async with tools(allow_private=True) as call:
        for target in (str(pricing), pricing.as_uri()):
            assert "--allow-files" in await call("tb_read_view", target=target)
    async with tools(allow_files=True) as call:
        assert "Larkspur" in (await call("tb_read_view", target=str(pricing)))["markdown"]


@in_trio
async def test_redirects_sheets_and_search_results_do_not_lead_to_a_private_address(web, public_web):
    secret = web.page("/secret", "The code is 7.")
    public_web.page("/search", json.dumps({"results": [{"url": secret}]}))
    async with tools(searxng=public_web.url) as call:
        assert "private address" in await call(
            "tb_open", target=public_web.page("/go", status=302, location=secret)
        )
        styled = await call(
            "tb_open", target=public_web.page("/", f"<link rel=stylesheet href={secret}>Hello")
        )
        assert "Hello" in styled["text"]
        assert "private address" in (await call("tb_search_open_top", query="code"))["results"][0]["error"]
    assert web.connections == 0


@in_trio
async def test_a_name_is_fetched_at_the_address_that_was_checked(public_web, monkeypatch):
    answers, resolve = iter(["127.0.0.2"]), socket.getaddrinfo

    def rebinding(host, *arguments, **options):
        return resolve(next(answers, "127.0.0.1") if host == "shop.test" else host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", rebinding)
    url = public_web.page("/", "Hello").replace("127.0.0.2", "shop.test")
    async with tools() as call:
        assert (await call("tb_open", target=url))["page"]["url"] == url
        assert "private address" in await call("tb_open", target=url)
    assert [headers["host"] for _, headers in public_web.requests] == [f"shop.test:{public_web.server_port}"]


@in_trio
async def test_sessions_hold_only_so_much(web, monkeypatch):
    monkeypatch.setattr("truefact.cli.mcp.reading_tools.MAX_HELD", 150)
    one, other = web.page("/a", "a" * 100), web.page("/b", "b" * 100)
    async with tools(allow_private=True) as call:
        old, new = await call("tb_session_create"), await call("tb_session_create")
        await call("tb_open", target=one, **old)
        assert "the session is full" in await call("tb_open", target=other, **old)
        assert (await call("tb_open", target=other, **new))["page"]["url"] == other
        assert "there is no session" in await call("tb_policy", **old)


@in_trio
async def test_tb_cancel_ends_the_calls_of_its_session_only(web):
    url, answers, began = web.page("/", web.stall), [], trio.Event()

    async def progress(*_):
        began.set()

    async def open_slowly():
        answers.append(await call("tb_open", progress, target=url, **mine))

    async with tools(allow_private=True) as call:
        mine, other = await call("tb_session_create"), await call("tb_session_create")
        async with trio.open_nursery() as nursery:
            nursery.start_soon(open_slowly)
            await began.wait()
            assert await call("tb_cancel", **other) == {"cancelled": 0}
            assert await call("tb_cancel", **mine) == {"cancelled": 1}
        assert "cancelled" in answers[0]
        assert await call("tb_cancel") == {"cancelled": 0}


@in_trio
async def test_a_call_that_the_client_gives_up_stops(web):
    async def give_up(*_):
        scope.cancel()

    async with tools(allow_private=True) as call:
        with trio.CancelScope() as scope:
            await call("tb_open", give_up, target=web.page("/", web.stall))
        await trio.testing.wait_all_tasks_blocked()
        assert await call("tb_cancel") == {"cancelled": 0}
