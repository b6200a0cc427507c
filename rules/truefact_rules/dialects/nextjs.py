"""Next.js server actions. Reads, failures and successes all come back 200, so the result must tell."""

import re

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, folded, object_at, parse_json, text_at
from truefact_rules.dialects.envelope import judge_value
from truefact_rules.dialects.form_results import read_form_result
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import CONFIRMED, doubt, failed, one, unclear
from truefact_rules.dialects.redirects import carries_data, judge_redirect
from truefact_rules.web.http import Reply, Request
from truefact_rules.web.resources import Asked, has_identity

_MAX_ROWS = 20_000
# Text and typed arrays state their length, and have no closing newline.
_ROW = re.compile(rb"([0-9a-f]{0,8}):(?:([TAOoUSsLlGgMmV])([0-9a-f]{1,8}),)?")
_REFERENCE = re.compile(r"\$@?([0-9a-f]{1,8})")
_CACHE_OR_COOKIE, _REFRESHED = 1, 2
_REVALIDATED = Evidence(Seen.PROTOCOL_SUCCESS, "the action revalidated the page")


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


def _judge_redirect(call: Call, target: str, revalidated: bool) -> Evidence:
    found = judge_redirect(re.sub(r";(?:push|replace)$", "", target), call.request)
    if not revalidated or found.seen not in (Seen.TO_SIGN_IN, Seen.VIA_SIGN_IN):
        return found
    # It changed a cookie or the cache on its way to sign-in, as signing out does.
    if carries_data(call.request) or found.seen is Seen.TO_SIGN_IN:
        return doubt("it changed something, then led to sign-in")
    return Evidence(Seen.STATUS_REDIRECT)


def _revalidated(reply: Reply) -> bool:
    """The header also reports a cookie, which middleware may set on every request, so that does not count."""
    said = parse_json(reply.headers.get("x-action-revalidated"))
    if isinstance(said, list):  # [paths, tags, cookies] until Next.js 16.
        return any(said[:2])
    return said == _REFRESHED or (said == _CACHE_OR_COOKIE and "set-cookie" not in reply.headers)


def _read(call: Call) -> Reading | None:
    reply = call.reply
    if target := reply.headers.get("x-action-redirect"):
        changed = bool(re.search("[1-9]", reply.headers.get("x-action-revalidated", "")))
        return one(_judge_redirect(call, target, changed))
    revalidated = _revalidated(reply)
    row = _result_row(reply.body or b"")
    if row is None:
        return one(_REVALIDATED) if revalidated else None
    if row.startswith(b"E"):
        return one(failed("the action threw", text_at(parse_json(row[1:]), "message")))
    result = parse_json(row)
    if isinstance(result, str) and result.startswith("$"):  # Such as `$undefined`.
        result = None
    # Not compared with the request: useActionState sends the previous result along, errors and all.
    asked = Asked(None)
    if reading := read_form_result(result, asked):
        return reading
    # An action may revalidate on its way to a refusal, so its result comes first.
    if found := judge_value(result, asked) or (_REVALIDATED if revalidated else None):
        return one(found)
    if result is True or any(has_identity(folded(object_at(each))) for each in (result, dig(result, "data"))):
        return one(CONFIRMED)
    return one(unclear("the action's result has no mark of success or failure", result))


DIALECT = Dialect("nextjs", "next-action", _recognise, _read)
