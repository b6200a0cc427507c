"""Questions about a page's markup: its encoding, what it needs before it can be read, and what is left of it
once everything unseen is gone."""

import re
from collections.abc import Sequence
from html import escape

import webencodings
from selectolax.lexbor import LexborHTMLParser

from truefact_rules.claims.html.layout import Layout, base_of, resolved
from truefact_rules.claims.html.limits import MAX_TAGS, TOO_DEEP, TooComplex
from truefact_rules.claims.html.styles import cascade, imported_sheets, linked_sheets
from truefact_rules.claims.page import ScriptNeed, TextRun
from truefact_rules.web.markup import parse_html

_SELF_CLOSED = re.compile(r"<(a|span|div|p|td|th|script|title|textarea|iframe)(\s[^<>]*|)/>")
_DECLARED = re.compile(
    rb"""<(?:meta[^<>]{0,200}?charset|\?xml[^<>]{0,80}?encoding)\s*=\s*["']?\s*([\w:.-]+)""", re.I
)
_BINARY = re.compile(rb"%PDF-|PK\x03\x04|\x89PNG|GIF8[79]a|\xff\xd8\xff|\x1f\x8b")
_WRITES_TEXT = re.compile(
    r"\.(?:textContent|innerText|innerHTML|outerHTML|hidden|style\.display) ?\+?=(?!=)"
    r"|\.(?:append|appendChild|prepend|insertAdjacent\w+|replaceChildren|attachShadow|text|html|remove)\("
)
_WAITING = re.compile(
    r"loading\b[\w ]{0,20}(?:\.\.\.|…)|loading$|.{0,40}\b(?:enable|requires) javascript|.*\{\{.*\}\}", re.I
)
_LITTLE_TEXT = 200


def parse(html: str) -> LexborHTMLParser:
    if html.count("<") > MAX_TAGS:
        raise TooComplex(f"has more than {MAX_TAGS:,} tags")
    if html.lstrip().startswith("<?xml"):  # XHTML may close any tag with a slash, which HTML ignores.
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    document = parse_html(html)
    if document is None:
        raise TooComplex(TOO_DEEP)
    return document


def decode_text(body: bytes, charset: str | None) -> str | None:
    """As a browser would: by its BOM, its header, then its own declaration. None if it is not text."""
    encoding = webencodings.lookup(charset or "")
    head = re.sub(rb"<!--.*?(?:-->|\Z)", b"", body[:8192], flags=re.S)
    if encoding is None and (declared := _DECLARED.search(head)):
        # A declaration that could be read as ASCII cannot be in UTF-16.
        encoding = webencodings.lookup(re.sub(r"(?i)utf-16.*", "utf-8", declared[1].decode()))
    text: str = webencodings.decode(body, encoding or "utf-8")[0]
    if encoding is None and "\ufffd" in text and "\ufffd".encode() not in body:
        text = webencodings.decode(body, "windows-1252")[0]
    return None if _BINARY.match(body) or "\0" in text[:2048] else text


def text_as_html(text: str) -> str:
    """Plain text or Markdown: paragraphs are rejoined, while headings, items and fields keep their lines."""
    blocks = re.split(r"\n\s*\n|\n(?= *(?:[-*•#|\"]|\d+[.)] |[\w ]{1,30}: ))", text.replace("\r\n", "\n"))
    return "".join(map(_block_as_html, blocks))


def _block_as_html(block: str) -> str:
    if heading := re.match(r"\s*(#{1,6}) (.*)", block):
        level = len(heading[1])
        return f"<h{level}>{escape(heading[2])}</h{level}><p>{escape(block[heading.end() :])}</p>"
    return f"<p>{escape(block)}</p>"


def sheet_urls(html: str, url: str) -> list[str]:
    if not re.search("stylesheet|@import", html, re.I):
        return []
    head = parse_html("".join(re.findall(r"<(?:link|base)\b[^<>]*>", html, re.I)[:200]))
    if head is None:
        return []
    inline = re.findall(r"<style\b[^<>]*>([^<{]*)", html, re.I) if "@import" in html else []
    hrefs = [*linked_sheets(head), *(href for sheet in inline[:200] for href in imported_sheets(sheet))]
    return _resolved_all(base_of(head, url), hrefs)


def import_urls(sheet: str, url: str) -> list[str]:
    return _resolved_all(url, imported_sheets(sheet))


def _resolved_all(base: str, hrefs: list[str]) -> list[str]:
    return [found for href in hrefs[:200] if (found := resolved(base, href))]


def need_for_script(document: LexborHTMLParser, lines: Sequence[TextRun]) -> ScriptNeed:
    scripts = [each for each in document.css("script") if "json" not in (each.attributes.get("type") or "")]
    if not scripts:
        return ScriptNeed.NOT_AT_ALL
    texts = [line.text for line in lines if not line.chrome]
    if any(len(text) < 100 and _WAITING.match(text) for text in texts[:50]):
        return ScriptNeed.NEEDED
    inline = " ".join(each.text() for each in scripts)
    writes = bool(_WRITES_TEXT.search(inline)) or "document.write" in inline
    external = any("src" in each.attributes for each in scripts)
    if sum(map(len, texts)) < _LITTLE_TEXT and (writes or external or "location" in inline):
        return ScriptNeed.NEEDED
    # An inline script that rewrites a named element may be replacing what the markup says.
    named = set(re.findall(r"""(?:getElementById\(["'`]|\(["'`]#)([\w-]+)""", inline))
    if writes and any(node.id in named for node in document.css("body [id]")):
        return ScriptNeed.NEEDED
    empty = document.css_first(":is(div, main, section, p, ul, tbody)[id]:empty") is not None
    return ScriptNeed.MAY_ADD if writes or (external and empty) else ScriptNeed.NOT_AT_ALL


def visible_html(html: str, url: str, sheets: Sequence[str]) -> str:
    """Without hidden text, scripts, comments or secret values. Raises TooComplex."""
    document = parse(html)
    for node in reversed(Layout(document, cascade(document, html, sheets), url).unseen):
        if node.tag in ("td", "th", "body", "html"):
            for child in list(node.iter(include_text=True)):
                child.decompose()
        else:
            node.decompose()
    for node in document.css("input[type=password i], input[autocomplete^=cc-], input[type=hidden i]"):
        node.attrs["value"] = ""
    document.strip_tags(["script", "meta", "link"])
    return re.sub(r"<!--.*?(?:-->|\Z)", "", document.html or "", flags=re.S)
