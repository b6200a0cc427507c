"""Pairing a socket's responses with the calls that await them."""

from collections.abc import Callable, Iterable, Sequence

from truefact_rules.base.verdict import Judgement
from truefact_rules.dialects.interface import SocketAnswer, SocketCall


def match_answers(
    responses: Iterable[tuple[str | None, object]],
    open_calls: Sequence[SocketCall],
    judge: Callable[[object, object, str], Judgement | None],
) -> list[SocketAnswer]:
    """`judge` gets a response, what its call sent, and the call's name. A call is answered once."""
    waiting = {call.id: call for call in open_calls}
    answers = []
    for call_id, response in responses:
        if call_id is None or not (call := waiting.get(call_id)):
            continue
        if judgement := judge(response, call.identity, call.operation or ""):
            answers.append(SocketAnswer(id=call_id, judgement=judgement))
            del waiting[call_id]
    return answers
