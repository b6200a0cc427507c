"""Jakarta Faces' partial requests, with what PrimeFaces adds to them."""

import re

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, parse_json
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import one, unclear
from truefact_rules.dialects.redirects import judge_redirect
from truefact_rules.dialects.redrawn import judge_redrawn
from truefact_rules.dialects.xml_body import descendants, first_text, local_name, parse_xml
from truefact_rules.web.http import Request
from truefact_rules.web.messages import message_in
from truefact_rules.web.wording import Wording, wording_of

# What a table or an autocomplete adds to its own id when it asks for rows.
_LOOK_UPS = ("_pagination", "_sorting", "_filtering", "_scrolling", "_query", "_contentLoad")
_GROWL = re.compile(r"""summary:"((?:[^"\\]|\\.){0,300})"[^{}]{0,600}?severity:['"](\w+)""")


def _parameter(request: Request, name: str) -> str:
    return request.form.get(f"jakarta.faces.{name}") or request.form.get(f"javax.faces.{name}", "")


def _recognise(request: Request) -> Intent | None:
    if request.headers.get("faces-request") != "partial/ajax":
        return None
    source = _parameter(request, "source")
    looks_up = any(source + suffix in request.form for suffix in _LOOK_UPS)
    return Intent(excluded=Exclusion.READ if looks_up else None, needs_body=True)


def _refusal(request: Request, message: str | None) -> Evidence:
    if _parameter(request, "behavior.event") in ("", "action", "click", "rowEdit", "cellEdit"):
        return Evidence(Seen.PROTOCOL_FORM_ERROR, "Faces reports an error", message_in(message))
    return unclear("a field was refused, and it may only have been checked", message)


def _judge_updates(call: Call, markup: str, is_invalid: bool) -> Evidence:
    growls = {severity: text for text, severity in _GROWL.findall(markup)}
    redrawn = judge_redrawn(call.reply.url, markup)
    if is_invalid or growls.keys() & {"error", "fatal"}:
        return _refusal(call.request, growls.get("error") or growls.get("fatal") or redrawn.message)
    is_confirmed = growls.keys() == {"info"} and wording_of(growls["info"]) is Wording.SUCCESS
    if is_confirmed and redrawn.seen is not Seen.REPLY_HINTS_FAILURE:
        return Evidence(Seen.PROTOCOL_SUCCESS, "it shows a success message")
    return redrawn


def _read(call: Call) -> Reading | None:
    root = parse_xml(call.reply.body)
    if root is None or local_name(root) != "partial-response":
        return None
    if descendants(root, "error"):
        has_expired = "ViewExpired" in first_text(root, "error-name")
        reason = Seen.STATUS_REJECTED if has_expired else Seen.STATUS_SERVER_ERROR
        detail = "its view had expired" if has_expired else "Faces reports an exception"
        return one(Evidence(reason, detail, message_in(first_text(root, "error-message"))))
    if redirects := descendants(root, "redirect"):
        return one(judge_redirect(redirects[0].get("url", ""), call.request))
    is_invalid = any(
        dig(parse_json(each.text), "validationFailed") for each in descendants(root, "extension")
    )
    markup = "".join(each.text or "" for each in descendants(root, "update", "eval"))
    return one(_judge_updates(call, markup, is_invalid))


DIALECT = Dialect(name="faces", recognise=_recognise, read=_read)
