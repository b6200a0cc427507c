"""Inertia. Success and failure both redirect; the errors are props of the page that follows."""

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, object_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.fields import holds_error
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import ACCEPTED, doubt, one, unreadable
from truefact_rules.dialects.redirects import judge_redirect
from truefact_rules.web.http import Request
from truefact_rules.web.messages import message_in


def _recognise(request: Request) -> Intent | None:
    if request.headers.get("precognition") == "true":  # Laravel validates and runs nothing.
        return Intent(excluded=Exclusion.READ)
    return Intent(is_write=True, needs_body=True) if "x-inertia" in request.headers else None


def _read(call: Call) -> Reading | None:
    request, reply, landing = call.request, call.reply, call.landing
    target = landing.headers.get("x-inertia-location") or landing.headers.get("x-inertia-redirect")
    if landing.status == 409 and target:  # Inertia's way to ask for a full page load.
        found = judge_redirect(target, request)
        if reply.status != 409 and found.seen is Seen.STATUS_REDIRECT:
            found = unreadable("the page after it must be reloaded, so its errors do not show")
        return Reading(items=[found], overrides_status=True)
    page = landing.json
    if not isinstance(props := dig(page, "props"), dict) or not landing.ok:
        return None
    if holds_error(errors := object_at(props, "errors")):
        return one(Evidence(Seen.PROTOCOL_FORM_ERROR, "the page has errors", message_in([*errors.values()])))
    flash = object_at(page, "flash") or object_at(props, "flash")
    if holds_error(flash.get("error")):
        return one(Evidence(Seen.PROTOCOL_FORM_ERROR, "it has an error flash", message_in(flash["error"])))
    found = ACCEPTED if reply.ok else judge_redirect(landing.url, request)
    doubts = [flash.get("alert"), flash.get("warning"), flash.get("danger"), props.get("error")]
    if found.seen in (Seen.STATUS_OK, Seen.STATUS_REDIRECT) and holds_error(doubts):
        return one(doubt("the page has a message that may mean failure", doubts))
    return one(found)


DIALECT = Dialect("inertia", "x-inertia precognition", _recognise, _read)
