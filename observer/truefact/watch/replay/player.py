"""Playing a capture to the rules, and answering their requests for bodies as Chrome would."""

from collections.abc import Mapping

from truefact.watch.replay.capture import Body, Capture
from truefact_rules.base.payload import MAX_BODY_BYTES
from truefact_rules.network import events
from truefact_rules.network.engine import Engine
from truefact_rules.network.flights import STRAGGLER_S
from truefact_rules.network.outputs import Finding, Pending, WantReplyBody, WantRequestBody
from truefact_rules.network.settings import Settings


class Player:
    """Findings are gathered before any is logged, so that damage late in a file leaves the log untouched."""

    def __init__(self, capture: Capture, settings: Settings) -> None:
        self.findings: list[Finding] = []
        self.bodies_wanted = 0
        self.bodies_missing = 0
        self._capture = capture
        self._engine = Engine(settings)
        self._now = 0.0
        self._wanted: dict[str, float] = {}

    def play(self) -> None:
        for event in self._capture.events(self._engine):
            self._now = max(self._now, getattr(event, "time", 0.0))
            self._give_bodies_asked_before(self._now - STRAGGLER_S)
            self._feed(event)
            if isinstance(event, events.Finished | events.Failed) and event.id in self._wanted:
                self._give_reply_body(event.id)
        self._give_bodies_asked_before(self._now)
        self._feed(events.Tick(self._now + STRAGGLER_S))  # What waits for a trailing event has heard all.
        self._feed(events.End(self._now, "the capture ended"))
        self.findings.extend(self._capture.gaps)

    def _feed(self, event: events.Event) -> None:
        for output in self._engine.feed(event):
            if isinstance(output, WantReplyBody):
                # As with Chrome, it comes after the headers that trail the reply.
                self._wanted.setdefault(output.id, self._now)
            elif isinstance(output, WantRequestBody):
                body = _body(self._capture.request_bodies, output.id)
                self._feed(
                    events.RequestBody(output.id, body if body and len(body) <= MAX_BODY_BYTES else None)
                )
            elif not isinstance(output, Pending):
                self.findings.append(output)

    def _give_bodies_asked_before(self, time: float) -> None:
        """A reply that its page never reads is never reported finished."""
        while self._wanted and (oldest := next(iter(self._wanted.items())))[1] <= time:
            self._give_reply_body(oldest[0])

    def _give_reply_body(self, request_id: str) -> None:
        del self._wanted[request_id]
        body = _body(self._capture.reply_bodies, request_id)
        self.bodies_wanted += 1
        self.bodies_missing += body is None
        withheld = events.ReplyBody(request_id, None, withheld=True)
        self._feed(withheld if body is None else events.ReplyBody.of(request_id, body))


def _body(bodies: Mapping[str, Body], request_id: str) -> bytes | None:
    body = bodies.get(request_id)
    return body() if callable(body) else body
