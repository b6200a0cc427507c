"""MediaWiki's action API, which answers 200 to everything."""

from truefact_rules.base.payload import dig, object_at, text_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import CONFIRMED, failed, one, unclear
from truefact_rules.web.http import Request
from truefact_rules.web.names import operation_name, vocabulary

_READS = vocabulary(
    "query parse opensearch compare expandtemplates help paraminfo checktoken validatepassword stashedit"
    " templatedata visualeditor cspreport"
)
_EDITOR_READS = vocabulary("diff serialize serializeforcache")
_SUCCEEDED = vocabulary("success pass done")
_FAILED = vocabulary("failure failed fail error aborted wrongtoken")


def _parameters(request: Request) -> dict[str, str]:
    return request.query | request.form


def _recognise(request: Request) -> Intent | None:
    if not request.path.endswith("/api.php"):
        return None
    parameters = _parameters(request)
    if not (action := parameters.get("action")) or parameters.get("format") not in ("json", "xml"):
        return None
    reads = action in _READS or parameters.get("paction") in _EDITOR_READS
    return Intent(
        operation=operation_name([action]), excluded=Exclusion.READ if reads else None, needs_body=True
    )


def _read(call: Call) -> Reading | None:
    body = call.reply.json
    if code := call.reply.headers.get("mediawiki-api-error"):
        error = dig(body, "error") or text_at(body, "errors", 0, "text") or code
        return one(failed("MediaWiki API error", error))
    action = _parameters(call.request).get("action", "")
    if dig(body, action) is None:
        return None
    answer = object_at(body, action)
    result = (text_at(answer, "result") or text_at(answer, "status")).lower()
    if result in _FAILED:
        return one(failed("its result is a failure", answer))
    if result and result not in _SUCCEEDED:
        return one(unclear("MediaWiki asks for another step", answer))
    if answer.get("nochange", False) is not False:
        return one(unclear("the page already had this text, so no revision was made"))
    return one(CONFIRMED)


DIALECT = Dialect(name="mediawiki", recognise=_recognise, read=_read, has_one_format=False)
