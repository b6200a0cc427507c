"""Short ways to state a request and its reply."""

import json
from urllib.parse import urlencode

from truefact_rules.dialects.interface import Call
from truefact_rules.dialects.outcomes import as_one
from truefact_rules.dialects.registry import read_reply, recognise
from truefact_rules.dialects.sockets import SOCKET_DIALECTS
from truefact_rules.outcome.table import decide_outcome
from truefact_rules.web.http import Reply, Request

ORIGIN = "https://app.test"


def _encoded(body):
    if body is None or isinstance(body, bytes):
        return body, {}
    if isinstance(body, str):
        return body.encode(), {}
    return json.dumps(body).encode(), {"content-type": "application/json"}


def request(
    path="/api/notes", body=b"", *, form=None, method="POST", headers=(), resource_type="Fetch", origin=ORIGIN
):
    content, own = _encoded(body)
    if form is not None:
        content, own = urlencode(form).encode(), {"content-type": "application/x-www-form-urlencoded"}
    return Request(
        method=method,
        url=origin + path,
        body=content,
        headers=own | dict(headers),
        resource_type=resource_type,
    )


def reply(body=b"", status=200, headers=(), path="/"):
    content, own = _encoded(body)
    return Reply(url=ORIGIN + path, status=status, body=content, headers=own | dict(headers))


def intent(sent):
    recognised = recognise(sent)
    return recognised and recognised.intent


def reading(sent, answer, landing=None):
    said = read_reply(Call(request=sent, reply=answer, landing=landing or answer), recognise(sent))
    return said and said[1]


def judgement(sent, answer, landing=None):
    said = reading(sent, answer, landing)
    return decide_outcome([as_one(said.items)]) if said and said.items else None


def verdict(sent, answer, landing=None):
    """What becomes of a write under 2xx: the exclusion, the dialect's verdict, or else the status's."""
    asked, said = intent(sent), reading(sent, answer, landing)
    if excluded := (asked and asked.excluded) or (said and said.excluded):
        return excluded.value
    return judgement(sent, answer, landing).verdict.value if said else "landed"


def _text(frame):
    return frame if isinstance(frame, str) else json.dumps(frame)


def socket_calls(frame):
    """The first dialect that takes the frame, and its calls."""
    offers = ((dialect, dialect.calls(_text(frame))) for dialect in SOCKET_DIALECTS)
    return next(((dialect, calls) for dialect, calls in offers if calls is not None), (None, None))


def socket_verdicts(sent, received):
    dialect, calls = socket_calls(sent)
    return [
        decide_outcome([answer.found]).verdict.value
        for answer in dialect.answers(_text(received), {each.id: each for each in calls})
    ]
