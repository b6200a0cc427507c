"""What a GraphQL result says of each root field of a mutation."""

import re
from typing import Any

from msgspec.structs import replace

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.payload import dig, folded, list_at, object_at, text_at
from truefact_rules.dialects.envelope import judge_result
from truefact_rules.dialects.fields import says_success, spelled_out
from truefact_rules.dialects.graphql_request import Operation, RootField
from truefact_rules.dialects.outcomes import ACCEPTED, CONFIRMED, doubt, failed
from truefact_rules.web.names import words_of
from truefact_rules.web.resources import Asked, has_identity
from truefact_rules.web.wording import Wording, wording_of

_MAX_ERRORS = 100
_SUCCESS_TYPE = re.compile(r"Success|Payload|Ok$|Created|Updated|Deleted")
# The wording of graphql-js and its ports, graphql-java, gqlgen, Hot Chocolate and GraphQL.NET.
_NULL_RESULT = re.compile(
    r"^Cannot return null for (?:a )?non-null|was declared as a non null type|^the requested element is null"
)
_UNFIT_RESULT = re.compile(
    r"""(?:Enum |Scalar )?["']?\w+["']? cannot (?:represent|serialize)"""
    r"""|Expected (?:Iterable|(?:a )?value of type|`)"""
    r"|Abstract type |Runtime Object type |Can't (?:serialize value|resolve )|must not be null$"
    r"|Unable to serialize |Could not resolve the actual object type"
)
_RESULT_CODES = frozenset({"NullValueInNonNullableField", "HC0018"})
_BOOKKEEPING = ("__typename", "clientMutationId")


def judge_operation(operation: Operation, result: object) -> list[Evidence]:
    """One piece of evidence for each root field. Empty if this is no GraphQL result."""
    data, errors = object_at(result, "data"), list_at(result, "errors")[:_MAX_ERRORS]
    if not data:
        return _judge_without_data(operation, errors) if errors else []
    parsed = {field.key: field for field in operation.fields}
    fields = [parsed.get(key) or RootField(key, key) for key in data if key != "__typename"]
    literals = [dict(field.literals) for field in fields]
    asked = Asked([operation.variables, literals], " ".join(field.name for field in fields))
    return [_judge_field(field, data[field.key], errors, asked) for field in fields]


def _judge_without_data(operation: Operation, errors: list[Any]) -> list[Evidence]:
    """Root fields run in order, so those before the one that broke have run."""
    keys = [field.key for field in operation.fields]
    broke = dig(errors[-1], "path", 0)
    if broke in keys[1:]:
        return [doubt("a later field failed, and took the earlier results with it", errors)]
    return [_judge_null(errors)]


def _judge_null(errors: list[Any]) -> Evidence:
    if all(len(list_at(error, "path")) > 1 or _is_about_the_result(error) for error in errors):
        return doubt("the mutation ran, but its result could not be built", errors)
    return failed("GraphQL error", errors)


def _is_about_the_result(error: object) -> bool:
    """Raised after the resolver returned. Without a path, the same words are about the request."""
    said = (text_at(error, "message"), text_at(error, "extensions", "debugMessage"))
    if any(_NULL_RESULT.search(text[:500]) for text in said):
        return True
    kinds = (text_at(error, "extensions", "classification"), text_at(error, "extensions", "code"))
    is_unfit = not _RESULT_CODES.isdisjoint(kinds) or any(_UNFIT_RESULT.match(text[:500]) for text in said)
    return is_unfit and bool(list_at(error, "path"))


def _judge_field(field: RootField, value: object, errors: list[Any], asked: Asked) -> Evidence:
    own = [error for error in errors if dig(error, "path", 0) in (field.key, None)]
    if value is None:
        if own:
            return _judge_null(own)
        return ACCEPTED if field.is_scalar else doubt("the mutation returned null")
    if isinstance(value, dict) and (found := _judge_object(field, value, own)):
        return found
    found = judge_result(value, replace(asked, name=field.name) if field.is_scalar else asked)
    if found is not CONFIRMED and {"status", "state"} >= object_at(value).keys() - {"__typename"} > set():
        return doubt("the status may be the mutation's or the resource's")  # Its id was not asked for.
    if found is CONFIRMED and any(len(list_at(error, "path")) < 2 for error in own):
        return doubt("it has both a result and an error", own)
    return found


def _judge_object(field: RootField, value: dict[str, Any], errors: list[Any]) -> Evidence | None:
    if has_identity(folded(value)):
        return None
    typename = text_at(value, "__typename")
    members = [typename] if typename else [name for name, keys in field.branches if keys == value.keys()]
    if members and all(_is_error_type(name, field) for name in members):
        return failed("the result is an error type", value)
    content = {key: item for key, item in value.items() if key not in _BOOKKEEPING}
    if 0 in (content.get("affected_rows", 1), content.get("affectedCount", 1)):  # Hasura's and pg_graphql's.
        return Evidence(Seen.NOTHING_MATCHED, "no row was affected")
    if nested := _judge_items(field, content):
        return nested
    if field.branches and not (members and all(_is_success_type(name, field) for name in members)):
        asked_for = typename in dict(field.branches)
        if not (content or asked_for) or (len(field.branches) > 1 and content.keys() & {"message", "reason"}):
            return doubt("the result is a union member that may be an error", value)
    results = [item for key, item in content.items() if "error" not in key.lower()]
    reports_errors = len(results) < len(content)
    if results and all(item is None for item in results) and (errors or not reports_errors):
        return doubt("the mutation's result is empty", errors)
    return None


def _judge_items(field: RootField, content: dict[str, Any]) -> Evidence | None:
    """A result may wrap a union, or a list of them with one for each item of a batch."""
    held = [item for value in content.values() for item in (value if isinstance(value, list) else [value])]
    items = [item for item in held if text_at(item, "__typename")]
    errors = [
        item for item in items if _is_error_type(item["__typename"], field) and not has_identity(folded(item))
    ]
    if not errors or any("error" in key or says_success(key, item) for key, item in folded(content).items()):
        return None
    if len(errors) < len(held):
        return doubt("some of its results are error types", errors)
    return failed("the result is an error type", errors)


def _is_success_type(typename: str, field: RootField) -> bool:
    """Named as a success, or after what the mutation makes, as Message is for sendMessage."""
    return bool(_SUCCESS_TYPE.search(typename[-80:])) or set(words_of(typename)) <= set(words_of(field.name))


def _is_error_type(typename: str, field: RootField) -> bool:
    """createProblem returns a Problem, and that is no error."""
    name = re.sub(r"(?:Result|Response|Payload|Type)$", "", typename[-80:])
    is_error = re.search(r"(?:Errors?|Problem|Exception)$|^Invalid[A-Z]|^OperationInfo$", name)
    if is_error:
        return words_of(is_error[0])[0] not in words_of(field.name)
    # `UserBlocked` may be a success, so it takes words that say that the action failed, or a thing's absence.
    return (
        name.endswith("NotFound")
        or wording_of(spelled_out(name), action=words_of(field.name)) is Wording.FAILURE
    )
