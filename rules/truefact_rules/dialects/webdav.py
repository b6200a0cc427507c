"""WebDAV's 207, which holds a status for each resource or property."""

import re
from typing import TYPE_CHECKING
from urllib.parse import unquote

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.urls import path_of
from truefact_rules.dialects.interface import Call, Dialect, Reading
from truefact_rules.dialects.outcomes import by_inner_status, one, unclear
from truefact_rules.dialects.xml_body import descendants, first_text, local_name, parse_xml
from truefact_rules.web.http import Request
from truefact_rules.web.messages import message_in

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_STATUS_LINE = re.compile(r"\s*HTTP/[0-9.]+ ([0-9]{3})")


def _names_only_members(request: Request, root: "Element") -> bool:
    """Deleting, copying or moving a folder goes on past a member that fails."""
    if request.method not in ("DELETE", "COPY", "MOVE"):
        return False
    folders = {_place(url) for url in (request.url, request.headers.get("destination")) if url}
    return folders.isdisjoint(_place(href.text or "") for href in descendants(root, "href"))


def _place(url: str) -> str:
    return unquote(path_of(url.strip())).rstrip("/")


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
    if statuses[-1] >= 400 and _names_only_members(call.request, root):
        detail = "it lists the members that failed, and not those that did not"
        return one(Evidence(Seen.PARTLY_FAILED, detail, message_in(description)))
    return Reading(items=[by_inner_status(status, description) for status in statuses])


DIALECT = Dialect(name="webdav", read=_read)
