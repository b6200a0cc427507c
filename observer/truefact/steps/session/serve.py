"""The bracket over JSON lines: one request a line, one reply a line."""

import json
import math
from collections.abc import Callable, Iterator
from typing import BinaryIO

from truefact.base.errors import TrueFactError
from truefact.log.records import AgentClaim, Json
from truefact.steps.session.plans import failure_claim, plan_of
from truefact.steps.session.session import Session
from truefact_rules.base.text import text_of

MAX_LINE_BYTES = 1 << 20
_OF_A_PLAN = ("name", "kind", "action", "url", "expect")


def serve(session: Session, requests: BinaryIO, reply: Callable[[Json], None]) -> None:
    """Until `close`, or the end of input."""
    before: Json | None = None
    reply({"ok": True, "ready": True})
    for line in _lines(requests):
        request: Json = {}
        answer: Json = {"ok": True}
        try:
            request = _parse(line)
            match request.get("op"):
                case "before" if before:
                    named = json.dumps(before.get("id"))
                    raise TrueFactError(f"step {named} is still open", "Send its after first.")
                case "before":
                    plan = {name: request[name] for name in _OF_A_PLAN if request.get(name) is not None}
                    session.begin(plan_of(**plan)).result()
                    before = request
                case "after":
                    claim, before = _claim(request, before), None
                    answer["step"] = session.finish(claim=claim).result().record
                case "close":
                    session.close()
                case op:
                    problem = "the line has no op" if op is None else f"the op {str(op)[:40]!r} is not known"
                    raise TrueFactError(problem, "Use before, after or close.")
        except TrueFactError as error:
            answer = {"ok": False, "error": str(error)}
        reply({"id": request["id"], **answer} if "id" in request else answer)
        if request.get("op") == "close":
            return


def _claim(after: Json, before: Json | None) -> AgentClaim | None:
    if before is None:
        raise TrueFactError("no step is open", "Send before, act, and then send after.")
    if len({after.get("id"), before.get("id")} - {None}) > 1:
        raise TrueFactError(f"the open step is {json.dumps(before['id'])}", "Send its id with after.")
    threw = after.get("threw")
    return failure_claim(threw if isinstance(threw, str) else json.dumps(threw)) if threw else None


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
        request = json.loads(text_of(line, errors="strict"))
    except (ValueError, RecursionError) as error:
        problem = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise TrueFactError(f"the line is not JSON: {problem}", "Send one object a line, in UTF-8.") from None
    if not isinstance(request, dict):
        raise TrueFactError("the line is not a JSON object", 'For example: {"op":"close"}')
    identifier = request.get("id")
    if not (
        isinstance(identifier, str | int | None) or (type(identifier) is float and math.isfinite(identifier))
    ):
        raise TrueFactError("the id is not a number or a string", "Give a plain one.")
    return request
