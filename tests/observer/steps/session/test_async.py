import asyncio

import pytest
import trio

import truefact
from fixtures.ladder.rung import button
from truefact.log.reader import read_records

CLICK = {"selector": "#go", "method": "click"}


def test_a_launched_session_works_under_asyncio_and_survives_a_cancelled_step(host, log):
    async def read():
        return {"stock": 2}

    async def main():
        async with truefact.launch(jsonl=log) as tr:
            await tr.page.goto(host(button("await post('save'); say('The lamp costs 40 euros.')")))
            async with tr.step("order", expect=[{"kind": "text", "matches": "40 euros"}]) as step:
                await tr.page.click("#go")
            claims = await tr.check_claims("The lamp costs 40 euros.")
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(None) as limit, tr.step("cancelled"):
                    limit.reschedule(0)
                    await asyncio.Event().wait()
            with tr.step("plain with") as plain:
                await tr.page.click("#go")
            acted = await tr.act(CLICK)
            written = await tr.write("reserve", read, read=read, expect={"stock": 2})
            assert [each.verdict for each in (step, plain, acted, written.truefact)] == ["landed"] * 4
            assert claims["reuseSummary"]["allClaimsReusable"]

    asyncio.run(main())
    writes = [(each["action"], each["verdict"]) for each in read_records(log) if each["kind"] == "write"]
    assert writes[:3] == [("order", "landed"), ("cancelled", "inconclusive"), ("plain with", "landed")]


@pytest.mark.parametrize("run", [trio.run, lambda main: asyncio.run(main())], ids=["trio", "asyncio"])
def test_an_attached_session_is_awaited_and_says_where_a_page_comes_from(chrome, run):
    async def main():
        async with truefact.attach(port=chrome.port) as tr:
            with pytest.raises(truefact.TrueFactError, match=r"connect your own Playwright to tr\.cdp_url"):
                _ = tr.page
            async with tr.step("look", kind="read") as step:
                pass
            return step["kind"]

    assert run(main) == "read"


def test_two_plain_sessions_share_a_playwright_whichever_closes_first(chrome):
    first, second = (truefact.attach(port=chrome.port) for _ in range(2))
    assert first.page.url == second.page.url
    first.close()
    assert second.page.evaluate("1 + 1") == 2
    second.close()
    assert asyncio.run(asyncio.sleep(0, "no loop is left running")) == "no loop is left running"
