"""Every HTTP dialect, in the order in which they are asked."""

import re
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.evidence import Seen, Side
from truefact_rules.base.payload import MAX_FIELDS, dig, object_at
from truefact_rules.dialects import (
    aura,
    dash,
    graphql,
    grpc,
    inertia,
    jsonrpc,
    livewire,
    long_polling,
    nextjs,
    odata,
    postbacks,
    react_router,
    soap,
    sveltekit,
    tanstack,
    trpc,
    uploads,
)
from truefact_rules.dialects.declared import DECLARED
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import unreadable
from truefact_rules.dialects.plain import judge_plain
from truefact_rules.web.http import Request

_ANY_METHOD = (
    *(nextjs.DIALECT, inertia.DIALECT, sveltekit.REMOTE, sveltekit.ACTIONS, tanstack.DIALECT),
    *(react_router.DIALECT, postbacks.FACES, postbacks.UPDATE_PANEL),
    *(uploads.TUS, uploads.RANGES, grpc.GRPC_WEB, grpc.CONNECT),
    *DECLARED.values(),
)
# A PUT with such a body is a file being stored.
_ONLY_POST = (
    *(trpc.DIALECT, long_polling.DIALECT, odata.DIALECT, soap.DIALECT, aura.DIALECT),
    *(livewire.DIALECT, dash.DIALECT, jsonrpc.DIALECT, graphql.DIALECT),
)
_CLUES = [(each, frozenset(each.clues.split()), each in _ONLY_POST) for each in _ANY_METHOD + _ONLY_POST]
_ALL_CLUES = frozenset(clue for _, clues, _ in _CLUES for clue in clues)
_BY_REPLY = [each for each in DECLARED.values() if each.reads_any_reply and each.name != "challenge"]
_WORD = re.compile(r"[\w-]+|\?/")


class Recognised(Struct, frozen=True):
    dialect: Dialect
    intent: Intent


def recognise(request: Request) -> Recognised | None:
    """A dialect is asked only if the request has one of its clues, so a plain POST asks none."""
    keys = request.form or object_at(request.json) or object_at(dig(request.json, 0))
    named = _WORD.findall(f"{request.url[:2000]} {request.media_type}")
    found = _ALL_CLUES.intersection((*request.headers, *islice(keys, MAX_FIELDS), *named))
    for dialect, clues, needs_post in _CLUES if found else ():
        if found.isdisjoint(clues) or (needs_post and request.method != "POST"):
            continue
        if intent := dialect.recognise(request):
            return Recognised(dialect, intent)
    return None


def read_reply(call: Call, recognised: Recognised | None) -> tuple[str, Reading] | None:
    """The name of the first dialect with something to say about the reply, and what it says."""
    if call.reply.status in (307, 308) and call.landing.media_type != "text/html":
        call = replace(call, reply=call.landing)  # The write itself was sent again, and answered there.
    for dialect in (DECLARED["challenge"], *([recognised.dialect] if recognised else ()), *_BY_REPLY):
        if reading := dialect.read(call):
            return dialect.name, reading
    found = judge_plain(call)
    if recognised and _should_have_told(call, recognised) and not (found and found.side is Side.FAILURE):
        return recognised.dialect.name, Reading(items=[unreadable("it is not in the protocol's format")])
    status_tells = recognised is not None and not recognised.intent.needs_body
    if found is None or (status_tells and found.seen is Seen.REPLY_UNREADABLE):
        return None
    return recognised.dialect.name if recognised else "envelope", Reading(items=[found])


def _should_have_told(call: Call, recognised: Recognised) -> bool:
    """Such as a mutation that a proxy answers with the app's index page."""
    answered = call.reply.ok and call.reply.status != 202 and call.reply.body is not None
    return answered and recognised.intent.needs_body and recognised.dialect.has_one_format
