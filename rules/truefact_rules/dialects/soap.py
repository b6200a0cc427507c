"""SOAP 1.1 and 1.2. Some servers send a fault with 200."""

from itertools import islice
from typing import TYPE_CHECKING

from truefact_rules.base.evidence import Evidence
from truefact_rules.base.payload import parse_json
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.mixed_calls import judge_return
from truefact_rules.dialects.outcomes import ACCEPTED, CONFIRMED, failed, one, unclear
from truefact_rules.dialects.xml_body import first_text, local_name, parse_xml
from truefact_rules.web.http import Request
from truefact_rules.web.names import background_by_name, operation_name

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_MAX_CHILDREN = 30
_BOOLEANS = {"true": True, "false": False}


def _content(body: bytes | None) -> "list[Element] | None":
    """The children of Envelope/Body, or None if there is no such thing."""
    root = parse_xml(body)
    if root is None or local_name(root) != "Envelope":
        return None
    return next((list(child) for child in root if local_name(child) == "Body"), None)


def _as_json(element: "Element", depth: int = 3) -> object:
    if len(element) and depth:
        return {local_name(child): _as_json(child, depth - 1) for child in element[:_MAX_CHILDREN]}
    text = (element.text or "").strip()
    return _BOOLEANS.get(text, text)


def _recognise(request: Request) -> Intent | None:
    if "xml" not in request.media_type or b"Envelope" not in (request.body or b"")[:2000]:
        return None
    if not (content := _content(request.body)):
        return None
    name = local_name(content[0])
    return Intent(operation=operation_name([name]), excluded=background_by_name(name), needs_body=True)


def _judge_stated(element: "Element") -> Evidence | None:
    """An outcome in the markup itself: Exchange's ResponseClass, NetSuite's isSuccess, or an Ack."""
    said = element.get("ResponseClass") or element.get("isSuccess")
    if local_name(element) == "Ack":
        said = element.text
    if said in ("Success", "true"):
        return CONFIRMED
    if said not in ("Error", "Failure", "false", "Warning", "PartialFailure"):
        return None
    message = next(
        (
            child.text
            for child in islice(element.iter(), _MAX_CHILDREN)
            if local_name(child) in ("MessageText", "message")
        ),
        None,
    )
    if said in ("Warning", "PartialFailure"):
        return unclear("the response carries a warning", message)
    return failed("the response is marked as an error", message)


def _returned(result: "Element") -> object:
    """Many services return a string that holds JSON or XML."""
    value = _as_json(result)
    if isinstance(value, str) and value.startswith("{"):
        return parse_json(value) or value
    inner = parse_xml(value.encode()) if isinstance(value, str) and value.startswith("<") else None
    return value if inner is None else _as_json(inner)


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
    sent, name = _as_json(asked[0]), local_name(asked[0])
    return Reading(items=[judge_return(_returned(result), sent, name) for result in results])


DIALECT = Dialect(name="soap", recognise=_recognise, read=_read)
