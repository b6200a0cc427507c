import re
import sqlite3
from collections import namedtuple
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from pathlib import PurePosixPath
from types import SimpleNamespace
from uuid import UUID

import attrs
import msgspec
import pydantic
import pytest

from truefact_rules.base.values import ABSENT, Reach, as_data, as_json
from truefact_rules.checks.readback.compare import changes, expectation, mismatches

NOON = datetime(2026, 1, 2, 12, tzinfo=UTC)


def holds(expect, actual):
    return not mismatches(expectation(expect), as_data(actual))


@pytest.mark.parametrize(
    ("expect", "actual"),
    [
        ({"a": {"b": 1}}, {"a": {"b": 1, "c": 2}, "d": 3}),
        ({"items": [{"id": 1}, {"id": 2}]}, {"items": ({"id": 1, "n": 5}, {"id": 2})}),
        ({"id": re.compile(r"^ord_\d+")}, {"id": "ord_12"}),
        (re.compile("Won"), "Closed Won"),
        (None, None),
        (None, []),
        ({"owner": None}, {"owner": None}),
        ({"owner": None}, {}),
        ({"n": 1}, {"n": 1.0}),
        ({"total": 19.9}, {"total": Decimal("19.90")}),
        ({"total": "19.9"}, {"total": Decimal("19.90")}),
        ({"total": Decimal("20.00")}, {"total": 20}),
        ({"at": "2026-01-02T12:00:00Z"}, {"at": NOON}),
        ({"at": NOON}, {"at": "2026-01-02 13:00:00+01:00"}),
        ({"on": re.compile("^2026-01")}, {"on": date(2026, 1, 2)}),
        ({1: "a"}, {"1": "a"}),
        (False, False),
        ([1], pydantic.RootModel[list[int]]([1])),
    ],
)
def test_an_expectation_holds(expect, actual):
    assert holds(expect, actual)


@pytest.mark.parametrize(
    ("expect", "actual"),
    [
        ({"paid": True}, {"paid": 1}),
        ({"n": 0}, {"n": False}),
        ({"n": 1}, {"n": "1"}),
        ({"n": True}, {"n": Decimal(1)}),
        ({"n": "1.0"}, {"n": "1"}),
        ({"total": "sNaN"}, {"total": Decimal(1)}),
        ({"id": re.compile("1")}, {"id": 1}),
        ({"tags": ["a"]}, {"tags": ["a", "b"]}),
        ({"tags": []}, {"tags": ["a"]}),
        ({"meta": {}}, {"meta": {"a": 1}}),
        ({"owner": None}, None),
        ({"a": 1}, [{"a": 1}]),
        ({"on": date(2026, 1, 2)}, {"on": "soon"}),
        (None, 0),
        (None, ""),
        (None, {"id": 1}),
    ],
)
def test_an_expectation_does_not_hold(expect, actual):
    assert not holds(expect, actual)


@pytest.mark.parametrize("expect", [{}, lambda record: True, {"a": object()}, {"a": re.compile(b"x")}])
def test_an_expectation_that_could_prove_nothing_is_refused(expect):
    with pytest.raises(ValueError, match="expect"):
        expectation(expect)


def test_models_and_rows_become_objects():
    @dataclass
    class Data:
        n: int

    class Model(pydantic.BaseModel):
        n: int

    @attrs.define
    class Attrs:
        n: int

    class Packed(msgspec.Struct):
        n: int

    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    row = database.execute("select 1 as n").fetchone()
    values = [
        Data(1),
        Model(n=1),
        Attrs(1),
        Packed(1),
        namedtuple("Row", "n")(1),
        row,
        SimpleNamespace(n=1, _x=2),
    ]
    assert as_data(values) == [{"n": 1}] * 7
    database.close()


def test_scalars_take_their_json_form():
    colour = Enum("Colour", {"RED": "red"})
    values = [NOON, Decimal("1.50"), Decimal("0.12345678901234567890"), colour.RED, UUID(int=0), b"ok"]
    assert as_json(as_data([*values, PurePosixPath("/a"), {10, 9}])) == [
        "2026-01-02T12:00:00+00:00",
        1.5,
        "0.12345678901234567890",
        "red",
        "00000000-0000-0000-0000-000000000000",
        "ok",
        "/a",
        [9, 10],
    ]


def test_only_a_read_uses_up_a_generator():
    numbers = (n for n in (1, 2))
    assert as_data(numbers, Reach.DATA) == "<generator>"
    assert as_data(numbers) == [1, 2]


def test_a_record_that_refers_to_itself_is_still_read():
    parent = SimpleNamespace(name="p")
    parent.child = SimpleNamespace(parent=parent)
    assert as_data(parent) == {"name": "p", "child": {"parent": "[itself]"}}


def test_endless_and_bottomless_values_are_refused():
    deep = []
    for _ in range(5000):
        deep = [deep]
    with pytest.raises(ValueError, match="nested over 48"):
        as_data(deep)
    with pytest.raises(ValueError, match="over 500,000 values"):
        as_data(iter(lambda: None, 1))


def test_changes_name_each_leaf_that_differs():
    found = changes(
        {"a": {"b": 1}, "l": [1], "same": 0, "t": 1}, {"a": {"b": 2}, "l": [1, 5], "same": 0, "t": True}
    )
    assert [(one.path, one.left, one.right) for one in found] == [
        (("a", "b"), 1, 2),
        (("l", 1), ABSENT, 5),
        (("t",), 1, True),
    ]
