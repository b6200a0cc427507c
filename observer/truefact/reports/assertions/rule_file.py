"""A TOML file of [[expect]], [[forbid]] and [[ignore]] tables."""

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

from truefact.base.errors import TrueFactError, suggest
from truefact.base.textfile import read_toml
from truefact_rules.base.methods import method_problem
from truefact_rules.base.values import as_data, steps_of
from truefact_rules.base.verdict import Verdict
from truefact_rules.base.wanted import TESTS, Wanted
from truefact_rules.checks.assertions import Assertions, ExpectRule, IgnoreRule, Selector

_KINDS: dict[str, type[Selector]] = {"expect": ExpectRule, "forbid": Selector, "ignore": IgnoreRule}
_SELECTING = ("method", "url", "operation", "action")
_VERDICTS = [verdict.value for verdict in Verdict]
_NUMBERS = ("count", "min", "max")


def load_assertions(paths: list[str]) -> Assertions:
    assertions = Assertions()
    for path in paths:
        document = read_toml(path, "the rule file")
        assertions += assertions_of(document, path, is_whole=False)
        if not any(document.values()):
            raise TrueFactError(f"{path} holds no rules", "Add an [[expect]], [[forbid]] or [[ignore]].")
    _check_order(assertions.expect, ", ".join(paths))
    return assertions


def assertions_of(document: dict[str, Any], where: str, *, is_whole: bool = True) -> Assertions:
    """From the tables themselves. Unless they are the whole, an `after` may name a rule elsewhere."""
    for key in document:
        if key not in _KINDS:
            raise TrueFactError(f"{where} has an unknown key {key!r}", suggest(key, _KINDS))
    assertions = Assertions(*(_rules(document, kind, shape, where) for kind, shape in _KINDS.items()))
    _check_order(assertions.expect if is_whole else (), where)
    return assertions


def _rules(document: dict[str, Any], kind: str, shape: type[Selector], path: str) -> tuple[Any, ...]:
    tables = document.get(kind, [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise TrueFactError(f"{kind} in {path} is not a list of tables", f"Head each one with [[{kind}]].")
    tables = [
        {key: item.strip() if isinstance(item, str) else item for key, item in table.items()}
        for table in tables
    ]
    for number, table in enumerate(tables, 1):
        where = f"[[{kind}]] {number} in {path}"
        _check_table(table, shape.__struct_fields__, where)
        if "status" in table:
            table["status"] = _statuses(table["status"], where)
        if shape is ExpectRule and min(table.get("status", [0])) >= 400 and "verdict" not in table:
            raise TrueFactError(
                f"{where} expects a write to land with status {table['status'][0]}",
                'If the refusal is wanted, add verdict = "did-not-land".',
            )
        if "verdict" in table:
            table["verdict"] = _verdicts(table["verdict"], where)
        if "kept" in table and table.get("verdict", (Verdict.LANDED,)) != (Verdict.LANDED,):
            raise TrueFactError(
                f"{where} expects a write to be kept and not to land", "Remove kept or verdict."
            )
        if "sent" in table:
            table["sent"] = _sent(table["sent"], where)
    return tuple(shape(**table) for table in tables)


def _verdicts(given: object, where: str) -> tuple[str, ...]:
    verdicts = given if isinstance(given, list) and given else [given]
    for verdict in verdicts:
        if verdict not in _VERDICTS:
            raise TrueFactError(f"verdict of {where} is not a verdict", suggest(str(verdict), _VERDICTS))
    return tuple(map(str, verdicts))


def _statuses(given: Any, where: str) -> tuple[int, ...]:
    statuses = given if isinstance(given, list) else [given]
    if not statuses or not all(type(each) is int and 100 <= each <= 599 for each in statuses):
        raise TrueFactError(f"status of {where} is not an HTTP status", "Give a number, or a list of them.")
    return tuple(statuses)


def _sent(given: object, where: str) -> tuple[tuple[str, Wanted], ...]:
    example = 'For example: sent = { quantity = 2, note = { contains = "gift" } }'
    try:
        if not isinstance(given, dict) or not given:
            raise ValueError("it must be a table of one field or more")
        return tuple(each for key, item in as_data(given).items() for each in _fields(steps_of(key), item))
    except ValueError as error:
        raise TrueFactError(f"sent of {where} is not valid: {error}", example) from None


def _fields(steps: list[str], wanted: Any) -> Iterator[tuple[str, Wanted]]:
    """A table names some of the fields within. A list names all the items, in order."""
    path = ".".join(steps)
    if not path:
        raise ValueError("a field has no name")
    if isinstance(wanted, dict) and wanted.keys() & TESTS:
        if others := wanted.keys() - TESTS:
            raise ValueError(f"{path} has both a test and the key {min(others)!r}")
        yield from ((path, Wanted(test, value)) for test, value in wanted.items())
    elif isinstance(wanted, dict) and wanted:
        for key, item in wanted.items():
            yield from _fields(steps + steps_of(key), item)
    elif isinstance(wanted, list) and any(isinstance(item, dict) for item in wanted):
        yield f"{path}.length", Wanted("equals", len(wanted))
        for index, item in enumerate(wanted):
            yield from _fields([*steps, str(index)], item)
    else:
        yield path, Wanted("equals", wanted)


def _check_table(table: dict[str, Any], known: tuple[str, ...], where: str) -> None:
    for key, value in table.items():
        if key not in known:
            raise TrueFactError(f"{where} has an unknown key {key!r}", suggest(key.lower(), known))
        if key in _NUMBERS and (type(value) is not int or value < 0):
            raise TrueFactError(f"{key} of {where} is not a count", "Give 0 or more, without quotes.")
        if key == "kept" and value is not True:
            raise TrueFactError(f"kept of {where} is not true", "Give true, without quotes, or leave it out.")
        if key not in (*_NUMBERS, "status", "sent", "verdict", "kept") and not (
            isinstance(value, str) and value
        ):
            raise TrueFactError(f"{key} of {where} is not text", "Give one value, in quotes.")
    if not any(key in table for key in (*_SELECTING, *("test", "status") * ("test" in known))):
        raise TrueFactError(
            f"{where} selects nothing", 'Give it a method, url or operation; url = "*" is all.'
        )
    # Any of these would match nothing, and a [[forbid]] that matches nothing passes.
    is_pattern = re.fullmatch(r"[A-Za-z*-]*\*[A-Za-z*-]*", method := table.get("method", "*"))
    if not is_pattern and (fix := method_problem(method)):
        raise TrueFactError(f"method of {where} can match no request", fix)
    if not re.match(r"[/*]|[\w*+.-]+:[/*]|[a-z]+\*", url := table.get("url", "*")):
        raise TrueFactError(
            f"url of {where} can match neither a whole URL nor a path", f'Write url = "*{url}".'
        )
    if "count" in table and ("min" in table or "max" in table):
        raise TrueFactError(f"{where} has both count and min or max", "Keep one or the other.")
    if "max" in table and table.get("min", 0) > table["max"]:
        raise TrueFactError(f"{where} has a min above its max", "Swap them.")


def _check_order(expect: tuple[ExpectRule, ...], where: str) -> None:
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
