"""Which requests a step set off, and which the page was making anyway.

1. One made while an input event was being handled is the step's.
2. One whose like the page had been making with no input behind it is the page's.
3. Any other is unproven. If a timer made it, the timer's period is at most the time for which none was
   seen, so waiting that long again shows whether it repeats.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from enum import Enum

from msgspec import Struct

from truefact_rules.base.urls import origin_of, path_of
from truefact_rules.steps.step import CLOCK_GRAIN_S, PROMPT_S, ObservedStep, SeenRequest
from truefact_rules.traffic.outputs import Sent

_WAKE_S = 1.5
_LONGEST_PERIOD_S = 5.0
_PROMPT_PROOF_S = 1.3
_NUMBER = re.compile(r"[0-9a-f-]{16,}|\d+")
_NAMES = re.compile(
    r'\b((?:operationName|method|action|op|type|event)"?\s?[:=]\s?"?[A-Za-z_.:/-]*)|(\w+)"?\s?[:=]'
)


class Cause(Enum):
    STEP = "the step"
    UNPROVEN = "the step, unless it repeats"
    DOUBTFUL = "probably the page"
    PAGE = "the page"


class RequestCause(Struct, frozen=True):
    request: SeenRequest
    cause: Cause
    proven_at: float = 0.0

    @property
    def is_own(self) -> bool:
        return self.cause in (Cause.STEP, Cause.UNPROVEN)


def shape_of(method: str, url: str, body: str) -> int:
    """The same for two requests that differ only in their values."""
    names = frozenset(named or key for named, key in _NAMES.findall(body[:1000]))
    return hash((method, origin_of(url), _NUMBER.sub("0", path_of(url)), names))


def proof_wait(unseen_for: float, *, prompt: bool) -> float:
    """How long something first seen after `unseen_for` seconds must not recur, to be no timer's doing."""
    if unseen_for > _LONGEST_PERIOD_S:
        return 0.0
    wait = 1.25 * unseen_for + 0.15
    return min(wait, _PROMPT_PROOF_S) if prompt else wait


def request_of(sent: Sent, requests: Sequence[SeenRequest]) -> SeenRequest | None:
    alike = (each for each in requests if each.method == sent.method and each.url in ("", sent.url))
    nearest = min(alike, key=lambda each: abs(each.began - sent.began), default=None)
    return nearest if nearest and abs(nearest.began - sent.began) < 1.5 else None


def attribute(step: ObservedStep, *, answered: bool) -> list[RequestCause]:
    """For each request since the step began. `answered`: the page shows something new."""
    began, by_shape = step.began - CLOCK_GRAIN_S, defaultdict(list)
    for request in step.requests:
        by_shape[request.shape].append(request)
    found: list[RequestCause] = []
    own: list[SeenRequest] = []
    for request in (each for each in step.requests if each.began >= began):
        alike = by_shape[request.shape]
        idle = _idle([each for each in alike if each.began < began and not each.is_claimed], step)
        repeats = [each for each in alike if each.began >= began and each is not request]
        found.append(_attribute(request, idle, repeats, own, step, answered=answered))
        if found[-1].is_own:
            own.append(request)
    return found


def _idle(earlier: list[SeenRequest], step: ObservedStep) -> list[float]:
    """When this document made such a request unprompted. The first after an input may be its answer."""
    times: list[float] = []
    inputs = sorted(step.earlier_inputs)
    previous = 0.0
    for began in (each.began for each in earlier if each.began >= step.since):
        before = bisect_right(inputs, began + CLOCK_GRAIN_S)
        last_input = inputs[before - 1] if before else -1
        if (previous > last_input or began - last_input > _WAKE_S) and began - previous > 0.05:
            times.append(began)
        previous = began
    return times


def _attribute(
    request: SeenRequest,
    idle: list[float],
    repeats: list[SeenRequest],
    own: list[SeenRequest],
    step: ObservedStep,
    *,
    answered: bool,
) -> RequestCause:
    began, is_polled = request.began, len(idle) >= 2
    if step.is_direct(began):
        # A timer that is due during a click fires just after it.
        is_inside = any(each.began + 0.001 <= began <= each.ended for each in step.inputs)
        return RequestCause(request, Cause.DOUBTFUL if is_polled and not is_inside else Cause.STEP)
    if is_polled or step.is_too_early(began):
        return RequestCause(request, Cause.PAGE)
    # A retry, a next part, or a service worker's copy of a request that is surely the step's.
    is_again = any(each.shape == request.shape and step.is_direct(each.began) for each in own)
    if request.loads_its_tab or (request.navigates and not request.is_read and not idle) or is_again:
        return RequestCause(request, Cause.STEP)
    loads = [each for each in own if each.navigates == request.tab != ""]
    is_in_popup = bool(step.inputs) and request.tab != step.inputs[0].tab
    # A document's script runs before all of it has come, so its status is enough.
    if not is_in_popup and any(each.status not in (0, 204) and each.began < began - 0.005 for each in loads):
        return RequestCause(request, Cause.DOUBTFUL)  # The next page's own doing, as it loads.
    follows = any(each.ended and -0.01 <= began - each.ended <= PROMPT_S for each in own)
    prompt = follows or bool(loads) or step.is_prompt(began)
    if prompt and not idle and any(each.is_claimed and each.shape == request.shape for each in step.requests):
        return RequestCause(request, Cause.STEP)
    unseen_for = min([began, *(each.began for each in repeats)]) - (idle[-1] if idle else step.since)
    gaps = [abs(each.began - began) for each in repeats if not step.is_direct(each.began)]
    # A burst that comes much faster than the silence before it is no timer.
    in_a_burst = prompt and all(gap < 0.6 * unseen_for for gap in gaps) and len(gaps) < 4
    if (gaps and not in_a_burst) or (not prompt and (idle or not answered)):
        return RequestCause(request, Cause.DOUBTFUL)
    return RequestCause(request, Cause.UNPROVEN, began + proof_wait(unseen_for, prompt=prompt))
