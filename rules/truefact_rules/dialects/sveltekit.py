"""SvelteKit's enhanced form actions, which answer 200 and put the real status in the body."""

from truefact_rules.base.payload import dig, parse_json, text_at, whole_number
from truefact_rules.dialects.envelope import judge_envelope
from truefact_rules.dialects.flattened import unflatten
from truefact_rules.dialects.form_results import read_form_result
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import CONFIRMED, failed, one
from truefact_rules.dialects.redirects import judge_redirect
from truefact_rules.web.http import Request
from truefact_rules.web.names import background_by_name, operation_name


def _action(request: Request) -> str:
    if remote := request.query.get("/remote"):  # A remote form, submitted without JavaScript.
        return text_at(remote.split("/"), 1)
    return next((key[1:] for key in request.query if key.startswith("/")), "")


def _recognise(request: Request) -> Intent | None:
    enhanced, name = "x-sveltekit-action" in request.headers, _action(request)
    if not (enhanced or name.isidentifier()):
        return None
    return Intent(operation=operation_name([name]), excluded=background_by_name(name), needs_body=enhanced)


def _read(call: Call) -> Reading | None:
    result = call.reply.json
    data = unflatten(parse_json(text_at(result, "data")), keys_are_indexes=False)
    match text_at(result, "type"):
        case "success":
            return read_form_result(data) or one(judge_envelope(data, call.request.form) or CONFIRMED)
        case "failure":
            status = whole_number(dig(result, "status"))
            return one(failed(f"the action failed with {status}" if status else "the action failed", data))
        case "error":
            return one(failed("the action threw", result))
        case "redirect":
            return one(judge_redirect(text_at(result, "location"), call.request, _action(call.request)))
    return None


DIALECT = Dialect(name="sveltekit", recognise=_recognise, read=_read)
