"""Putting the page together. The log goes in as inert JSON, and only our own script and style may run."""

import base64
import gzip
import hashlib
import html
from importlib.resources import files
from string import Template

from truefact.base.printable import printable
from truefact.reports.view.content import ViewContent

# A long log shrinks many times over, which keeps the page fit to attach. A short one stays greppable.
_COMPRESS_FROM = 1 << 20
_SCRIPTS = ("dom", "steps", "summary", "timeline", "list", "evidence", "detail", "main")


def page_html(content: ViewContent) -> bytes:
    style = _asset("page.css")
    script = '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    packed, is_short = content.gzipped_json, content.json_size < _COMPRESS_FROM
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hashed(style)}; script-src {_hashed(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    state = "chain broken" if content.chain["problem"] else content.verdict
    title = html.escape(printable(f"{content.name}: {state}"))
    parts = {"policy": policy, "title": title, "style": style, "script": script}
    parts["data_type"] = "application/json" if is_short else "application/gzip"
    data = gzip.decompress(packed).replace(b"<", b"\\u003c") if is_short else base64.b64encode(packed)
    return Template(_asset("page.html")).substitute(parts, data=data.decode()).encode()


def _asset(name: str) -> str:
    return (files("truefact.reports.view") / "assets" / name).read_text(encoding="utf-8")


def _hashed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
