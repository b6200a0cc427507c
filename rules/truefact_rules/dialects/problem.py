"""RFC 9457 problem details, which are an error under any status."""

from truefact_rules.dialects.interface import Call, Dialect, Reading
from truefact_rules.dialects.outcomes import failed, one


def _read(call: Call) -> Reading | None:
    if call.reply.media_type in ("application/problem+json", "application/problem+xml"):
        return one(failed("it is a problem report", call.reply.json))
    return None


DIALECT = Dialect(name="problem", read=_read)
