"""The browser behaves as it does unwatched, and a new tab is heard from its start or leaves a gap."""

import json
import threading
from contextlib import asynccontextmanager

import pytest
import trio

from tests.support.tabs import driving, until
from truefact.chrome import popups
from truefact.chrome.commands import auto_attach, raw
from truefact.chrome.connection import open_connection
from truefact.chrome.framing import WebSocketFraming
from truefact.chrome.greeter import Greeter
from truefact.watch.observer import Observer
from truefact_rules.traffic.outputs import Background, Gap, Write
from truefact_rules.traffic.settings import Settings

WRITES_AT_ONCE = "<script>fetch('/api/first', {method: 'POST'})</script>"


class Heard(list):
    def sent(self):
        writes = [getattr(each, "call", each) for each in self if isinstance(each, Write | Background)]
        return [each.attempts[-1].sent for each in writes]

    def names(self):
        return sorted(each.url.rpartition("/")[2] for each in self.sent())

    def gaps(self):
        return [each.reason for each in self if isinstance(each, Gap)]


@asynccontextmanager
async def observing(chrome):
    async with open_connection(chrome.url) as connection, trio.open_nursery() as nursery:
        observer, heard = Observer(connection, Settings()), Heard()
        observer.subscribe(heard.append)
        await observer.start(nursery)
        yield observer, heard
        await observer.settle(30)
        observer.end("done")
        nursery.cancel_scope.cancel()


@pytest.mark.parametrize("is_open_already", [False, True])
def test_prerendering_and_the_back_forward_cache_stay_on_and_their_writes_are_seen(
    chrome, site, is_open_already
):
    post = "const post = name => fetch('/api/' + name, {method: 'POST'});"
    rules = '<script type=speculationrules>{"prerender": [{"urls": ["/next"]}]}</script>'
    site.page("/first", f"{rules}<script>{post} onpageshow = e => e.persisted && post('restored')</script>")
    site.page(
        "/next",
        f"<script>{post} if (!localStorage.seen) post('ahead-' + document.prerendering);"
        "localStorage.seen = 1;"
        "document.onprerenderingchange = () => post('shown').then(reply => reply.text())</script>",
    )

    async def browse():
        async with driving(chrome) as driver:
            tab = is_open_already and await driver.new_tab()
            async with observing(chrome) as (observer, heard):
                tab = tab or await driver.new_tab()
                await observer.catch_up()
                driver.leave(f"location = '{site.url}/first'")
                await until(lambda: heard.sent())
                driver.leave("location = '/next'")
                await until(lambda: len(heard.sent()) == 2)
                driver.leave("history.back()")
                await until(lambda: len(heard.sent()) == 3)
            await driver.ask("Target.closeTarget", targetId=tab)
            return heard

    heard = trio.run(browse)
    assert heard.names() == sorted(site.stored) == ["ahead-true", "restored", "shown"]
    assert all(each.source.is_top_frame for each in heard.sent()) and heard.gaps() == []


def test_a_tab_that_another_client_sends_off_at_once_is_heard_or_a_gap(chrome, site):
    url = site.page("/writes", WRITES_AT_ONCE)

    async def browse():
        async with driving(chrome) as driver, observing(chrome) as (observer, heard):
            for number in range(4):
                tab = await driver.ask("Target.createTarget", url=url if number % 2 else "about:blank")
                attached = await driver.ask("Target.attachToTarget", flatten=True, **tab)
                if not number % 2:
                    driver.connection.send(raw("Page.navigate", url=url), attached["sessionId"])
                await until(lambda number=number: len(site.stored) > number)
                await observer.settle(30)
                await driver.ask("Target.closeTarget", **tab)
            return heard

    heard = trio.run(browse)
    counted = sum(getattr(each, "count", 1) for each in heard if isinstance(each, Write | Background))
    assert set(heard.gaps()) <= {"attached-late"} and counted + len(heard.gaps()) >= 4


def test_new_tabs_are_attached_and_resumed_while_the_loop_is_stuck(chrome, site):
    url, is_ready, is_stuck = site.page("/writes", WRITES_AT_ONCE), threading.Event(), threading.Event()

    async def open_popup():
        async with driving(chrome) as driver:
            await driver.new_tab()
            is_ready.set()
            await until(is_stuck.is_set)
            await driver.run(f"open('{url}', '', 'noopener')")

    async def judge_slowly():
        async with observing(chrome) as (_, heard):
            (user := threading.Thread(target=trio.run, args=[open_popup])).start()
            await until(is_ready.is_set)
            is_stuck.set()
            while user.is_alive() or not site.stored:  # As a rule that never yields does.
                sum(range(1000))
        return heard

    heard = trio.run(judge_slowly)
    assert (heard.names(), heard.gaps()) == (["first"], [])


def test_the_session_that_paused_a_tab_resumes_it_before_it_leaves(chrome, monkeypatch):
    """Even if the tab answers before the browser does, as on a busy host. A load would wait for ever."""
    told = []

    def open_side_slowly(greeter, attached, open_side=Greeter.open_side):
        open_side(greeter, attached)
        return greeter._connection.send(raw("Runtime.getIsolateId"), attached.session_id)

    def note(text, frame=WebSocketFraming.frame):
        command = json.loads(text)
        told.append(
            (command["method"], command.get("sessionId") or command.get("params", {}).get("sessionId"))
        )
        return frame(text)

    def sent(wanted):
        return {session for method, session in told if method == wanted}

    def paused_and_dropped():
        return sent("DOM.getDocument") & sent("Target.detachFromTarget")

    async def browse():
        async with driving(chrome) as driver, observing(chrome) as (observer, _):
            await observer.catch_up(30, at_once=True)
            monkeypatch.setattr(Greeter, "open_side", open_side_slowly)
            monkeypatch.setattr(WebSocketFraming, "frame", staticmethod(note))
            tab = await driver.ask("Target.createTarget", url="about:blank")
            await until(paused_and_dropped)
            await driver.ask("Target.closeTarget", **tab)

    trio.run(browse)
    (direct,) = paused_and_dropped()
    last_two = [method for method, session in told if session == direct][-2:]
    assert last_two == ["Runtime.runIfWaitingForDebugger", "Target.detachFromTarget"]


@pytest.mark.parametrize("resumed_by", ["a driver", "our leaving", "the time"])
def test_a_popup_that_its_opener_can_script_is_left_for_a_driver_to_resume(
    chrome, site, monkeypatch, resumed_by
):
    if resumed_by != "the time":
        monkeypatch.setattr(popups, "DRIVERS_TURN_S", 100)
    opens = raw(
        "Runtime.evaluate", expression=f"open('{site.page('/writes', WRITES_AT_ONCE)}'); 0", userGesture=True
    )

    async def browse():
        async with driving(chrome) as driver, open_connection(chrome.url) as holder:
            tab, went_on, held = await driver.new_tab(), [], []
            await driver.ask("Page.navigate", driver.pages[0], url=site.url)
            if resumed_by == "a driver":
                await holder.call(auto_attach())
                holder.listeners.append(lambda _, __, params: held.append(json.loads(bytes(params))))
            async with observing(chrome) as (observer, heard):
                driver.connection.send(opens, driver.pages[0], went_on.append)
                followed = observer.targets.followed.values()
                await until(lambda: any(each.opener_id for each in followed))
                popup = next(each.target_id for each in followed if each.opener_id)
                if resumed_by != "the time":
                    await observer.catch_up(30, at_once=True)
                    await driver.ask("Browser.getVersion")
                    assert not went_on
                for session in (each["sessionId"] for each in held if each.get("waitingForDebugger")):
                    holder.send(raw("Runtime.runIfWaitingForDebugger"), session)
                if resumed_by == "our leaving":
                    observer.targets.popups.leave()
                await until(lambda: went_on and heard.sent())
                await observer.wind_down()
            for each in popup, tab:
                await driver.ask("Target.closeTarget", targetId=each)
            return heard

    heard = trio.run(browse)
    assert (heard.names(), heard.gaps()) == (["first"], [])


def test_a_tab_that_is_not_loaded_stays_so(chrome, site):
    site.page("/writes", WRITES_AT_ONCE)

    async def browse():
        async with driving(chrome) as driver:
            crashes = []
            driver.connection.listeners.append(lambda method, *_: crashes.append("Crash" in method))
            tab = await driver.new_tab()
            driver.leave(f"location = '{site.url}/writes'")
            await until(lambda: site.stored)
            driver.connection.send(raw("Page.crash"), driver.pages[0])
            await until(lambda: any(crashes))
            async with observing(chrome):
                pass
            await driver.ask("Target.closeTarget", targetId=tab)

    trio.run(browse)
    assert site.stored == ["first"]


def test_a_body_outlasts_a_flood_of_large_reads(chrome, site):
    script = """(async () => {
      const flood = Array.from({length: 12},
        (_, n) => fetch(`/api/read${n}?size=1000000`).then(r => r.text()));
      await (await fetch('/api/save?body={"success":false}', {method: 'POST'})).text();
      await Promise.all(flood);
    })()"""

    async def browse():
        async with driving(chrome) as driver, observing(chrome) as (_, heard):
            await driver.new_tab()
            await driver.ask("Page.navigate", driver.pages[0], url=site.url)
            await driver.run(script)
        return heard

    (write,) = [each for each in trio.run(browse) if isinstance(each, Write)]
    assert write.judgement.reason.code == "error-reply"
