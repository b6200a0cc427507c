"""Reading a page from Chrome: rendered in one of our own, or as it stands in a tab of the user's."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import msgspec
import trio

from truefact.base.errors import TrueFactError
from truefact.base.http import without_credentials
from truefact.checks.claims.access import Access
from truefact.checks.claims.document import Document, is_text_type, not_text, too_complex, too_large
from truefact.checks.claims.proxy import open_proxy
from truefact.chrome.commands import Json, raw
from truefact.chrome.connection import CdpError, Connection, open_connection
from truefact.chrome.endpoint import endpoint_of_port
from truefact.chrome.launch import launch_chrome
from truefact_rules.claims.html.layout import TOO_DEEP

SNAPSHOT_SCRIPT = Path(__file__).with_name("snapshot.js").read_text(encoding="utf-8")
"""An expression for the page, whose value `document_of` takes."""

_SCRIPT_TIME_MS = 3000
_SETTLE_S = 8


def document_of(snapshot: Json) -> Document:
    url = without_credentials(snapshot["url"])
    if snapshot["refused"]:
        raise too_large(url) if snapshot["refused"] == "large" else too_complex(url, TOO_DEEP)
    if not is_text_type(snapshot["type"]):
        raise not_text(url, snapshot["type"])
    return Document(url, snapshot["html"], status=snapshot["status"] or 200, rendered=True)


async def render(url: str, access: Access, timeout: float) -> Document:
    """In a throwaway profile, so with none of the user's cookies."""
    failure: TrueFactError | None = None
    async with trio.open_nursery() as nursery:
        flags = ["--window-size=1280,900", *([] if access.private else await open_proxy(nursery))]
        running = ExitStack()
        try:
            launch = launch_chrome(arguments=flags)
            chrome = await trio.to_thread.run_sync(lambda: running.enter_context(launch))
            async with open_connection(chrome.url) as connection:
                snapshot = await _load(connection, url, timeout)
        except CdpError as error:
            failure = TrueFactError(
                f"cannot render {url}: {error}", "Try --render never, or raise --timeout."
            )
        except TrueFactError as error:
            failure = error
        finally:
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(running.close)
            nursery.cancel_scope.cancel()
    if failure:
        raise failure
    if not snapshot["url"].startswith(("http:", "https:", url.partition(":")[0] + ":")):
        raise TrueFactError(
            f"{url} led to an address that is refused or does not load", "Try --render never."
        )
    return await trio.to_thread.run_sync(document_of, snapshot, abandon_on_cancel=True)


async def _load(connection: Connection, url: str, timeout: float) -> Json:
    settled = trio.Event()

    def on_event(method: str, session: str, _: msgspec.Raw) -> None:
        if method == "Page.javascriptDialogOpening":
            connection.send(raw("Page.handleJavaScriptDialog", accept=False), session)
        elif method == "Emulation.virtualTimeBudgetExpired":
            settled.set()

    connection.listeners.append(on_event)
    await connection.call(raw("Browser.setDownloadBehavior", behavior="deny"), timeout=timeout)
    tab = await connection.call(raw("Target.createTarget", url="about:blank"), timeout=timeout)
    session = await _attach(connection, tab["targetId"])
    await connection.call(raw("Page.enable"), session, timeout=timeout)
    arrival = await connection.call(raw("Page.navigate", url=url), session, timeout=timeout)
    if arrival.get("errorText") and "HTTP_RESPONSE_CODE" not in arrival["errorText"]:
        raise CdpError(arrival["errorText"])
    # Virtual time runs the page's timers without waiting for them, and stands still while it fetches.
    policy = {"policy": "pauseIfNetworkFetchesPending", "budget": _SCRIPT_TIME_MS}
    connection.send(
        raw("Emulation.setVirtualTimePolicy", **policy, maxVirtualTimeTaskStarvationCount=1000), session
    )
    with trio.move_on_after(min(_SETTLE_S, timeout)):
        await settled.wait()
    return await _snapshot(connection, session, timeout)


async def read_tab(port: int, wanted: str | None, timeout: float) -> Document:
    """The tab is neither navigated, focused nor changed, and its scripts cannot see the reading."""
    endpoint = await trio.to_thread.run_sync(endpoint_of_port, port)
    async with open_connection(endpoint.url) as connection:
        try:
            targets = (await connection.call(raw("Target.getTargets")))["targetInfos"]
            session = await _attach(connection, _choose(targets, wanted)["targetId"])
            snapshot = await _snapshot(connection, session, timeout)
        except CdpError as error:
            raise TrueFactError(
                f"cannot read the tab: {error}",
                "Close any dialog in it, let it finish loading, and try again.",
            ) from None
        with suppress(CdpError):
            await connection.call(raw("Target.detachFromTarget", sessionId=session), timeout=2)
    return document_of(snapshot)


def _choose(targets: list[Json], wanted: str | None) -> Json:
    tabs = [
        each
        for each in targets
        if each["type"] == "page" and each["url"].startswith(("http", "file", "data"))
    ]
    word = (wanted or "").lower()
    exact = [
        tab for tab in tabs if word.rstrip("/") in (tab["targetId"].lower(), tab["url"].lower().rstrip("/"))
    ]
    matching = exact or [tab for tab in tabs if word in tab["url"].lower() or word in tab["title"].lower()]
    if len(matching) == 1:
        return matching[0]
    if not tabs:
        raise TrueFactError("that Chrome has no page open", "Open the page in it first.")
    listed = "".join(
        f"\n  {tab['targetId']}  {tab['url'].partition('?')[0][:100]}" for tab in (matching or tabs)[:20]
    )
    problem = f"{len(matching)} tabs match" if matching else "no open tab matches"
    raise TrueFactError(
        f"{problem} {wanted!r}" if wanted else f"{len(tabs)} tabs are open",
        f"Name one by its id, or by a part of its URL or title:{listed}",
    )


async def _attach(connection: Connection, target: str) -> str:
    attached = await connection.call(raw("Target.attachToTarget", targetId=target, flatten=True))
    return str(attached["sessionId"])


async def _snapshot(connection: Connection, session: str, timeout: float) -> Json:
    async def call(method: str, **params: Any) -> Json:
        return await connection.call(raw(method, **params), session, timeout=timeout)

    frame = (await call("Page.getFrameTree"))["frameTree"]["frame"]["id"]
    world = (await call("Page.createIsolatedWorld", frameId=frame, worldName="truefact-claims"))[
        "executionContextId"
    ]
    answer = await call("Runtime.evaluate", expression=SNAPSHOT_SCRIPT, contextId=world, returnByValue=True)
    if "exceptionDetails" in answer:
        raise CdpError("its document could not be read")
    snapshot: Json = answer["result"]["value"]
    return snapshot
