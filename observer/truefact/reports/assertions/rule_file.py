"""A TOML file of [[expect]], [[forbid]] and [[ignore]] tables."""

import re
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeVar

from truefact.base.errors import TrueFactError, suggest
from truefact.base.textfile import read_toml
from truefact_rules.checks.assertions import Assertions, ExpectRule, Selector

Rule = TypeVar("Rule", bound=Selector)

_SELECTING = ("method", "url", "operation", "action")
_METHODS = ("POST", "PUT", "PATCH", "DELETE", "WS")
_NUMBERS = ("count", "min", "max")


def load_assertions(paths: list[str]) -> Assertions:
    expect: list[ExpectRule] = []
    forbid: list[Selector] = []
    ignore: list[Selector] = []
    for path in paths:
        document = read_toml(path, "the rule file")
        for key in document:
            if key not in Assertions.__struct_fields__:
                raise TrueFactError(
                    f"{path} has an unknown key {key!r}", suggest(key, Assertions.__struct_fields__)
                )
        if not any(document.values()):
            raise TrueFactError(f"{path} holds no rules", "Add an [[expect]], [[forbid]] or [[ignore]].")
        expect += _rules(document, "expect", ExpectRule, path)
        forbid += _rules(document, "forbid", Selector, path)
        ignore += _rules(document, "ignore", Selector, path)
    _check_order(expect, ", ".join(paths))
    return Assertions(tuple(expect), tuple(forbid), tuple(ignore))


def _rules(document: dict[str, Any], kind: str, shape: type[Rule], path: str) -> list[Rule]:
    tables = document.get(kind, [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise TrueFactError(f"{kind} in {path} is not a list of tables", f"Head each one with [[{kind}]].")
    tables = [
        {key: item.strip() if isinstance(item, str) else item for key, item in table.items()}
        for table in tables
    ]
    for number, table in enumerate(tables, 1):
        _check_table(table, shape.__struct_fields__, f"[[{kind}]] {number} in {path}")
    return [shape(**table) for table in tables]


def _check_table(table: dict[str, Any], known: tuple[str, ...], where: str) -> None:
    for key, value in table.items():
        if key not in known:
            raise TrueFactError(f"{where} has an unknown key {key!r}", suggest(key.lower(), known))
        if key in _NUMBERS and (type(value) is not int or value < 0):
            raise TrueFactError(f"{key} of {where} is not a count", "Give 0 or more, without quotes.")
        if key not in _NUMBERS and not (isinstance(value, str) and value):
            raise TrueFactError(f"{key} of {where} is not text", "Give one value, in quotes.")
    if not any(key in table for key in _SELECTING):
        raise TrueFactError(
            f"{where} selects nothing", 'Give it a method, url or operation; url = "*" is all.'
        )
    # Any of these would match nothing, and a [[forbid]] that matches nothing passes.
    if not re.fullmatch(r"[A-Z*-]+", method := table.get("method", "*").upper()):
        raise TrueFactError(f"method of {where} is not one method", "Write one rule for each, such as POST.")
    if method not in _METHODS and "*" not in method and get_close_matches(method, _METHODS, cutoff=0.75):
        raise TrueFactError(f"method of {where} looks misspelt", suggest(method, _METHODS))
    if not re.match(r"[/*]|[\w*+.-]+:[/*]|[a-z]+\*", url := table.get("url", "*")):
        raise TrueFactError(
            f"url of {where} can match neither a whole URL nor a path", f'Write url = "*{url}".'
        )
    if "count" in table and ("min" in table or "max" in table):
        raise TrueFactError(f"{where} has both count and min or max", "Keep one or the other.")
    if "max" in table and table.get("min", 0) > table["max"]:
        raise TrueFactError(f"{where} has a min above its max", "Swap them.")


def _check_order(expect: list[ExpectRule], where: str) -> None:
    after: dict[str, list[str]] = {}
    for rule in expect:
        if rule.name in after:
            raise TrueFactError(f"two [[expect]] in {where} are named {rule.name!r}", "Rename one.")
        if rule.name:
            after[rule.name] = [rule.after]
    for rule in expect:
        if rule.after and rule.after not in after:
            fix = suggest(rule.after, after) if after else "Give the earlier [[expect]] that name."
            raise TrueFactError(f"after = {rule.after!r} in {where} names no [[expect]]", fix)
    try:
        TopologicalSorter(after).prepare()
    except CycleError as error:
        circle = " before ".join(error.args[1])
        raise TrueFactError(f"{where} asks for {circle}", "Remove one `after`.") from None
