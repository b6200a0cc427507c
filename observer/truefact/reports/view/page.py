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
    if len(content.json) < _COMPRESS_FROM:
        data_type, data = "application/json", content.json.replace("<", "\\u003c")
    else:
        packed = gzip.compress(content.json.encode(), compresslevel=5, mtime=0)
        data_type, data = "application/gzip", base64.b64encode(packed).decode()
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hashed(style)}; script-src {_hashed(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    state = "chain broken" if content.integrity.flaw else content.verdict.value
    title = html.escape(printable(f"{content.name}: {state}"))
    parts = {"policy": policy, "title": title, "style": style, "script": script}
    return Template(_asset("page.html")).substitute(parts, data_type=data_type, data=data).encode()


def _asset(name: str) -> str:
    return (files("truefact.reports.view") / "assets" / name).read_text(encoding="utf-8")


def _hashed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
