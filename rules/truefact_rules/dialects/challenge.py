"""Bot challenges: the edge answered, and the origin never saw the request."""

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.dialects.interface import Call, Dialect, Reading
from truefact_rules.dialects.outcomes import one

_HEADERS = {"cf-mitigated": "Cloudflare", "x-amzn-waf-action": "AWS WAF", "x-vercel-mitigated": "Vercel"}


def _read(call: Call) -> Reading | None:
    # Not the landing page: a challenge there comes after the origin has answered the write.
    for header, vendor in _HEADERS.items():
        if call.reply.headers.get(header, "").strip().lower() in ("challenge", "captcha"):
            return one(Evidence(Seen.BOT_CHALLENGE, vendor))
    return None


DIALECT = Dialect(name="challenge", read=_read)
