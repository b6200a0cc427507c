"""GraphQL over HTTP: plain, batched, persisted, uploaded, and answered as a stream."""

import re
from itertools import islice

from truefact_rules.base.evidence import Evidence, Side
from truefact_rules.base.payload import dig, fold, list_at, object_at, parse_json, text_at
from truefact_rules.base.verdict import Exclusion
from truefact_rules.dialects.graphql_request import Operation, operation_in
from truefact_rules.dialects.graphql_result import judge_operation
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import doubt, unreadable
from truefact_rules.web.http import Reply, Request
from truefact_rules.web.names import has_writing_verb, operation_name

_MAX_BATCH = 200
_ENDPOINT = re.compile(r"graphql|\bgql\b", re.I)
_PROTOCOL_KEYS = frozenset({"query", "variables", "operationName", "extensions", "id", "documentId"})
_STREAMED_RESULT = re.compile(rb"^(?:data: ?)?(\{.*)", re.MULTILINE)
_NEGOTIATION = ("persistedquerynotfound", "persistedquerynotsupported")


def _payloads(request: Request) -> list[object]:
    if request.media_type == "application/graphql":
        return [{**request.query, "query": request.text}]
    body = parse_json(request.form.get("operations")) or request.form or request.json or request.query
    return body if isinstance(body, list) else [body]


def _operations(request: Request) -> list[Operation]:
    payloads = _payloads(request)
    is_endpoint = bool(_ENDPOINT.search(request.path))
    # Elsewhere, {"name": ..., "query": ...} saves a query and does not run it.
    if len(payloads) > _MAX_BATCH or not (
        is_endpoint or all(object_at(each).keys() <= _PROTOCOL_KEYS for each in payloads)
    ):
        return []
    operations = [
        operation_in(each, is_graphql_endpoint=is_endpoint, batch_size=len(payloads)) for each in payloads
    ]
    return list(filter(None, operations)) if all(operations) else []


def _recognise(request: Request) -> Intent | None:
    if request.resource_type == "Document" or not (operations := _operations(request)):
        return None
    writes = [operation for operation in operations if not operation.is_query]
    return Intent(
        operation=operation_name(operation.name for operation in writes or operations),
        excluded=None if writes else Exclusion.READ,
        is_write=any(operation.is_mutation for operation in operations),
        needs_body=True,
    )


def _results(reply: Reply) -> list[object]:
    if reply.media_type in ("multipart/mixed", "text/event-stream"):
        # What @defer sends later lies under a root field that has already run.
        first = _STREAMED_RESULT.search(reply.body or b"")
        result = parse_json(first[1]) if first else None
        return [dig(result, "payload") or result]
    return reply.json if isinstance(reply.json, list) else [reply.json]


def _asks_for_the_text(result: object) -> bool:
    error = dig(list_at(result, "errors"), 0)
    said = (text_at(error, "message"), text_at(error, "extensions", "code"))
    return any(fold(text) in _NEGOTIATION for text in said)


def _judge(operation: Operation, result: object) -> list[Evidence]:
    items = judge_operation(operation, result)
    names = (operation.name, text_at(result, "errors", 0, "path", 0), *islice(object_at(result, "data"), 5))
    if not operation.may_be_query or any(map(has_writing_verb, names)):
        return items
    why = "a persisted operation failed, and it may be only a query"
    return [doubt(why, each.message) if each.side is Side.FAILURE else each for each in items]


def _read(call: Call) -> Reading | None:
    operations, results = _operations(call.request), _results(call.reply)
    if len(results) == 1 and not dig(results[0], "data"):
        results *= len(operations)  # One error for the whole batch.
    if len(results) != len(operations):
        return None
    items: list[Evidence] = []
    excluded = None
    understood = False
    for operation, result in zip(operations, results, strict=True):
        if operation.is_query:
            continue
        if _asks_for_the_text(result):
            excluded = Exclusion.NEGOTIATION
        elif operation.may_be_query and "Query" in text_at(result, "data", "__typename"):
            excluded = Exclusion.READ
        else:
            found = _judge(operation, result)
            understood = understood or bool(found)
            items += found or [unreadable("it is no GraphQL result")]
    if understood:
        return Reading(items=items)
    return Reading(excluded=excluded) if excluded and not items else None


DIALECT = Dialect("graphql", "graphql gql query operationName extensions operations", _recognise, _read)
