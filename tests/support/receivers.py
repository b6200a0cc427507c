"""What a trap site got as a webhook, at /api/hook, and as an OTLP collector, at /api/spans."""

import json

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def _bodies(site, path):
    return [each.body for each in site.received if each.path.startswith(path)]


def alerts(site):
    return [json.loads(body) for body in _bodies(site, "/api/hook")]


def collecting_at(site):
    return {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{site.url}/api/spans?body="}


def spans(site):
    exports = map(ExportTraceServiceRequest.FromString, _bodies(site, "/api/spans"))
    scopes = (scope for export in exports for each in export.resource_spans for scope in each.scope_spans)
    return [span for scope in scopes for span in scope.spans]


def attributes(span):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in span.attributes}
