"""One GraphQL operation, as a request states it."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from truefact_rules.base.payload import dig, text_at
from truefact_rules.web.names import operation_name

if TYPE_CHECKING:
    from graphql.language import FieldNode, FragmentDefinitionNode, SelectionSetNode

    Fragments = Mapping[str, FragmentDefinitionNode]

# graphql-core is pure Python. Past these limits the reply's own keys stand in for the root fields.
_MAX_TOKENS = 5000
_MAX_PARSED_LENGTH = 50_000
_MAX_SELECTIONS = 500
_OPENING = re.compile(
    r"(?:[\s,\ufeff]|#[^\n]*+)*+(?:(?:query|mutation|subscription|fragment)\b[^{]*+\{|\{\s*+[_A-Za-z.#])"
)
_MUTATION = re.compile(r"\bmutation\b\s*+(\w*)")
_PERSISTED_KEYS = ("documentId", "doc_id", "queryId", "id")


class RootField(Struct, frozen=True):
    key: str
    """Its alias, or its name."""
    name: str
    is_scalar: bool = False
    literals: tuple[tuple[str, Any], ...] = ()
    branches: tuple[tuple[str, frozenset[str]], ...] = ()
    """For a union: each member that was asked for, and the keys it would answer with."""


class Operation(Struct, frozen=True):
    name: str
    is_query: bool = False
    fields: tuple[RootField, ...] = ()
    """Empty when the text is absent or beyond the parser."""
    variables: object = None
    may_be_query: bool = False
    """It is persisted, and its name does not say which kind it is."""

    @property
    def is_mutation(self) -> bool:
        return not (self.is_query or self.may_be_query)


def operation_in(
    payload: object, *, is_graphql_endpoint: bool = False, batch_size: int = 1
) -> Operation | None:
    """The operation that a JSON payload asks for, or None if it is not GraphQL."""
    text, name, variables = (
        text_at(payload, "query"),
        text_at(payload, "operationName"),
        dig(payload, "variables"),
    )
    if not text:
        named = is_graphql_endpoint and (name or any(text_at(payload, key) for key in _PERSISTED_KEYS))
        if not (named or dig(payload, "extensions", "persistedQuery")):
            return None
        return Operation(name, variables=variables, may_be_query=not name.endswith("Mutation"))
    if not _OPENING.match(text) and not (is_graphql_endpoint and _MUTATION.match(text)):
        return None
    if not (keyword := _MUTATION.search(text)):
        return Operation(name, is_query=True)
    parsed = _parse(text, name) if len(text) * batch_size <= _MAX_PARSED_LENGTH else None
    if parsed is None:
        return Operation(name or keyword[1], variables=variables)
    return Operation(parsed.name, parsed.is_query, parsed.fields, variables)


@lru_cache(maxsize=64)
def _parse(text: str, name: str) -> Operation | None:
    from graphql import GraphQLError, language

    try:
        document = language.parse(text, no_location=True, max_tokens=_MAX_TOKENS)
        fragments = {
            node.name.value: node
            for node in document.definitions
            if isinstance(node, language.FragmentDefinitionNode)
        }
        for node in document.definitions:
            if not isinstance(node, language.OperationDefinitionNode):
                continue
            own_name = node.name.value if node.name else ""
            if name and own_name != name:
                continue
            if node.operation is not language.OperationType.MUTATION:
                return Operation(own_name, is_query=True)
            selected = [field for _, field in _selected(node.selection_set, fragments)]
            fields = tuple(_root_field(field, fragments) for field in selected[:50])
            fields = tuple(field for field in fields if field.name != "__typename")
            return Operation(own_name or operation_name(field.name for field in fields) or "", fields=fields)
    except (GraphQLError, RecursionError, ValueError):
        return None
    return None


def _selected(selections: "SelectionSetNode", fragments: "Fragments") -> Iterator[tuple[str, "FieldNode"]]:
    """Each field with the type that it is conditional on, through fragments."""
    from graphql import language

    pending = [("", node) for node in selections.selections]
    for on_type, node in pending:
        if isinstance(node, language.FieldNode):
            yield on_type, node
            continue
        fragment = fragments.get(node.name.value) if isinstance(node, language.FragmentSpreadNode) else node
        if len(pending) >= _MAX_SELECTIONS:
            continue
        if isinstance(fragment, language.InlineFragmentNode | language.FragmentDefinitionNode):
            condition = fragment.type_condition.name.value if fragment.type_condition else on_type
            pending += [(condition, inner) for inner in fragment.selection_set.selections]


def _root_field(node: "FieldNode", fragments: "Fragments") -> RootField:
    from graphql import Undefined, value_from_ast_untyped

    keys: dict[str, set[str]] = {"": set()}
    for on_type, field in _selected(node.selection_set, fragments) if node.selection_set else ():
        keys.setdefault(on_type, set()).add((field.alias or field.name).value)
    common = keys.pop("")
    arguments = ((item.name.value, value_from_ast_untyped(item.value)) for item in node.arguments or ())
    return RootField(
        key=(node.alias or node.name).value,
        name=node.name.value,
        is_scalar=node.selection_set is None,
        literals=tuple((name, value) for name, value in arguments if value is not Undefined),
        branches=tuple((on_type, frozenset(own | common)) for on_type, own in keys.items()),
    )
