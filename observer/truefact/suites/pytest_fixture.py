"""The `truefact` fixture."""

from collections.abc import Callable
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

    def expect(self, url: str | None = None, **keys: Any) -> None:
        self._add("expect", url, keys)

    def forbid(self, url: str | None = None, **keys: Any) -> None:
        self._add("forbid", url, keys)

    def ignore(self, url: str | None = None, **keys: Any) -> None:
        self._add("ignore", url, keys)

    def _add(self, kind: str, url: str | None, keys: dict[str, Any]) -> None:
        self.rules[kind].append(keys if url is None else {"url": url, **keys})


WRITES = pytest.StashKey[Writes]()


def writes_of(item: pytest.Item) -> Writes:
    """Without the flag, it checks nothing."""
    return item.stash.get(WRITES, None) or Writes()
