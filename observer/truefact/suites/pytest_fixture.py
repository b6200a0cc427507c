"""The `truefact` fixture."""

from collections.abc import Callable
from functools import partialmethod
from typing import TYPE_CHECKING, Any, cast

import pytest

if TYPE_CHECKING:
    from truefact.log.outcome import Outcome


class Writes:
    """Rules take the keys of a rules file's tables, and are checked when the test ends."""

    def __init__(self, ask: Callable[[], list[dict[str, Any]] | None] = lambda: None) -> None:
        self.rules: dict[str, list[dict[str, Any]]] = {"expect": [], "forbid": [], "ignore": []}
        self._ask = ask

    @property
    def writes(self) -> "list[Outcome]":
        """The last word on each write so far, once those in flight are answered."""
        __tracebackhide__ = True
        if (records := self._ask()) is None:
            pytest.skip("this test reads truefact.writes, which needs --truefact and a watched browser")
        from truefact.log.outcome import Outcome
        from truefact.log.records import WriteRecord
        from truefact.log.typed import typed_record

        return [Outcome(cast(WriteRecord, typed_record(record))) for record in records]

    def _add(self, kind: str, url: str | None = None, **keys: Any) -> None:
        self.rules[kind].append(keys if url is None else {"url": url, **keys})

    expect = partialmethod(_add, "expect")
    forbid = partialmethod(_add, "forbid")
    ignore = partialmethod(_add, "ignore")


WRITES = pytest.StashKey[Writes]()
