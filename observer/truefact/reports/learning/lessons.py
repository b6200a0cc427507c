"""The expectations that every sample meets. Counts are made by the rules' own matching, as `assert` will."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from truefact.reports.assertions.attempts import redacts
from truefact.reports.learning.samples import Endpoint, Like, Sample
from truefact_rules.base.verdict import Verdict
from truefact_rules.checks.assertions import Selector

_WORD = re.compile(r"[A-Za-z_]*")


@dataclass(slots=True, eq=False)
class Lesson:
    endpoint: Endpoint
    is_unsure: bool
    """Some of its writes were inconclusive."""
    counts: list[int]
    is_steady: bool
    """Its counts can be relied on: no call of the page's own is among them, and no blank hides one."""
    firsts: list[Like | None]
    tests: set[str | None]
    after: "Lesson | None" = None


def lessons_of(samples: list[Sample]) -> list[Lesson]:
    """In the order in which they were first sent."""
    seen: dict[Endpoint, set[int]] = defaultdict(set)
    for number, sample in enumerate(samples):
        for kind, _ in sorted(sample.kinds.items(), key=lambda pair: pair[1].first.order):
            if not kind.is_background and kind.verdict != Verdict.DID_NOT_LAND:
                for endpoint in kind.endpoints:
                    seen[endpoint].add(number)
    merged = _with_slugs_folded(seen, len(samples))
    endpoints = dict.fromkeys(merged.get(each, each) for each in seen if each.method != "SUBMIT")
    lessons = [_lesson(endpoint, samples) for endpoint in endpoints]
    for index, lesson in enumerate(lessons):
        lesson.after = next((each for each in reversed(lessons[:index]) if _precedes(each, lesson)), None)
    return lessons


def refusals_of(samples: list[Sample]) -> Iterator[tuple[Endpoint, int | None]]:
    """Each failure that stands, with its status."""
    kinds = (kind for sample in samples for kind in sample.kinds if kind.verdict == Verdict.DID_NOT_LAND)
    standing = (kind for kind in kinds if not (kind.is_background or kind.is_corrected))
    yield from dict.fromkeys((kind.endpoints[0], kind.refusal) for kind in standing)


def _with_slugs_folded(seen: dict[Endpoint, set[int]], samples: int) -> dict[Endpoint, Endpoint]:
    """A segment that differs from each run to the next is an id, whatever it looks like."""
    alike: dict[Endpoint, list[Endpoint]] = defaultdict(list)
    for endpoint, runs in seen.items():
        segments = endpoint.url.split("/") if len(runs) == 1 < samples else []
        for index in range(2, len(segments)):
            if index < len(segments) - 1 or not _WORD.fullmatch(segments[index]):  # Or it names the deed.
                url = "/".join([*segments[:index], "*", *segments[index + 1 :]])
                alike[endpoint._replace(url=url)].append(endpoint)
    return {
        member: folded
        for folded, members in alike.items()
        if len({run for member in members for run in seen[member]}) == samples
        for member in members
    }


def _lesson(endpoint: Endpoint, samples: list[Sample]) -> Lesson:
    selector = Selector(**endpoint._asdict())
    lesson = Lesson(endpoint, False, [], True, [], set())
    for sample in samples:
        matched = []
        for kind, like in sample.kinds.items():
            if kind.verdict == Verdict.DID_NOT_LAND:
                continue
            is_matched = selector.matches(like.first)
            if is_matched and not kind.is_background:
                matched.append(like)
                lesson.is_unsure |= kind.verdict == Verdict.INCONCLUSIVE
                lesson.tests |= like.tests
            elif is_matched or selector.might_match(like.first, redacts):
                lesson.is_steady = False
        lesson.counts.append(sum(like.times for like in matched))
        lesson.firsts.append(min(matched, key=lambda like: like.first.order, default=None))
    return lesson


def _precedes(earlier: Lesson, later: Lesson) -> bool:
    """Writes that overlap may go out either way round, and so may those of different tests."""
    if not (earlier.is_steady and later.is_steady) or len(earlier.tests | later.tests) > 1:
        return False
    return all(
        first and second and first.ended <= second.first.order[0] and first.first.order < second.first.order
        for first, second in zip(earlier.firsts, later.firsts, strict=True)
    )
