"""Whether a page's markup says all that it shows, or leaves some of it to script."""

import re
from collections.abc import Sequence

from selectolax.lexbor import LexborHTMLParser

from truefact_rules.claims.page import ScriptNeed, TextRun

_WRITES_TEXT = re.compile(
    r"\.(?:textContent|innerText|innerHTML|outerHTML|hidden|style\.display) ?\+?=(?!=)"
    r"|\.(?:append|appendChild|prepend|insertAdjacent\w+|replaceChildren|attachShadow|text|html|remove)\("
)
_WAITING = re.compile(
    r"loading\b[\w ]{0,20}(?:\.\.\.|…)|loading$|.{0,40}\b(?:enable|requires) javascript|.*\{\{.*\}\}", re.I
)
_LITTLE_TEXT = 200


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
