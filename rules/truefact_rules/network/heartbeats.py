"""Heartbeats: much the same POST at a steady interval of seconds, with no user behind it and no retry."""

import re
from dataclasses import dataclass

from truefact_rules.network.http import Request
from truefact_rules.network.identity import digest
from truefact_rules.recent import Recent

_MIN_INTERVAL_S = 0.9
_JITTER = 0.2
_MAX_BODY_BYTES = 2048
_NAMED = re.compile(r"/(?:heart[-_]?beats?|keep[-_]?alive|ping)(?:\.\w{2,4})?/?$", re.IGNORECASE)
_CLOCK_OR_COUNTER = re.compile(
    rb"\d{10,}(?:\.\d+)?|\d{4}-\d\d-\d\dT[\d:.]+"
    rb"""|\b(?:t|ts|n|i|at|now|time|seq|sequence|tick|beat|count|counter|uptime|elapsed|idle|position|nonce)"?"""
    rb"""\s?[:=]\s?"?[\w.]+""",
    re.IGNORECASE,
)


@dataclass(slots=True)
class _Rhythm:
    last: float
    interval: float = 0.0
    steady: bool = False


class Heartbeats:
    """The first two beats cannot be told from writes, and are judged, unless the path names a heartbeat."""

    def __init__(self) -> None:
        self._rhythms: Recent[bytes, _Rhythm] = Recent(512)

    def is_beat(self, request: Request, tab: str, time: float, *, user_action: bool, is_retry: bool) -> bool:
        body = request.body
        if request.method != "POST" or request.resource_type == "Document":
            return False
        if body is None or len(body) > _MAX_BODY_BYTES:
            return False
        if not user_action and _NAMED.search(request.path):
            return True
        shape = digest(tab, content=_CLOCK_OR_COUNTER.sub(b"", request.url.encode(errors="replace") + body))
        rhythm = self._rhythms.get(shape) or _Rhythm(time)
        interval = time - rhythm.last
        on_beat = interval >= _MIN_INTERVAL_S and abs(interval - rhythm.interval) <= _JITTER * interval
        # A click marks every request of the next seconds, so it does not unsettle a known rhythm.
        deliberate = (user_action and not (rhythm.steady and on_beat)) or (is_retry and not rhythm.steady)
        rhythm.steady = not deliberate and (on_beat or (rhythm.steady and interval >= _MIN_INTERVAL_S))
        rhythm.last, rhythm.interval = time, 0.0 if deliberate else interval
        self._rhythms.put(shape, rhythm)
        return rhythm.steady
