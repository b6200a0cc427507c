"""Stripe's payment and setup intents, from Stripe itself or passed on by a shop's server."""

import re

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, text_at
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import CONFIRMED, failed, one
from truefact_rules.web.http import Request

_ROUTE = re.compile(r"/v1/((?:payment|setup)_intents)(?:/[^/]+(?:/(\w{1,40}))?)?$")


def _recognise(request: Request) -> Intent | None:
    if not (route := _ROUTE.search(request.path)):
        return None
    step = "confirm" if request.form.get("confirm") == "true" else route[2]
    return Intent(operation=f"{route[1]}.{step}" if step else route[1], needs_body=step == "confirm")


def _read(call: Call) -> Reading | None:
    intent = call.reply.json
    if text_at(intent, "object") not in ("payment_intent", "setup_intent"):
        return None
    request = call.request
    confirms = request.path.endswith("/confirm") or request.form.get("confirm") == "true"
    error = dig(intent, "last_payment_error") or dig(intent, "last_setup_error")
    match text_at(intent, "status"):
        case "requires_capture":
            return one(Evidence(Seen.PROTOCOL_SUCCESS, "the payment is authorised, and not yet captured"))
        case "requires_action" | "requires_source_action":
            return one(Evidence(Seen.PENDING, "the customer must still authenticate"))
        case "processing":
            return one(Evidence(Seen.PENDING, "the payment is still processing"))
        case "requires_payment_method" | "requires_source" | "canceled" if confirms:
            return one(failed("the intent was not confirmed", error))
        case "requires_payment_method" if error:
            return one(Evidence(Seen.REPLY_HINTS_FAILURE, "the intent's last attempt failed"))
    return one(CONFIRMED)


DIALECT = Dialect(name="stripe", recognise=_recognise, read=_read)
PASSED_ON = Dialect(name="stripe", read=_read)
