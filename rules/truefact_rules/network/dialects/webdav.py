"""WebDAV's 207, which holds a status for each resource or property."""

import re

from truefact_rules.network.dialects.interface import Call, Dialect, Reading
from truefact_rules.network.dialects.outcomes import by_inner_status, one, unclear
from truefact_rules.network.dialects.xml_body import descendants, first_text, local_name, parse_xml

_STATUS_LINE = re.compile(r"\s*HTTP/[0-9.]+ ([0-9]{3})")


def _read(call: Call) -> Reading | None:
    if call.reply.status != 207 or call.reply.json is not None:
        return None
    root = parse_xml(call.reply.body)
    if root is None or local_name(root) != "multistatus":
        return one(unclear("207 holds a status for each item, and they could not be read"))
    lines = (_STATUS_LINE.match(element.text or "") for element in descendants(root, "status"))
    description = first_text(root, "responsedescription", "message")
    statuses = sorted({int(line[1]) for line in lines if line})  # So that a cause comes before its 424s.
    if not statuses:
        return one(unclear("207 holds no status"))
    return Reading(items=[by_inner_status(status, description) for status in statuses])


DIALECT = Dialect(name="webdav", read=_read)
