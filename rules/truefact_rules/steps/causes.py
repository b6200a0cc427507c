"""Which requests a step set off, and which the page was making anyway.

1. One made while an input event was being handled is the step's.
2. One whose like the page had been making with no input behind it is the page's.
3. Any other is unproven. If a timer made it, the timer's period is at most the time for which none was
   seen, so waiting that long again shows whether it repeats.
"""

import math
import re
from bisect import bisect_right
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
    requests, first, claimed = step.requests, step.first_request, step.claimed
    by_shape: dict[int, list[SeenRequest]] = {}
    for request in requests:
        by_shape.setdefault(request.shape, []).append(request)
    found: list[RequestCause] = []
    own: list[SeenRequest] = []
    for request in (each for each in requests if each.number >= first):
        alike = by_shape[request.shape]
        idle = _idle([each for each in alike if each.number < first and each.number not in claimed], step)
        known = any(each.number in claimed for each in alike)
        repeats = [each for each in alike if each.number >= first and each is not request]
        found.append(_attribute(request, idle, repeats, own, step, known=known, answered=answered))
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
    known: bool,
    answered: bool,
) -> RequestCause:
    began = request.began
    if step.is_direct(began) and not _is_on_beat(request, idle, repeats, step):
        return RequestCause(request, Cause.STEP)
    if len(idle) >= 2 or step.is_too_early(began):
        return RequestCause(request, Cause.PAGE)
    is_top = bool(request.navigates) and request.navigates == request.tab
    if is_top or (request.navigates and not request.is_read and not idle) or _is_again(request, own, step):
        return RequestCause(request, Cause.STEP)
    if any(
        each.navigates == request.tab == _acting_tab(step, each) and _ended_by(each, began) for each in own
    ):
        return RequestCause(request, Cause.DOUBTFUL)  # The next page's own doing, as it loads.
    follows = any(each.ended and -0.01 <= began - each.ended <= PROMPT_S for each in own)
    in_popup = any(each.navigates == request.tab != "" for each in own)
    prompt = follows or in_popup or step.is_prompt(began)
    if prompt and known and not idle:
        return RequestCause(request, Cause.STEP)
    unseen_for = min([began, *(each.began for each in repeats)]) - (idle[-1] if idle else step.since)
    gaps = [abs(each.began - began) for each in repeats if not step.is_direct(each.began)]
    # A burst that comes much faster than the silence before it is no timer.
    in_a_burst = prompt and all(gap < 0.6 * unseen_for for gap in gaps) and len(gaps) < 4
    if (gaps and not in_a_burst) or (not prompt and (idle or not answered)):
        return RequestCause(request, Cause.DOUBTFUL)
    return RequestCause(request, Cause.UNPROVEN, began + proof_wait(unseen_for, prompt=prompt))


def _acting_tab(step: ObservedStep, otherwise: SeenRequest) -> str:
    return step.inputs[0].tab if step.inputs else otherwise.tab


def _ended_by(request: SeenRequest, time: float) -> bool:
    """A document's script runs before all of it has come, so its status is enough."""
    return bool(request.navigates) and request.status not in (0, 204) and request.began < time - 0.005


def _is_on_beat(
    request: SeenRequest, idle: list[float], repeats: list[SeenRequest], step: ObservedStep
) -> bool:
    """A timer that is due during a click fires just after it. Then no other request falls on that beat."""
    is_inside = any(each.began + 0.001 <= request.began <= each.ended for each in step.inputs)
    if len(idle) < 2 or is_inside:
        return False
    period = (idle[-1] - idle[0]) / (len(idle) - 1)
    previous = max([idle[-1], *(each.began for each in repeats if each.began < request.began)])
    following = min((each.began for each in repeats if each.began >= request.began), default=math.inf)
    return 0.8 * period <= request.began - previous <= 3 * period and following - previous > 1.5 * period


def _is_again(request: SeenRequest, own: list[SeenRequest], step: ObservedStep) -> bool:
    """A retry, a next part, or a service worker's copy of a request that is surely the step's."""
    return any(each.shape == request.shape and step.is_direct(each.began) for each in own)
