"""A write's record as a span, by OpenTelemetry's conventions for an HTTP client."""

from contextlib import suppress
from datetime import datetime
from urllib.parse import urlsplit

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from truefact.base.printable import printable
from truefact.log.records import JudgedRecord, NetworkEvidence, RunRecord, WriteRecord
from truefact_rules.base.ids import fold_ids
from truefact_rules.base.urls import path_of
from truefact_rules.base.verdict import Verdict

Attributes = dict[str, str | int | bool | list[str] | None]

_KNOWN_METHODS = ("CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE")
_NOT_HTTP = ("WS", "SUBMIT")
_DEFAULT_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}


def write_span(
    tracer: trace.Tracer, record: JudgedRecord, header: RunRecord | None, *, revises: trace.SpanContext | None
) -> trace.Span:
    """It has ended. One that `revises` another tells only of the verdict, so that no request counts twice."""
    network, attributes = record.evidence.network, _of_verdict(record, header)
    began = round(datetime.fromisoformat(record.timestamp).timestamp() * 1000) * 10**6
    ended = began + round(((network and network.duration_ms) or 0) * 10**6)
    name, kind, parent = printable(record.action, 200), trace.SpanKind.INTERNAL, Context()
    if revises:
        name, began = "verdict revised", ended
        parent = trace.set_span_in_context(trace.NonRecordingSpan(revises), parent)
    elif network:
        name, kind = _name(network), kind if network.method == "SUBMIT" else trace.SpanKind.CLIENT
        parent = TraceContextTextMapPropagator().extract(network.request_ids or {}, parent)
        attributes |= _of_request(network)
    failed = isinstance(record, WriteRecord) and record.verdict is Verdict.DID_NOT_LAND
    if failed:
        status = network and network.http_status
        attributes["error.type"] = str(status) if status and status >= 400 else record.reason
    given = {key: value for key, value in attributes.items() if value is not None}
    span = tracer.start_span(name, parent, kind, given, start_time=began)
    if failed:
        span.set_status(trace.StatusCode.ERROR, printable(record.why, 400))
    span.end(ended)
    return span


def _name(network: NetworkEvidence) -> str:
    is_known = network.method in _KNOWN_METHODS + _NOT_HTTP
    return printable(f"{network.method if is_known else 'HTTP'} {_template(network)}", 200)


def _template(network: NetworkEvidence) -> str:
    return fold_ids(path_of(network.url), "{id}")


def _of_verdict(record: JudgedRecord, header: RunRecord | None) -> Attributes:
    network = record.evidence.network
    return {
        "truefact.verdict": record.verdict.value if isinstance(record, WriteRecord) else record.kind,
        "truefact.reason": record.reason,
        "truefact.why": printable(record.why),
        "truefact.message": printable(network.message) if network and network.message else None,
        "truefact.retryable": record.retryable,
        "truefact.may_have_applied": record.may_have_applied,
        "truefact.possible_duplicate": record.possible_duplicate,
        "truefact.run": header.run if header else None,
        "truefact.seq": record.seq,
        **{f"truefact.actor.{name}": str(text) for name, text in (header.actor if header else {}).items()},
    }


def _of_request(network: NetworkEvidence) -> Attributes:
    attributes: Attributes = {
        "url.full": network.url,
        "url.template": _template(network),
        "truefact.page": network.page,
        "truefact.operation": network.operation and printable(network.operation),
        **{
            f"truefact.request_id.{name}": printable(text)
            for name, text in (network.request_ids or {}).items()
        },
    }
    with suppress(ValueError):  # Redaction may have left a blank in the host.
        parts = urlsplit(network.url)
        attributes |= {
            "server.address": parts.hostname,
            "server.port": parts.port or _DEFAULT_PORTS.get(parts.scheme),
        }
    if network.method in _NOT_HTTP:
        return attributes
    is_known = network.method in _KNOWN_METHODS
    return attributes | {
        "http.request.method": network.method if is_known else "_OTHER",
        "http.request.method_original": None if is_known else network.method,
        "http.response.status_code": network.http_status,
        "http.request.resend_count": (network.attempt_count or len(network.attempts or ()) or 1) - 1 or None,
    }
