"""Meteor's DDP, bare or wrapped by SockJS."""

from collections.abc import Sequence

from truefact_rules.base.evidence import Evidence
from truefact_rules.base.payload import dig, parse_json, text_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import (
    OpenCalls,
    SocketAnswer,
    SocketCall,
    SocketDialect,
    match_answers,
)
from truefact_rules.dialects.jsonrpc import id_of
from truefact_rules.dialects.mixed_calls import judge_return
from truefact_rules.dialects.outcomes import failed
from truefact_rules.web.names import background_by_name, operation_name


def _messages(frame: str) -> list[object]:
    body = parse_json(frame.removeprefix("a"))
    if isinstance(body, list):
        return [parse_json(text) for text in body if isinstance(text, str)]
    return [body]


def _call(message: object) -> SocketCall | None:
    kind, method = text_at(message, "msg"), text_at(message, "method")
    if kind == "connect" and dig(message, "support"):
        return SocketCall(excluded=Exclusion.NEGOTIATION)
    if kind in ("sub", "unsub") and id_of(message):
        return SocketCall(excluded=Exclusion.READ)
    if kind != "method" or not method:
        return None
    resumes = method == "login" and dig(message, "params", 0, "resume")
    return SocketCall(
        id=id_of(message),
        operation=operation_name([method]),
        excluded=Exclusion.TOKEN_REFRESH if resumes else background_by_name(method),
        identity=[method, dig(message, "params")],
    )


def _calls(frame: str) -> Sequence[SocketCall] | None:
    return [call for message in _messages(frame) if (call := _call(message))] or None


def _judge(message: object, sent: object, method: str) -> Evidence | None:
    if text_at(message, "msg") != "result":
        return None
    if error := dig(message, "error"):
        return failed("the method threw", text_at(error, "reason") or error)
    return judge_return(dig(message, "result"), sent, method)


def _answers(frame: str, open_calls: OpenCalls) -> Sequence[SocketAnswer]:
    return match_answers(((id_of(message), message) for message in _messages(frame)), open_calls, _judge)


DIALECT = SocketDialect(name="ddp", calls=_calls, answers=_answers)
