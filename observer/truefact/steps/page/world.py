"""Our isolated world in a frame: a script that shares the page's DOM and nothing else."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from truefact.chrome.commands import Json, raw
from truefact.chrome.connection import CdpError, Connection
from truefact_rules.web.tones import TONE_WORDS

NAME = "truefact"
BINDING = "truefactReport"
ANSWER_TIMEOUT_S = 5.0
_PARTS = ("elements", "targets", "activity", "tree", "actions")
_ABSENT = "truefact is not installed"


@cache
def script(*, senses_presses: bool = False) -> str:
    files = (
        Path(__file__).with_name("script") / f"{part}.js" for part in _PARTS + ("presses",) * senses_presses
    )
    body = "\n".join(file.read_text(encoding="utf-8") for file in files)
    tones: dict[str, list[str]] = {}
    for word, tone in TONE_WORDS.items():
        tones.setdefault(tone.value, []).append(word)
    body = f"const TONE_WORDS = {json.dumps(tones)};\n{body}"
    return f"if (globalThis.truefact?.document !== document) (() => {{\n{body}\n}})();"


class World(Struct, frozen=True):
    """Nothing evaluated here counts as a user's gesture."""

    connection: Connection
    session: str
    frame: str
    context: int

    async def command(self, method: str, **params: Any) -> Json:
        return await self.connection.call(raw(method, **params), self.session, timeout=ANSWER_TIMEOUT_S)

    async def value(self, expression: str) -> Any:
        return (await self._evaluate(expression, returnByValue=True)).get("value")

    async def call(self, function: str, *arguments: object) -> Any:
        return (await self._call(function, arguments, returnByValue=True)).get("value")

    async def handle(self, function: str, *arguments: object) -> str | None:
        """The id of the object that the function gives, good until `release`."""
        return (await self._call(function, arguments, objectGroup=NAME)).get("objectId")

    async def call_with(self, handle: str, function: str, *arguments: object) -> Any:
        answer = await self.command(
            "Runtime.callFunctionOn",
            objectId=handle,
            functionDeclaration=f"function (...rest) {{ return truefact.{function}(this, ...rest); }}",
            arguments=[{"value": argument} for argument in arguments],
            returnByValue=True,
        )
        return _result(answer).get("value")

    def release(self) -> None:
        self.connection.send(raw("Runtime.releaseObjectGroup", objectGroup=NAME), self.session)

    async def _call(self, function: str, arguments: tuple[object, ...], **how: object) -> Json:
        call = f"truefact.{function}(...{json.dumps(arguments)})"
        expression = f"globalThis.truefact?.document === document ? {call} : {json.dumps(_ABSENT)}"
        result = await self._evaluate(expression, **how)
        if result.get("value") == _ABSENT:
            result = await self._evaluate(f"{script()}\n{call}", **how)
        return result

    async def _evaluate(self, expression: str, **how: object) -> Json:
        return _result(
            await self.command(
                "Runtime.evaluate", expression=expression, contextId=self.context, awaitPromise=True, **how
            )
        )


async def enter(connection: Connection, session: str, frame: str) -> World:
    created = await connection.call(
        raw("Page.createIsolatedWorld", frameId=frame, worldName=NAME), session, timeout=ANSWER_TIMEOUT_S
    )
    bind(connection, session)
    return World(connection, session, frame, created["executionContextId"])


def bind(connection: Connection, session: str) -> None:
    """Without Runtime.enable, which pages can detect, a binding reaches only the worlds that exist."""
    connection.send(raw("Runtime.addBinding", name=BINDING, executionContextName=NAME), session)


def _result(answer: Json) -> Json:
    if thrown := answer.get("exceptionDetails"):
        raise CdpError(str(thrown.get("exception", {}).get("description", "its script failed")))
    result: Json = answer["result"]
    return result
