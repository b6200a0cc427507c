"""Firebase over HTTP: Firestore, the Realtime Database, sign-in, and the SDK's own calls."""

import re

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, list_at, text_at, whole_number
from truefact_rules.base.urls import host_of
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.grpc_web import CODES, judge_error
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import CONFIRMED, one
from truefact_rules.web.http import Request
from truefact_rules.web.names import vocabulary

_METHOD = re.compile(r"/v1(?:beta1?)?/(?:accounts|projects/[^/]+/databases/[^/]+/documents[^:]*):(\w+)$")
_SDK_CALL = re.compile(
    r"/v1\w*/projects/[^/]+/(?:installations(?:/[^/]+/authTokens:generate)?|registrations(?:/[^/]+)?"
    r"|apps/[^/]+:exchange\w+Token|namespaces/firebase:fetch)$"
)
_DATABASE_HOSTS = (".firebaseio.com", ".firebasedatabase.app")
_EXCLUSIONS = {
    **dict.fromkeys(
        vocabulary(
            "runQuery runAggregationQuery batchGet listCollectionIds partitionQuery lookup createAuthUri"
        ),
        Exclusion.READ,
    ),
    **dict.fromkeys(("beginTransaction", "rollback"), Exclusion.NEGOTIATION),
}


def _method(request: Request) -> str:
    found = _METHOD.search(request.path)
    return found[1] if found else ""


def _is_database(request: Request) -> bool:
    return request.path.endswith(".json") and host_of(request.url).endswith(_DATABASE_HOSTS)


def _only_verifies(commit: object) -> bool:
    """A transaction that only read commits a check of each document."""
    return isinstance(commit, dict) and all(dig(write, "verify") for write in list_at(commit, "writes"))


def _recognise(request: Request) -> Intent | None:
    if _is_database(request):
        return Intent(is_write=True)
    if _SDK_CALL.search(request.path) and host_of(request.url).endswith(".googleapis.com"):
        return Intent(excluded=Exclusion.NEGOTIATION)
    if not (method := _method(request)):
        return None
    if method == "commit" and _only_verifies(request.json):
        return Intent(operation=method, excluded=Exclusion.READ)
    return Intent(operation=method, excluded=_EXCLUSIONS.get(method), is_write=method not in _EXCLUSIONS)


def _judge_status(status: object) -> Evidence:
    code = whole_number(dig(status, "code"))
    return judge_error(dig(list(CODES), code) or "", status) if code else CONFIRMED


def _read(call: Call) -> Reading | None:
    body = call.reply.json
    if not call.reply.ok:
        return None
    if _is_database(call.request):  # It answers with what it stored, whatever that says.
        return one(CONFIRMED) if body is not None or call.reply.body in (b"", b"null") else None
    if statuses := list_at(body, "status"):
        return Reading(items=[_judge_status(status) for status in statuses])
    if text_at(body, "mfaPendingCredential") or dig(body, "needConfirmation") is True:
        return one(Evidence(Seen.FURTHER_STEP, "signing in needs another proof"))
    if not isinstance(body, dict) or body.keys() & {"error", "errorMessage"}:
        return None
    return one(CONFIRMED)


DIALECT = Dialect(name="firebase", recognise=_recognise, read=_read)
