"""Salesforce's Aura: a batch of actions in the form field `message`."""

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, list_at, object_at, parse_json, text_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.envelope import judge_result
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import batch_name, doubt, failed, one, without_reads
from truefact_rules.web.http import Request
from truefact_rules.web.resources import Asked


def _actions(request: Request) -> list[object]:
    message = request.form.get("message", "")
    return list_at(parse_json(message), "actions") if "ACTION$" in message else []


def _name(action: object) -> str:
    verb = text_at(action, "descriptor").rpartition("ACTION$")[2]
    return (text_at(action, "params", "method") or verb) if verb == "execute" else verb


def _exclusion(action: object) -> Exclusion | None:
    if "InstrumentationBeacon" in text_at(action, "descriptor"):
        return Exclusion.TELEMETRY
    return Exclusion.READ if True in (dig(action, "storable"), dig(action, "params", "cacheable")) else None


def _recognise(request: Request) -> Intent | None:
    if not (actions := _actions(request)):
        return None
    writes = [action for action in actions if not _exclusion(action)]
    return Intent(
        operation=batch_name([_name(action) for action in writes or actions]),
        excluded=None if writes else _exclusion(actions[0]),
        identity=[[dig(action, "descriptor"), dig(action, "params")] for action in writes],
        needs_body=True,
    )


def _judge(action: object, answer: object) -> Evidence:
    match text_at(answer, "state"):
        case "SUCCESS":
            value = dig(answer, "returnValue")
            value = object_at(value).get("returnValue", value)  # Apex wraps it once more.
            return judge_result(value, Asked(dig(action, "params"), _name(action)))
        case "ERROR":
            return failed("the action's state is ERROR", dig(answer, "error"))
    return doubt("the action did not complete")


def _read(call: Call) -> Reading | None:
    # An exception replaces the reply, wrapped as */{...}/*ERROR*/.
    wrapped = call.reply.text.rpartition("/*ERROR*/")[0].partition("*/")[2]
    body = call.reply.json or parse_json(wrapped)
    if text_at(body, "event", "descriptor") == "markup://aura:invalidSession":
        return one(Evidence(Seen.TO_SIGN_IN, "the Aura session has ended"))
    if dig(body, "exceptionEvent") is True:
        return one(doubt("Aura raised an exception event", dig(body, "exceptionMessage")))
    answers = {text_at(answer, "id"): answer for answer in list_at(body, "actions")}
    writes = [action for action in _actions(call.request) if not _exclusion(action)]
    items = without_reads(
        [(_name(action), _judge(action, answers.pop(text_at(action, "id"), None))) for action in writes]
    )
    return Reading(items=items) if list_at(body, "actions") and items else None


DIALECT = Dialect("aura", "aura aura.context", _recognise, _read)
