"""Elasticsearch and OpenSearch: searches sent as POST, and _bulk's status for each item."""

from truefact_rules.base.evidence import Evidence
from truefact_rules.base.payload import dig, list_at, object_at, whole_number
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import by_inner_status, unclear
from truefact_rules.web.http import Request
from truefact_rules.web.names import vocabulary

_READS = vocabulary("_search _msearch _count _mget _field_caps _async_search _analyze _terms_enum _explain")


def _recognise(request: Request) -> Intent | None:
    endpoint = request.path.rstrip("/").rpartition("/")[2]
    if endpoint in _READS and request.method == "POST":
        return Intent(operation=endpoint, excluded=Exclusion.READ)
    return Intent(operation=endpoint, needs_body=True) if endpoint == "_bulk" else None


def _judge(item: object) -> Evidence:
    outcome = next(iter(object_at(item).values()), None)  # Its one key is index, create, update or delete.
    status = whole_number(dig(outcome, "status"))
    return by_inner_status(status, dig(outcome, "error")) if status else unclear("an item has no status")


def _read(call: Call) -> Reading | None:
    body = call.reply.json
    if not isinstance(dig(body, "errors"), bool) or not (items := list_at(body, "items")):
        return None
    return Reading(items=[_judge(item) for item in items])


DIALECT = Dialect(name="elasticsearch", recognise=_recognise, read=_read, has_one_format=False)
