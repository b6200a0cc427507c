"""Next.js server actions. Reads, failures and successes all come back 200, so the result must tell."""

import re

from truefact_rules.network.dialects.envelope import judge_envelope
from truefact_rules.network.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.network.dialects.messages import message_in
from truefact_rules.network.dialects.outcomes import CONFIRMED, one, unclear
from truefact_rules.network.dialects.redirects import carries_data, judge_redirect
from truefact_rules.network.dialects.resources import has_identity
from truefact_rules.network.http import Request
from truefact_rules.network.payload import dig, folded, object_at, parse_json, text_at
from truefact_rules.verdict import Exclusion, Judgement, Reason, Verdict

_MAX_ROWS = 20_000
# Text and typed arrays state their length, and have no closing newline.
_ROW = re.compile(rb"([0-9a-f]{0,8}):(?:([TAOoUSsLlGgMmV])([0-9a-f]{1,8}),)?")
_REFERENCE = re.compile(r"\$@?([0-9a-f]{1,8})")
_SEARCH_KEYS = frozenset({"hits", "results", "matches", "suggestions"})
_PAGING_KEYS = frozenset({"total", "count", "query", "page", "cursor", "nextcursor", "hasmore"})
_REVALIDATED = Judgement(Reason.CONFIRMED, "the action revalidated the page")


def _recognise(request: Request) -> Intent | None:
    if not (action := request.headers.get("next-action")):
        return None
    # A build replaces the action's name with a hash.
    return Intent(
        operation=f"action {action[:8]}", identity=[action, request.fields or request.text], needs_body=True
    )


def _rows(body: bytes) -> dict[str, bytes]:
    """The rows of a React Flight stream, by id."""
    rows: dict[str, bytes] = {}
    start = 0
    for _ in range(_MAX_ROWS):
        if not (head := _ROW.match(body, start)):
            break
        if head[2]:
            start = head.end() + int(head[3], 16)
            continue
        end = body.find(b"\n", head.end())
        end = len(body) if end < 0 else end
        rows[head[1].decode()] = body[head.end() : end]  # In development, debug rows come first.
        start = end + 1
    return rows


def _result_row(body: bytes) -> bytes | None:
    """The row that the root points to. The re-rendered page beside it has errors of its own."""
    rows = _rows(body)
    root = parse_json(rows.get("0"))
    reference = _REFERENCE.fullmatch(text_at(root, "a") or text_at(root, 0))  # A list until Next.js 15.
    return rows.get(reference[1]) if reference else None


def _judge_redirect(call: Call, target: str, revalidated: bool) -> Judgement:
    judgement = judge_redirect(re.sub(r";(?:push|replace)$", "", target), call.request)
    if not revalidated or judgement.reason not in (Reason.SIGN_IN_REQUIRED, Reason.UNCLEAR_REPLY):
        return judgement
    # It changed a cookie or the cache on its way to sign-in, as signing out does.
    if carries_data(call.request) or judgement.reason is Reason.SIGN_IN_REQUIRED:
        return unclear("it changed something, then led to sign-in")
    return Judgement(Reason.REDIRECTED)


def _is_search_result(result: object) -> bool:
    named = folded(object_at(result))
    found = named.keys() - _PAGING_KEYS
    if len(found) != 1 or not found <= _SEARCH_KEYS or not isinstance(hits := named[found.pop()], list):
        return False
    return not any(judge_envelope(hit) for hit in hits[:20])  # A batch's results each have an outcome.


def _read(call: Call) -> Reading | None:
    reply = call.reply
    # "1", or [[], 1, 0] until Next.js 16.
    revalidated = bool(re.search("[1-9]", reply.headers.get("x-action-revalidated", "")))
    if target := reply.headers.get("x-action-redirect"):
        return one(_judge_redirect(call, target, revalidated))
    row = _result_row(reply.body or b"")
    if row is None:
        return one(_REVALIDATED) if revalidated else None
    if row.startswith(b"E"):
        message = message_in(text_at(parse_json(row[1:]), "message"))
        return one(Judgement(Reason.SERVER_ERROR, "the action threw", message))
    result = parse_json(row)
    # Not compared with the request: useActionState sends the previous result along, errors and all.
    judgement = judge_envelope(result)
    if judgement and (judgement.verdict is not Verdict.LANDED or not revalidated):
        return one(judgement)
    if result is False:
        return one(unclear("the action returned false"))
    if revalidated:
        return one(_REVALIDATED)
    if _is_search_result(result):
        return Reading(excluded=Exclusion.READ)
    if result is True or any(
        has_identity(folded(object_at(value))) for value in (result, dig(result, "data"))
    ):
        return one(CONFIRMED)
    return one(unclear("the action's result has no mark of success or failure", result))


DIALECT = Dialect(name="nextjs", recognise=_recognise, read=_read)
