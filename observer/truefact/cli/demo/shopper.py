"""A scripted agent. It has its own connection to Chrome, as a real one would, and believes the banner."""

from typing import Any

import trio

from truefact.base.errors import TrueFactError
from truefact.chrome.commands import raw
from truefact.chrome.connection import CdpError, Connection

_PATIENCE_S = 30


class Shopper:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._session = ""

    async def visit(self, url: str) -> None:
        tab = await self._do("Target.createTarget", url=url)
        attached = await self._do("Target.attachToTarget", targetId=tab["targetId"], flatten=True)
        self._session = attached["sessionId"]
        await self._until("document.querySelector('button')?.onclick != null")

    async def order(self, item: str) -> str:
        """Click the item's button, and give what the page then says."""
        await self._click(item)
        return str(await self._until(f"banner.textContent.endsWith('{item}') && banner.textContent"))

    async def change_street(self, street: str) -> str:
        """Open the address form, type over the old street and save. Give what the page then says."""
        await self._click("address")
        await self._click("street")
        await self._do("Runtime.evaluate", expression="street.select()")
        await self._do("Input.insertText", text=street)
        await self._click("save")
        return str(await self._until("banner.textContent"))

    async def _click(self, element_id: str) -> None:
        element = f"document.getElementById('{element_id}')"
        box = await self._until(
            f"document.readyState == 'complete' && {element}?.getBoundingClientRect().toJSON()"
        )
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for action in ("mousePressed", "mouseReleased"):
            await self._do("Input.dispatchMouseEvent", type=action, button="left", clickCount=1, **place)

    async def _do(self, method: str, **params: Any) -> dict[str, Any]:
        return await self._connection.call(raw(method, **params), self._session, timeout=_PATIENCE_S)

    async def _until(self, expression: str) -> Any:
        problem = "it never showed what was expected"
        with trio.move_on_after(_PATIENCE_S):
            while True:
                try:
                    answer = await self._do("Runtime.evaluate", expression=expression, returnByValue=True)
                    if value := answer["result"].get("value"):
                        return value
                except CdpError as error:  # The page is still loading.
                    problem = str(error)
                await trio.sleep(0.02)
        raise TrueFactError(
            f"the demo's page is stuck: {problem}", "Run `truefact doctor` to check the browser."
        )
