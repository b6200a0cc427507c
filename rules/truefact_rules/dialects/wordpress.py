"""WordPress's admin-ajax.php, and WooCommerce's variant of it. The REST API uses honest statuses."""

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.envelope import judge_envelope
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import ACCEPTED, CONFIRMED, failed, one, unclear
from truefact_rules.dialects.xml_body import first_text, parse_xml
from truefact_rules.web.http import Reply, Request
from truefact_rules.web.names import background_by_name, is_named_as_read, operation_name, vocabulary

_CORE_READS = vocabulary(
    "wp-link-ajax sample-permalink dashboard-widgets rest-nonce wp-compression-test oembed-cache parse-embed"
    " parse-media-shortcode date_format time_format menu-get-metabox update_order_review"
    " query-attachments query-themes get-attachment get-comments get-tagcloud ajax-tag-search find_posts"
)


def _action(request: Request) -> str:
    if request.path.endswith("/admin-ajax.php"):
        return request.form.get("action") or request.query.get("action", "")
    return request.query.get("wc-ajax", "")


def _recognise(request: Request) -> Intent | None:
    if not (action := _action(request)):
        return None
    if action == "heartbeat" and any("wp_autosave" in key for key in request.form):
        return Intent(operation="autosave", needs_body=True)
    excluded = Exclusion.READ if action in _CORE_READS else background_by_name(action)
    return Intent(operation=operation_name([action]), excluded=excluded, needs_body=True)


def _judge_text(reply: Reply) -> Evidence | None:
    text = reply.text.strip()
    if text == "-1":
        return Evidence(Seen.STATUS_DENIED, "WordPress answered -1")
    if text == "0":
        return unclear("WordPress answered 0, which a handler that just returns also gives")
    if "<wp_ajax>" in text[:200] and (root := parse_xml(reply.body)) is not None:
        if root.find(".//wp_error") is None:
            return CONFIRMED
        return failed("it holds a WordPress error", first_text(root, "wp_error"))
    if not text or text.isdigit() or text.lower() in ("ok", "success", "true"):
        return ACCEPTED
    if text.startswith("<") or reply.json is not None:
        return None
    return unclear("the handler ended with a bare message, as wp_die does", text)


def _read(call: Call) -> Reading | None:
    reply = call.reply
    if reply.body is None or not reply.ok:
        return None
    if _action(call.request) == "heartbeat":
        return one(judge_envelope(dig(reply.json, "wp_autosave")) or unclear("the autosave got no answer"))
    found = _judge_text(reply)
    if found is None and reply.json is None and is_named_as_read(_action(call.request)):
        return Reading(excluded=Exclusion.READ)  # It answered with markup to show.
    return one(found)


DIALECT = Dialect(name="wordpress", recognise=_recognise, read=_read, has_one_format=False)
