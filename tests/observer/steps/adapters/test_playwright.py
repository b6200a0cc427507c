import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.async_api import async_playwright
from playwright.sync_api import Page, expect
from playwright.sync_api import TimeoutError as PlaywrightTimeout

import truefact
from fixtures.log_builder import not_judged
from truefact.chrome.find import find_browser
from truefact.log.reader import read_records
from truefact.watch.transcriber import FindingSink


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run.jsonl"


@pytest.fixture
def wrapped(context, log):
    page = truefact.with_truefact(context.new_page(), jsonl=log)
    yield page
    page.truefact.close()


def told(result):
    return result.truefact.verdict, result.truefact.reason


def steps(log):
    return [(each["kind"], each["action"]) for each in read_records(log) if "action" in each]


def in_asyncio(chrome, scenario):
    """On a thread, because sync Playwright keeps an event loop running on this one."""

    async def main():
        async with async_playwright() as playwright:
            browser = await playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{chrome.port}")
            return await scenario(await browser.new_page())

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, main()).result()


def test_goto_act_and_extract_are_steps_and_closing_the_page_seals_them(wrapped, shop, site, log):
    response = wrapped.goto(shop(500))
    order = wrapped.act({"selector": "#pay", "method": "click"})
    text = wrapped.extract("#said")
    wrapped.close()

    assert (response.status, response.truefact.verdict) == (200, "landed")
    assert told(order) == ("did-not-land", "server-error") and site.stored == []
    assert order.truefact.agent_claim["success"] is True
    assert json.dumps(text) == '"Order placed"' and text.truefact["kind"] == "read"
    assert steps(log) == [
        ("nav", f"goto {site.url}/shop"),
        ("write", "click #pay"),
        ("read", "extract #said"),
    ]
    assert list(read_records(log))[-1]["hash"] == wrapped.truefact.head
    assert wrapped.truefact.verdict == "did-not-land"


def test_locators_are_steps_and_still_pass_playwrights_own_checks(wrapped, shop, site):
    wrapped.goto(shop(201))

    assert told(wrapped.get_by_label("Name").fill("Ada")) == ("landed", "value-set")
    assert told(wrapped.get_by_label("Gift wrap").set_checked(True)) == ("landed", "value-set")
    chosen = wrapped.locator("select").all()[0].select_option(label="Large")
    assert chosen == ["Large"] and told(chosen) == ("landed", "value-set")
    order = wrapped.get_by_role("button", name="Place order").first.click()
    assert order.truefact.verdict == "landed" and site.stored == ["order"]
    assert order.truefact.action == 'click role=button[name="Place order"] >> nth=0'
    assert isinstance(wrapped, Page)
    expect(wrapped).to_have_title("Checkout")
    expect(wrapped.locator("body").filter(has=wrapped.get_by_role("status"))).to_contain_text("Order placed")


def test_what_never_reached_the_network_is_caught(wrapped, shop):
    wrapped.goto(shop())

    dropped = wrapped.get_by_label("Voucher").fill("SPRING")
    assert told(dropped) == ("did-not-land", "value-not-set") and dropped.truefact.retryable
    wrapped.focus("[name=email]")
    assert told(wrapped.keyboard.press("Enter")) == ("did-not-land", "validation-error")


def test_playwrights_error_is_raised_with_the_verdict_on_it(wrapped, site):
    wrapped.goto(site.page("/off", "<button disabled>Pay</button>"))

    with pytest.raises(PlaywrightTimeout) as raised:
        wrapped.get_by_role("button").click(timeout=100)

    assert told(raised.value) == ("did-not-land", "target-disabled")
    assert raised.value.truefact.agent_claim["success"] is False


def test_a_target_that_playwright_waited_for_is_not_accused(wrapped, site):
    late = "setTimeout(() => document.body.innerHTML = '<button id=late>Late</button>', 400)"
    wrapped.goto(site.url)
    wrapped.evaluate(late)

    assert wrapped.click("#late").truefact.verdict == "inconclusive"


def test_a_step_takes_expectations(wrapped, shop):
    wrapped.goto(shop(201))

    order = wrapped.click("#pay", expect=[{"kind": "text", "matches": "Order placed"}])

    assert told(order) == ("landed", "expectation-met")


def test_route_handlers_run_while_a_step_waits(wrapped, shop, site):
    wrapped.goto(shop(409))
    wrapped.route("**/api/order*", lambda route: route.continue_())
    wrapped.evaluate("() => { pay.onclick = () => setTimeout(order, 30, '/api/order?status=409') }")

    assert told(wrapped.click("#pay")) == ("did-not-land", "rejected")


def test_a_password_reaches_the_log_neither_filled_nor_pressed(wrapped, site, log):
    wrapped.goto(site.page("/in", "<input type=password id=word>"))
    wrapped.fill("#word", "correct horse")
    wrapped.press("#word", "~")
    wrapped.close()

    assert "horse" not in log.read_text() and "~" not in log.read_text()


def test_a_page_may_join_a_session_and_a_call_inside_a_step_joins_that_step(chrome, context, shop, log):
    with truefact.attach(port=chrome.port, jsonl=log) as tr:
        page = truefact.with_truefact(context.new_page(), session=tr)
        page.goto(shop(201))
        with tr.step("order") as step:
            page.fill("#name", "Ada")
            page.click("#pay")
        page.close()
        assert list(read_records(log))[-1]["kind"] == "write"

    assert step.verdict == "landed"
    assert [kind for kind, _ in steps(log)] == ["nav", "write"]


def test_other_pages_and_a_page_whose_run_is_sealed_are_left_alone(wrapped, context, shop, log):
    other = context.new_page()
    wrapped.truefact.close()

    assert not hasattr(other.goto(shop()), "truefact")
    assert not hasattr(wrapped.goto(shop()), "truefact")
    assert steps(log) == []


def test_an_async_page_gets_the_same_verdicts(chrome, shop, site, log):
    async def scenario(page):
        page = truefact.with_truefact(page, jsonl=log)
        await page.goto(shop(503, 201))
        failed = await page.act({"selector": "#pay"})
        both = await asyncio.gather(page.get_by_label("Name").fill("Ada"), page.extract("h1"))
        await page.close()
        return failed, *both

    failed, filled, text = in_asyncio(chrome, scenario)

    assert told(failed) == ("did-not-land", "unavailable")
    assert told(filled) == ("landed", "value-set") and text == "Checkout"
    assert list(read_records(log))[-1]["kind"] == "seal"


def test_a_cancelled_async_step_is_recorded_and_the_next_one_works(chrome, shop, site, log):
    async def scenario(page):
        page = truefact.with_truefact(page, jsonl=log)
        await page.goto(shop(201))
        going = asyncio.create_task(page.goto(f"{site.url}/api/stuck?hold&status=204"))
        await asyncio.to_thread(site.wait_for, "stuck")
        going.cancel()
        await asyncio.gather(going, return_exceptions=True)
        site.release("stuck")
        order = await page.click("#pay")
        await page.close()
        return order

    assert in_asyncio(chrome, scenario).truefact.verdict == "landed"
    assert [kind for kind, _ in steps(log)] == ["nav", "nav", "write"]


def test_a_browser_on_a_pipe_is_refused_with_the_flag_to_add(driver):
    refusal = pytest.raises(truefact.TrueFactError, match=r"pipe.*--remote-debugging-port=0")
    with driver.launch(executable_path=find_browser()) as browser, refusal:
        truefact.with_truefact(browser.new_page())


def test_misuse_is_refused_with_its_fix(wrapped, context):
    fresh = context.new_page()
    refusals = {
        "already wrapped": lambda: truefact.with_truefact(wrapped),
        "cannot wrap a BrowserContext": lambda: truefact.with_truefact(context),
        "is for a Browser-Use agent": lambda: truefact.with_truefact(fresh, refuse_false_done=True),
        "not a browser session": lambda: truefact.with_truefact(fresh, session=9222),
        "has no model": lambda: wrapped.act("click Pay"),
        "Did you mean 'click'": lambda: wrapped.act({"selector": "#pay", "method": "clik"}),
    }
    for words, misuse in refusals.items():
        with pytest.raises(truefact.TrueFactError, match=words):
            misuse()
    with pytest.raises(TypeError, match="Did you mean 'jsonl'"):
        truefact.with_truefact(fresh, jsonll="run.jsonl")


def test_a_step_names_the_write_that_was_not_judged_during_it(wrapped, shop):
    wrapped.goto(shop(201))
    gap, sink = not_judged(), FindingSink(wrapped.truefact._session.transcriber)
    # The click cannot return before its dialog is answered, so the gap falls within the step.
    wrapped.evaluate("pay.addEventListener('click', () => alert())")
    wrapped.on("dialog", lambda dialog: (sink(gap), dialog.accept()))

    order = wrapped.click("#pay")

    assert order.truefact.not_judged == wrapped.truefact.not_judged == (gap.why,)
    assert gap.why in str(order.truefact)
    assert wrapped.extract("#said").truefact.not_judged == ()
    wrapped.close()
    assert wrapped.truefact.verdict == "inconclusive"
