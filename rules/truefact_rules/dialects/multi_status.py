"""Home-made batches: a list with a status for each item, usually under 207."""

from truefact_rules.base.evidence import Evidence
from truefact_rules.base.payload import dig, folded, list_at, object_at, whole_number
from truefact_rules.dialects.envelope import judge_envelope
from truefact_rules.dialects.interface import Call, Dialect, Reading
from truefact_rules.dialects.outcomes import by_inner_status, one, unclear


def _judge(item: object) -> Evidence | None:
    named = folded(object_at(item))
    status = whole_number(named.get("status")) or whole_number(named.get("statuscode")) or 0
    if 200 <= status < 600:
        return by_inner_status(status, item)
    return judge_envelope({key: value for key, value in named.items() if key != "id"})


def _read(call: Call) -> Reading | None:
    if call.reply.status != 207:
        return None
    body = call.reply.json
    lists = (body, *(dig(body, key) for key in ("results", "responses", "items", "data")))
    entries = next(filter(None, map(list_at, lists)), [])
    items = [found for entry in entries if (found := _judge(entry))]
    if items and len(items) == len(entries):
        return Reading(items=items)
    return one(unclear("207 says that the items may have fared differently"))


DIALECT = Dialect(name="multi-status", read=_read)
