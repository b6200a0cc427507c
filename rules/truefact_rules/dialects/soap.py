"""SOAP 1.1 and 1.2. Some servers send a fault with 200."""

from typing import TYPE_CHECKING

from truefact_rules.base.evidence import Evidence
from truefact_rules.base.payload import MAX_ITEMS, parse_json
from truefact_rules.dialects.envelope import judge_result
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import ACCEPTED, CONFIRMED, doubt, failed, one
from truefact_rules.dialects.xml_body import as_json, first_text, local_name, parse_xml
from truefact_rules.web.http import Request
from truefact_rules.web.names import operation_name
from truefact_rules.web.resources import Asked

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


def _content(body: bytes | None) -> "list[Element] | None":
    """The children of Envelope/Body, or None if there is no such thing."""
    root = parse_xml(body)
    if root is None or local_name(root) != "Envelope":
        return None
    return next((list(child) for child in root if local_name(child) == "Body"), None)


def _recognise(request: Request) -> Intent | None:
    if "xml" not in request.media_type or b"Envelope" not in (request.body or b"")[:2000]:
        return None
    content = _content(request.body)
    return Intent(operation=operation_name([local_name(content[0])]), needs_body=True) if content else None


def _judge_stated(element: "Element") -> Evidence | None:
    """An outcome in the markup itself: Exchange's ResponseClass, NetSuite's isSuccess, or an Ack."""
    said = (
        element.text
        if local_name(element) == "Ack"
        else element.get("ResponseClass", element.get("isSuccess"))
    )
    if said in ("Error", "Failure", "false"):
        return failed("the response is marked as an error", first_text(element, "MessageText", "message"))
    if said in ("Warning", "PartialFailure"):
        return doubt("the response carries a warning", first_text(element, "MessageText", "message"))
    return CONFIRMED if said in ("Success", "true") else None


def _returned(result: "Element") -> object:
    """Many services return a string that holds JSON or XML."""
    value = as_json(result)
    if isinstance(value, str) and value.startswith("{"):
        return parse_json(value) or value
    inner = parse_xml(value.encode()) if isinstance(value, str) and value.startswith("<") else None
    return value if inner is None else as_json(inner)


def _read(call: Call) -> Reading | None:
    content, asked = _content(call.reply.body), _content(call.request.body)
    if content is None or not asked:
        return one(ACCEPTED) if call.reply.status == 200 and call.reply.body == b"" else None  # One-way.
    if not content:
        return one(ACCEPTED)
    if local_name(content[0]) == "Fault":
        return one(failed("SOAP fault", first_text(content[0], "faultstring", "Text")))
    if stated := [found for element in content[0].iter() if (found := _judge_stated(element))]:
        return Reading(items=stated)
    # A response usually wraps an element for each item, such as <return> or <AddResult>.
    is_wrapper = all(local_name(child).lower().endswith(("return", "result")) for child in content[0])
    results = (list(content[0]) if is_wrapper else []) or [content[0]]
    sent = Asked(as_json(asked[0]), local_name(asked[0]))
    return Reading(items=[judge_result(_returned(result), sent) for result in results[:MAX_ITEMS]])


DIALECT = Dialect("soap", "xml", _recognise, _read)
