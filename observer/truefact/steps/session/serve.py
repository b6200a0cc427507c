"""The bracket over JSON lines: one request a line, one reply a line."""

import json
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from truefact.base.errors import TrueFactError
from truefact.log.records import Json
from truefact.steps.session.plans import failure_claim, plan_of
from truefact.steps.session.session import Session
from truefact_rules.base.text import text_of

MAX_LINE_BYTES = 1 << 20
_OPS = "Use before, after or close."


class Server:
    def __init__(self, session: Session) -> None:
        self.is_closed = False
        self._session = session
        self._open: list[object] = []
        """The id of the open step, which may be None."""

    def answer(self, line: bytes | None) -> Json:
        """A line of None was too long."""
        reply: Json = {}
        try:
            request = _parse(line)
            if "id" in request:
                reply["id"] = request["id"]
            return reply | {"ok": True} | self._handle(request)
        except TrueFactError as error:
            return reply | {"ok": False, "error": str(error)}

    def _handle(self, request: Json) -> Json:
        op = request.get("op")
        if op == "before":
            return self._before(request)
        if op == "after":
            return self._after(request)
        if op == "close":
            self.is_closed = True
            self._session.close()
            return {}
        raise TrueFactError(
            "the line has no op" if op is None else f"the op {str(op)[:40]!r} is not known", _OPS
        )

    def _before(self, request: Json) -> Json:
        if self._open:
            raise TrueFactError(f"step {json.dumps(self._open[0])} is still open", "Send its after first.")
        plan = {
            name: request[name]
            for name in ("name", "kind", "action", "url", "expect")
            if request.get(name) is not None
        }
        self._session.begin(plan_of(**plan)).result()
        self._open = [request.get("id")]
        return {}

    def _after(self, request: Json) -> Json:
        if not self._open:
            raise TrueFactError("no step is open", "Send before, act, and then send after.")
        if request.get("id") != self._open[0] and None not in (request.get("id"), self._open[0]):
            raise TrueFactError(f"the open step is {json.dumps(self._open[0])}", "Send its id with after.")
        threw = request.get("threw")
        claim = failure_claim(threw if isinstance(threw, str) else json.dumps(threw)) if threw else None
        self._open = []
        return {"step": self._session.finish(claim=claim).result().record}


def serve(session: Session, requests: BinaryIO, reply: Callable[[Json], None]) -> None:
    """Until `close`, or the end of input."""
    server = Server(session)
    reply({"ok": True, "ready": True})
    for line in _lines(requests):
        reply(server.answer(line))
        if server.is_closed:
            return


def _lines(stream: BinaryIO) -> Iterator[bytes | None]:
    while line := stream.readline(MAX_LINE_BYTES + 1):
        if len(line) <= MAX_LINE_BYTES:
            if line.strip():
                yield line
            continue
        while line and not line.endswith(b"\n"):
            line = stream.readline(MAX_LINE_BYTES)
        yield None


def _parse(line: bytes | None) -> Json:
    if line is None:
        raise TrueFactError("the line is longer than 1 MiB", "Send a shorter one.")
    try:
        request = json.loads(text_of(line, errors="strict"), parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        problem = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise TrueFactError(f"the line is not JSON: {problem}", "Send one object a line, in UTF-8.") from None
    if not isinstance(request, dict):
        raise TrueFactError("the line is not a JSON object", 'For example: {"op":"close"}')
    identifier = request.get("id")
    if not isinstance(identifier, str | int | float | None) or identifier in (float("inf"), float("-inf")):
        raise TrueFactError("the id is not a number or a string", "Give a plain one.")
    return request


def _refuse_constant(name: str) -> Any:
    raise ValueError(f"{name} is not a JSON value")
