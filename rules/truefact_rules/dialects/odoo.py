"""Odoo: JSON-RPC whose method is always "call". The real one is in the parameters or the route."""

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, list_at, object_at, text_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.jsonrpc import judge_response
from truefact_rules.dialects.outcomes import CONFIRMED, failed, one, unclear
from truefact_rules.web.http import Request
from truefact_rules.web.messages import message_in
from truefact_rules.web.names import background_by_name, operation_name, vocabulary

_READS = vocabulary(
    "web_read web_search_read web_read_group formatted_read_group onchange check_access_rights systray_get"
    " read search search_read search_count read_group name_search name_get fields_get default_get get_views"
    " load_views fields_view_get has_group has_access read_progress_bar search_panel_select_range"
    " search_panel_select_multi_range web_name_search export_data /web/action/load /web/dataset/search_read"
    " parse_preview /web/session/get_session_info /web/webclient/translations"
    " /mail/data /mail/init_messaging /mail/thread/data /mail/thread/messages /mail/inbox/messages"
    " /longpolling/poll /web/webclient/version_info /web/session/check /web/session/modules"
)
_IMPORTS = vocabulary("load execute_import do")


def _method(request: Request) -> str:
    return text_at(request.json, "params", "method") or request.path


def _is_dry_run(method: str, params: object) -> bool:
    """The import screen's Test button."""
    return method in _IMPORTS and True in (dig(params, "kwargs", "dryrun"), dig(params, "args", 4))


def _recognise(request: Request) -> Intent | None:
    if text_at(request.json, "method") != "call" or not dig(request.json, "jsonrpc"):
        return None
    if not isinstance(params := dig(request.json, "params"), dict):
        return None
    method, model = _method(request), text_at(params, "model")
    return Intent(
        operation=operation_name([f"{model}.{method}" if model and method != request.path else method]),
        excluded=Exclusion.READ
        if method in _READS or _is_dry_run(method, params)
        else background_by_name(method),
        is_write=method in _IMPORTS,
        identity=params,
        needs_body=True,
    )


def _judge_import(result: object) -> Evidence:
    """One error rolls back the whole import."""
    errors = [said for said in list_at(result, "messages") if text_at(said, "type") == "error"]
    if list_at(result, "ids"):
        return (
            Evidence(Seen.PARTLY_FAILED, "some rows have errors", message_in(errors)) if errors else CONFIRMED
        )
    return (
        failed("the import has errors", errors)
        if errors
        else Evidence(Seen.NOTHING_MATCHED, "no row was imported")
    )


def _judge_action(action: object) -> Evidence | None:
    """A button may answer with something for the client to do."""
    if text_at(action, "type") == "ir.actions.act_window" and text_at(action, "target") == "new":
        return Evidence(Seen.FURTHER_STEP, "it opens a dialog")
    if text_at(action, "tag") == "display_notification" and text_at(action, "params", "type") in (
        "danger",
        "warning",
    ):
        return unclear("it shows a warning", dig(action, "params"))
    return None


def _read(call: Call) -> Reading | None:
    response = call.reply.json
    if dig(response, "jsonrpc") and not dig(response, "error") and not dig(response, "result"):
        return one(CONFIRMED)  # A button that opens nothing returns false, and None leaves `result` out.
    result = dig(response, "result")
    if _method(call.request) in _IMPORTS and "messages" in object_at(result):
        return one(_judge_import(result))
    return one(
        _judge_action(result)
        or judge_response(response, dig(call.request.json, "params"), _method(call.request))
    )


DIALECT = Dialect(name="odoo", recognise=_recognise, read=_read)
