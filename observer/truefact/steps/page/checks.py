"""Polling declared expectations."""

from collections.abc import Callable, Iterable, Sequence

import trio
from msgspec.structs import replace

from truefact.base.errors import TrueFactError
from truefact.log.records import Evidence, ExpectationEvidence, PageEvidence
from truefact.steps.page.probe import probe
from truefact.steps.page.reader import Reader
from truefact.watch.observer import Observer
from truefact_rules.base.verdict import Judgement
from truefact_rules.outcome.table import decide_outcome
from truefact_rules.steps.decide import expectation_evidence
from truefact_rules.steps.expect import (
    ExpectationCheck,
    StepExpectation,
    check_page,
    check_probe,
    parse_expectations,
)
from truefact_rules.steps.reading import TabReading
from truefact_rules.steps.waits import EXPECT_S

_PROBE_EVERY_S = 0.4


def expectations(data: object) -> tuple[StepExpectation, ...]:
    try:
        return parse_expectations(data)
    except ValueError as error:
        raise TrueFactError(
            str(error), 'For example: [{"kind": "text", "matches": "Order #\\\\d+"}]'
        ) from None


class Checker:
    """One step's expectations. One that was met stays met, since a toast does not stay."""

    def __init__(self, reader: Reader, expected: Sequence[StepExpectation]) -> None:
        self.selectors = [each.selector for each in expected if each.selector]
        self._reader = reader
        self._checks = [ExpectationCheck(each, None, "the page could not be read") for each in expected]
        self._probed_before: dict[int, bool] = {}
        self._borrowed_at_first: dict[int, bool] = {}
        self._next_probe = 0.0

    @property
    def checks(self) -> tuple[ExpectationCheck, ...]:
        return tuple(self._checks)

    async def probe_before(self, page: TabReading) -> None:
        await self._probe(page.tab, [page.url])
        self._probed_before = {index: bool(check.met) for index, check in enumerate(self._checks)}
        self._checks = [replace(check, met=None) for check in self._checks]

    async def check(
        self, before: TabReading | None, after: TabReading | None, *, probe_now: bool = False
    ) -> None:
        for index, earlier in enumerate(self._checks):
            expectation = earlier.expectation
            if expectation.kind == "probe" or (after is None and earlier.met):
                continue
            held_before = bool(before and check_page(expectation, before).met)
            check = replace(check_page(expectation, after), held_before=held_before)
            passed = earlier.met and not check.met and not held_before and not expectation.absent
            self._checks[index] = replace(earlier, lapsed=True) if passed else check
        if (page := after or before) and (probe_now or trio.current_time() >= self._next_probe):
            await self._probe(page.tab, [each.url for each in (before, after) if each])
            self._next_probe = trio.current_time() + _PROBE_EVERY_S

    async def _probe(self, tab: str, pages: list[str]) -> None:
        # A tab that has closed shares its cookies with those that are left.
        tab = tab if self._reader.sessions(tab) else next(iter(self._reader.tabs()), tab)

        async def probe_one(index: int, expectation: StepExpectation) -> None:
            reply = await probe(self._reader, tab, expectation, pages)
            borrowed_at_first = self._borrowed_at_first.setdefault(index, reply.is_borrowed)
            # Asked without the page's authorization then, it could not show whether it held.
            was_blind = reply.is_borrowed and not borrowed_at_first
            held_before = was_blind or self._probed_before.get(index, False)
            self._checks[index] = replace(check_probe(expectation, reply), held_before=held_before)

        async with trio.open_nursery() as nursery:
            for index, check in enumerate(self._checks):
                if check.expectation.kind == "probe" and (not check.met or check.held_before):
                    nursery.start_soon(probe_one, index, check.expectation)


def check_evidence(
    checks: Iterable[ExpectationCheck], mask: Callable[[str], str] = str
) -> list[ExpectationEvidence]:
    return [ExpectationEvidence(each.expectation.kind, each.met, mask(each.detail)) for each in checks]


async def check_now(observer: Observer, expect: object) -> tuple[Judgement, Evidence]:
    """Poll expectations with no action, on the tab in use. Gives the judgement and its evidence."""
    expected = expectations(expect)
    if not expected:
        raise TrueFactError("expect is empty", "Give at least one text, element or probe.")
    reader = Reader(observer, listen=False)
    checker = Checker(reader, expected)
    tab = await reader.tab_in_use()
    deadline = trio.current_time() + EXPECT_S
    while True:
        page = await reader.read(tab, ["", *checker.selectors])
        await checker.check(None, page)
        if all(check.met for check in checker.checks) or trio.current_time() >= deadline:
            break
        await trio.sleep(0.1)
    shown = PageEvidence(url_after=page.url if page else None, expectations=check_evidence(checker.checks))
    found = expectation_evidence(checker.checks)
    return decide_outcome([found] if found else [], observer.settings.switched_off), Evidence(page=shown)
