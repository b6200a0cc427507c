"""The demo itself: nothing here decides a verdict."""

import shlex
from functools import partial
from typing import Any

import trio

from truefact.base.printable import printable
from truefact.chrome.connection import open_connection
from truefact.chrome.endpoint import Endpoint
from truefact.chrome.launch import launch_chrome
from truefact.cli.demo.shop import open_shop
from truefact.cli.demo.shopper import Shopper
from truefact.watch.report import reporting_transcriber
from truefact.watch.run import live_report, run_watch
from truefact.watch.watcher import Watcher
from truefact_rules.traffic.settings import Settings

_ITEMS = ("teapot", "lamp", "rug", "clock")
_NEW_STREET = "48 Harbour Road"


def run_demo(*, as_json: bool, **log_options: Any) -> None:
    with live_report(as_json=as_json, show_excluded=True) as report:
        transcriber = reporting_transcriber(report, keep_messages=True, **log_options)
        watcher = Watcher(Settings(), transcriber, source="demo", remark=report.remark)
        try:
            with open_shop() as shop, launch_chrome() as chrome:
                run_watch(watcher, report, partial(_tour, watcher, Endpoint(chrome.url), shop.url))
        finally:
            transcriber.recorder.close()
        stored = ", ".join(shop.orders)
        log = printable(shlex.quote(str(transcriber.recorder.path)))
        report.remark(
            "\nThe page said every order was placed, and the address saved.\n"
            f"The shop's own records hold: {stored}, to go to {shop.street}.\n"
            "\nTry next:\n"
            f"  truefact verify {log}    # the chain is whole\n"
            f"  truefact assert {log}    # exits 1, since not every write landed\n"
            f"  truefact view {log}      # the run as a page\n"
            "  truefact watch --launch --jsonl run.jsonl    # your own browsing, or an agent's"
        )


async def _tour(watcher: Watcher, endpoint: Endpoint, shop_url: str) -> None:
    async with trio.open_nursery() as nursery:
        nursery.start_soon(_shop, watcher, endpoint, shop_url)
        await watcher.watch(endpoint)
        nursery.cancel_scope.cancel()


async def _shop(watcher: Watcher, endpoint: Endpoint, shop_url: str) -> None:
    await watcher.attached.wait()
    async with open_connection(endpoint.url) as connection:
        shopper = Shopper(connection)
        await shopper.visit(shop_url)
        for item in _ITEMS:
            watcher.remark(f"\nThe agent orders the {item}.")
            said = await shopper.order(item)
            await watcher.settle(10)
            watcher.remark(f'The page says "{printable(said)}".')
        watcher.remark(f"\nThe agent changes the address to {_NEW_STREET}.")
        said = await shopper.change_street(_NEW_STREET)
        await watcher.settle(10)
        watcher.remark(f'The page says "{printable(said)}".')
    watcher.stop()
