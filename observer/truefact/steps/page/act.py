"""Performing an action with real input events, over our own connection."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import trio

from truefact.base.errors import TrueFactError, suggest
from truefact.chrome.commands import raw
from truefact.chrome.connection import CdpError
from truefact.steps.page.reader import Reader
from truefact.steps.page.world import World
from truefact_rules.steps.reading import PlannedAction
from truefact_rules.steps.values import method_of

_REACH_S = 2.0
_POINTER = ("click", "dblclick", "check", "uncheck")
_ARGUMENT = ("fill", "type", "press", "selectoption")
_KEY_CODES = {
    "Enter": 13, "Tab": 9, "Escape": 27, "Backspace": 8, "Delete": 46, "Space": 32, "Home": 36, "End": 35,
    "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40,
}  # fmt: skip

Send = Callable[..., Awaitable[None]]


def refuse_unless_doable(action: PlannedAction) -> None:
    method = method_of(action)
    if not action.selector:
        raise TrueFactError(
            "the action has no selector", 'For example: {"selector": "#pay", "method": "click"}'
        )
    if method not in _POINTER + _ARGUMENT:
        known = [*_POINTER, "fill", "type", "press", "selectOption"]
        raise TrueFactError(f"act cannot {action.method!r}", suggest(action.method, known))
    if method in _ARGUMENT and not action.arguments:
        raise TrueFactError(f"{action.method} needs a value", 'Add "arguments": ["..."] to the action.')
    if method == "press" and len(key := action.arguments[0]) != 1 and key not in _KEY_CODES:
        raise TrueFactError(f"act cannot press {key!r}", suggest(key, _KEY_CODES))


async def perform(reader: Reader, tab: str, action: PlannedAction) -> None:
    """A target that stays missing, disabled or covered is left alone: a click would hit something else."""
    method = method_of(action)
    with suppress(CdpError):  # The action may end its own document. The verdict tells what came of it.
        if reached := await _reach(reader, tab, action.selector, needs_pointer=method in _POINTER):
            world, element = reached
            await _do(partial(_send, reader, tab, world), world, element, action)
            world.release()


async def _reach(reader: Reader, tab: str, selector: str, *, needs_pointer: bool) -> tuple[World, str] | None:
    deadline = trio.current_time() + _REACH_S
    while True:
        for world in await reader.worlds(tab):
            with suppress(CdpError):
                if element := await world.handle("reach", selector, needs_pointer):
                    return world, element
        if trio.current_time() >= deadline:
            return None
        await trio.sleep(0.1)


async def _do(send: Send, world: World, element: str, action: PlannedAction) -> None:
    method, text = method_of(action), action.arguments[0] if action.arguments else ""
    if method in ("check", "uncheck") and await world.call_with(element, "isChecked") == (method == "check"):
        return
    if method in _POINTER:
        quad = (await world.command("DOM.getContentQuads", objectId=element))["quads"][0]
        mouse = partial(send, "Input.dispatchMouseEvent", x=sum(quad[::2]) / 4, y=sum(quad[1::2]) / 4)
        await mouse(type="mouseMoved")
        for count in (1, 2) if method == "dblclick" else (1,):
            await mouse(type="mousePressed", button="left", clickCount=count)
            await mouse(type="mouseReleased", button="left", clickCount=count)
    elif method == "selectoption":
        await world.call_with(element, "choose", list(action.arguments))
    elif method == "fill":
        if not await world.call_with(element, "readyToFill", text):
            await (send("Input.insertText", text=text) if text else _press(send, "Delete"))
    else:
        await world.command("DOM.focus", objectId=element)
        for key in [text] if method == "press" else text:
            await _press(send, "Enter" if key == "\n" else key)


async def _press(send: Send, key: str) -> None:
    text = {"Enter": "\r", "Space": " "}.get(key, key if len(key) == 1 else "")
    code = _KEY_CODES.get(key, ord(key.upper()[0]) if key.isascii() and key.isalnum() else 0)
    keyboard = partial(send, "Input.dispatchKeyEvent", key=" " if key == "Space" else key)
    await keyboard(type="keyDown" if text else "rawKeyDown", text=text, windowsVirtualKeyCode=code)
    await keyboard(type="keyUp", windowsVirtualKeyCode=code)


async def _send(reader: Reader, tab: str, world: World, method: str, **params: object) -> None:
    """Input is acknowledged once it is handled, which is never while a dialog that it raised is open."""
    handled = trio.Event()
    reader.connection.send(raw(method, **params), world.session, lambda _: handled.set())
    with trio.move_on_after(10):
        while not handled.is_set() and tab not in reader.open_dialogs:
            with trio.move_on_after(0.05):
                await handled.wait()
