"""htmx's redirect headers. Its HTML fragments are judged as any others are."""

from truefact_rules.base.payload import parse_json, text_at
from truefact_rules.dialects.interface import Call, Dialect, Reading
from truefact_rules.dialects.outcomes import one
from truefact_rules.dialects.redirects import judge_redirect


def _read(call: Call) -> Reading | None:
    target = call.reply.headers.get("hx-redirect") or call.reply.headers.get("hx-location")
    if not target:
        return None
    return one(judge_redirect(text_at(parse_json(target), "path") or target, call.request))


DIALECT = Dialect(name="htmx", read=_read)
