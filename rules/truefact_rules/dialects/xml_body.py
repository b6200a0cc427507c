"""XML bodies, by local names. Entities and DTDs are refused, and nothing here raises."""

from typing import TYPE_CHECKING

from truefact_rules.base.payload import MAX_BODY_BYTES
from truefact_rules.base.text import text_of

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_MAX_CHILDREN = 30
_BOOLEANS = {"true": True, "false": False}


def parse_xml(body: bytes | None) -> "Element | None":
    if not body or len(body) > MAX_BODY_BYTES:
        return None
    from defusedxml.ElementTree import ParseError, fromstring

    try:
        # Chrome hands text over as UTF-8, whatever the declaration says.
        text = text_of(body).lstrip()
        root: Element = fromstring(text, forbid_dtd=True)
    except (ParseError, ValueError, LookupError):
        return None
    return root


def local_name(element: "Element") -> str:
    return element.tag.rpartition("}")[2]


def descendants(element: "Element", *names: str) -> "list[Element]":
    return [found for found in element.iter() if local_name(found) in names]


def first_text(element: "Element", *names: str) -> str:
    return next((text for found in descendants(element, *names) if (text := (found.text or "").strip())), "")


def as_json(element: "Element", depth: int = 4) -> object:
    """Its attributes and children as fields, or else its text."""
    text = (element.text or "").strip()
    named: dict[str, list[object]] = {}
    for child in element[:_MAX_CHILDREN] if depth else ():
        named.setdefault(local_name(child), []).append(as_json(child, depth - 1))
    children = {name: values if len(values) > 1 else values[0] for name, values in named.items()}
    attributes = {name: value for name, value in element.attrib.items() if not name.startswith("{")}
    if not (children or attributes):
        return _BOOLEANS.get(text, text)
    return {**attributes, **children, **({"text": text} if text else {})}
