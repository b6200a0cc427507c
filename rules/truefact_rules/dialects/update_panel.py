"""ASP.NET's UpdatePanel, whose reply is a run of length|type|id|content| entries."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from truefact_rules.base.payload import whole_number
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import by_inner_status, one
from truefact_rules.dialects.redirects import judge_redirect
from truefact_rules.dialects.redrawn import judge_redrawn
from truefact_rules.web.http import Request

# Lengths count UTF-16 units, so the reply is walked in that encoding.
_UNITS = "utf-16-le"
_HEAD = re.compile(r"([0-9]{1,9})\|([^|]*)\|([^|]*)\|")
_MAX_HEAD_BYTES = 2000
_MAX_ENTRIES = 2000
_GRID_LOOK_UPS = ("Page$", "Sort$")


def _recognise(request: Request) -> Intent | None:
    if "delta=true" not in request.headers.get("x-microsoftajax", "").lower():
        return None
    looks_up = request.form.get("__EVENTARGUMENT", "").startswith(_GRID_LOOK_UPS)
    return Intent(excluded=Exclusion.READ if looks_up else None, needs_body=True)


def _entries(text: str) -> Iterator[tuple[str, str, str]]:
    """Each entry's type, id and content."""
    units, start = text.encode(_UNITS), 0
    for _ in range(_MAX_ENTRIES):
        if not (head := _HEAD.match(units[start : start + _MAX_HEAD_BYTES].decode(_UNITS, "replace"))):
            return
        start += len(head[0].encode(_UNITS))
        end = start + 2 * int(head[1])
        yield head[2], head[3], units[start:end].decode(_UNITS, "replace")
        start = end + 2


def _read(call: Call) -> Reading | None:
    if not (entries := list(_entries(call.reply.text))):
        return None
    for kind, name, content in entries:
        if kind == "error":
            return one(by_inner_status(max(whole_number(name) or 500, 400), content))
        if kind == "pageRedirect":
            return one(judge_redirect(unquote(content), call.request))
    markup = "".join(content for kind, _, content in entries if kind == "updatePanel")
    return one(judge_redrawn(call.reply.url, markup))


DIALECT = Dialect(name="update-panel", recognise=_recognise, read=_read)
