"""htmx's redirect headers. Its HTML fragments are judged as any others are."""

from truefact_rules.network.dialects.interface import Call, Dialect, Reading
from truefact_rules.network.dialects.outcomes import one
from truefact_rules.network.dialects.redirects import judge_redirect
from truefact_rules.network.payload import parse_json, text_at


def _read(call: Call) -> Reading | None:
    target = call.reply.headers.get("hx-redirect") or call.reply.headers.get("hx-location")
    if not target:
        return None
    return one(judge_redirect(text_at(parse_json(target), "path") or target, call.request))


DIALECT = Dialect(name="htmx", read=_read)
