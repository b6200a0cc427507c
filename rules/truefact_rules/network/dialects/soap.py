"""SOAP 1.1 and 1.2. Some servers send a fault with 200."""

from typing import TYPE_CHECKING

from truefact_rules.network.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.network.dialects.mixed_calls import judge_return
from truefact_rules.network.dialects.names import background_by_name, operation_name
from truefact_rules.network.dialects.outcomes import ACCEPTED, failed, one
from truefact_rules.network.dialects.xml_body import first_text, local_name, parse_xml
from truefact_rules.network.http import Request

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


def _read(call: Call) -> Reading | None:
    content, asked = _content(call.reply.body), _content(call.request.body)
    if content is None or not asked:
        return one(ACCEPTED) if call.reply.status == 200 and call.reply.body == b"" else None  # One-way.
    if not content:
        return one(ACCEPTED)
    if local_name(content[0]) == "Fault":
        return one(failed("SOAP fault", first_text(content[0], "faultstring", "Text")))
    # A response usually wraps one element, such as <return> or <AddResult>.
    result = content[0]
    if len(result) == 1 and local_name(result[0]).lower().endswith(("return", "result")):
        result = result[0]
    return one(judge_return(_as_json(result), _as_json(asked[0]), local_name(asked[0])))


DIALECT = Dialect(name="soap", recognise=_recognise, read=_read)
