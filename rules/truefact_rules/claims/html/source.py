"""From the bytes of a file or a reply to HTML."""

import re
from html import escape

from truefact_rules.base.text import is_charset, plain_newlines, text_of

_DECLARED = re.compile(
    r"""<(?:meta[^<>]{0,200}?charset|\?xml[^<>]{0,80}?encoding)\s*=\s*["']?\s*([\w:.-]+)""", re.I
)
_BINARY = re.compile(rb"%PDF-|PK\x03\x04|\x89PNG|GIF8[79]a|\xff\xd8\xff|\x1f\x8b")


def declared_text(body: bytes, charset: str | None = None) -> str | None:
    """In the charset that its header names, or else its markup. None if it is not text.

    The parser can find the second, but takes Python's meaning of each label and not a browser's, and so
    loses the euro signs of an ISO-8859-1 page.
    """
    head = re.sub(r"<!--.*?(?:-->|\Z)", "", text_of(body[:8192]), flags=re.S)
    # Markup that names UTF-16 and can be read without a byte-order mark is wrong.
    own = [label for label in _DECLARED.findall(head) if "utf-16" not in label.lower()]
    text = text_of(body, next(filter(is_charset, [charset or "", *own]), None))
    return None if _BINARY.match(body) or "\0" in text[:2048] else text


def text_as_html(text: str) -> str:
    """Plain text or Markdown: paragraphs are rejoined, while headings, items and fields keep their lines."""
    blocks = re.split(r"\n\s*\n|\n(?= *(?:[-*•#|\"]|\d+[.)] |[\w ]{1,30}: ))", plain_newlines(text))
    return "".join(map(_block_as_html, blocks))


def _block_as_html(block: str) -> str:
    if heading := re.match(r"\s*(#{1,6}) (.*)", block):
        level = len(heading[1])
        return f"<h{level}>{escape(heading[2])}</h{level}><p>{escape(block[heading.end() :])}</p>"
    return f"<p>{escape(block)}</p>"
