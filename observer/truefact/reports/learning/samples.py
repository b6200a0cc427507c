"""What each run sent, by endpoint."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from truefact.base.errors import TrueFactError
from truefact.log.integrity import Integrity
from truefact.log.reader import Entry, LogReader, Run
from truefact.log.records import BackgroundRecord, JudgedRecord, WriteRecord, timestamp
from truefact.log.requests import requests_of
from truefact.log.rule_text import text_pattern, url_pattern
from truefact.reports.assertions.attempts import attempted, operation_pattern
from truefact.reports.assertions.gate import SUITE
from truefact.reports.assertions.spool import Spool
from truefact_rules.base.verdict import Verdict
from truefact_rules.checks.assertions import Attempted

MAX_ENDPOINTS = 2000

_METHODS = ("POST", "PUT", "PATCH", "DELETE", "WS", "GET")


class Endpoint(NamedTuple):
    """The parts of a rule that select it."""

    method: str = ""
    url: str = ""
    operation: str = ""
    action: str = ""


class Kind(NamedTuple):
    """Writes that no rule which is learnt could tell apart."""

    endpoints: tuple[Endpoint, ...]
    others: tuple[Endpoint, ...]
    """Where a retry or a redirect took them."""
    verdict: str
    refusal: int | None
    is_background: bool
    is_corrected: bool = False


@dataclass(slots=True)
class Like:
    """Writes of one kind, by the first of them."""

    first: Attempted
    ended: str
    tests: set[str | None]
    times: int = 0


@dataclass(slots=True)
class Sample:
    """One run, or all the workers of one run of a suite."""

    kinds: dict[Kind, Like] = field(default_factory=dict)

    def add(self, kind: Kind, write: Attempted, ended: str, test: str | None) -> None:
        like = self.kinds.setdefault(kind, Like(write, ended, {test}))
        if write.order < like.first.order:
            like.first, like.ended = write, ended
        like.times += write.times
        if len(like.tests) < 2:
            like.tests.add(test)
        if len(self.kinds) > MAX_ENDPOINTS:
            raise TrueFactError(
                f"a run wrote to over {MAX_ENDPOINTS:,} endpoints, such as {write.targets[0][1][:100]}",
                "Learn from a shorter run.",
            )


def read_samples(readers: list[LogReader], *, allow_open: bool) -> list[Sample]:
    samples: dict[object, Sample] = {}
    for reader in readers:
        integrity, rows = Integrity(reader), Spool[tuple[int, Kind, Attempted, str, str | None]]()
        for item in integrity.sound_part(reader):
            if isinstance(item, Run):
                is_shared = item.header is not None and item.header.source == SUITE
                key = os.path.dirname(reader.name) if is_shared else object()
                for seq, kind, *rest in rows:
                    if item.tally.is_last_word(seq):
                        kind = kind._replace(is_corrected=item.tally.is_corrected(seq))
                        samples.setdefault(key, Sample()).add(kind, *rest)  # type: ignore[arg-type]
                rows = Spool()
            elif isinstance(item.record, WriteRecord | BackgroundRecord) and item.record.times:
                for row in _rows(item):
                    rows.append(row)
        if flaw := integrity.flaw or (None if allow_open else integrity.unsealed):
            fix = "See `truefact verify`." if integrity.flaw else "--allow-open accepts that."
            raise TrueFactError(f"cannot learn from {reader.name}: {flaw}", fix)
    return list(samples.values())


def _rows(entry: Entry[JudgedRecord]) -> Iterator[tuple[int, Kind, Attempted, str, str | None]]:
    record, requests = entry.record, requests_of(entry.record)
    for index, write in enumerate(attempted(record, entry.seq)):
        endpoints = _endpoints(write, *write.targets[0])
        others = {each: None for target in write.targets[1:] for each in _endpoints(write, *target)}
        refusal = write.status if write.verdict == Verdict.DID_NOT_LAND else None
        kind = Kind(endpoints, tuple(others), write.verdict, refusal, isinstance(record, BackgroundRecord))
        ended = write.order[0]
        if attempts := requests[index].attempts if requests else None:
            with suppress(ValueError, OverflowError, OSError):
                ended = timestamp(datetime.fromisoformat(ended).timestamp() + attempts[-1].duration_ms / 1000)
        yield entry.seq, kind, write, ended, record.test


def _endpoints(write: Attempted, method: str, url: str) -> tuple[Endpoint, ...]:
    """One for each operation of a batch, since what is batched together varies."""
    if not url:
        return (Endpoint(action=text_pattern(write.action) or "*"),)
    place = url_pattern(url)
    names = dict.fromkeys(map(operation_pattern, write.operation.split(",")))
    return tuple(Endpoint(method if method in (*_METHODS, "SUBMIT") else "", place, name) for name in names)
