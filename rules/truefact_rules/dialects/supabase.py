"""Supabase's auth and storage. Its tables are PostgREST's."""

import re

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, list_at, text_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import CONFIRMED, failed, one
from truefact_rules.web.http import Request

_STORAGE_READS = re.compile(r"/storage/v1/object/(?:list|list-v2|sign)/")
_BUCKET = re.compile(r"/storage/v1/object/[^/]+/?$")


def _recognise(request: Request) -> Intent | None:
    path = request.path
    if request.method == "POST" and _STORAGE_READS.search(path):
        return Intent(excluded=Exclusion.READ)
    if request.method == "POST" and "/storage/v1/object/upload/sign/" in path:
        return Intent(excluded=Exclusion.NEGOTIATION)
    if request.method == "DELETE" and _BUCKET.search(path):
        return Intent(operation="remove", is_write=True, needs_body=True)
    return (
        Intent(operation="signup", is_write=True, needs_body=True)
        if path.endswith("/auth/v1/signup")
        else None
    )


def _judge_removal(asked: int, removed: int) -> Evidence:
    if not removed:
        return Evidence(Seen.NOTHING_MATCHED, "no file matched, or a policy hid it")
    return (
        Evidence(Seen.PARTLY_FAILED, f"{asked - removed} of {asked} files") if removed < asked else CONFIRMED
    )


def _read(call: Call) -> Reading | None:
    body = call.reply.json
    if not call.reply.ok:
        return None
    if call.request.method == "DELETE":
        asked = len(list_at(call.request.json, "prefixes"))
        return one(_judge_removal(asked, len(body))) if isinstance(body, list) else None
    user = dig(body, "user") or body
    if dig(user, "identities") == [] and not text_at(body, "access_token"):
        # So that nobody can tell which addresses have accounts.
        return one(failed("the user that came back is made up, as it is for an address that is taken"))
    return one(CONFIRMED) if text_at(user, "id") else None


DIALECT = Dialect(name="supabase", recognise=_recognise, read=_read)
