"""Playing a capture to the rules, and answering their requests for bodies as Chrome would."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from truefact.watch.replay.file import CaptureFile
from truefact_rules.base.payload import MAX_BODY_BYTES
from truefact_rules.following.engine import Engine
from truefact_rules.following.flights import STRAGGLER_S
from truefact_rules.traffic import events
from truefact_rules.traffic.events import Event
from truefact_rules.traffic.outputs import (
    Finding,
    Gap,
    Output,
    Pending,
    WantLook,
    WantPress,
    WantReplyBody,
    WantRequestBody,
)
from truefact_rules.traffic.settings import Settings


class StoredBody(Struct, frozen=True):
    data: bytes = b""
    is_raw: bool = False
    attachment: str = ""
    """The file beside the capture that holds it, which is read only if the rules ask."""


class Capture(ABC):
    """What a capture file comes down to, whichever tool wrote it."""

    format: str
    browser = ""
    test: str | None = None

    def __init__(self, file: CaptureFile) -> None:
        self.file = file
        self.request_bodies: dict[str, StoredBody] = {}
        self.reply_bodies: dict[str, StoredBody] = {}
        self.gaps: dict[str, Gap] = {}

    @abstractmethod
    def events(self, engine: Engine) -> Iterable[events.Event]:
        """Each is fed to that engine before the next is drawn."""

    def answer(self, want: WantLook | WantPress) -> Event | None:
        """For a capture that shows its pages."""
        return None

    def step_at(self, time: float) -> str | None:
        """The action that led to a request at this time."""
        return None

    @property
    def caveats(self) -> list[str]:
        return []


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
        self.findings.extend(self._capture.gaps.values())

    def _feed(self, event: events.Event) -> None:
        self._deliver(self._engine.feed(event))

    def _deliver(self, outputs: Iterable[Output]) -> None:
        for output in outputs:
            if isinstance(output, WantReplyBody):
                # As with Chrome, it comes after the headers that trail the reply.
                self._wanted.setdefault(output.id, self._now)
            elif isinstance(output, WantRequestBody):
                body = self._read(self._capture.request_bodies.get(output.id))
                self._feed(
                    events.RequestBody(output.id, body if body and len(body) <= MAX_BODY_BYTES else None)
                )
            elif isinstance(output, WantLook | WantPress):
                if answer := self._capture.answer(output):
                    self._feed(answer)
            elif not isinstance(output, Pending):
                self.findings.append(replace(output, time=self._now) if isinstance(output, Gap) else output)

    def _give_bodies_asked_before(self, time: float) -> None:
        """A reply that its page never reads is never reported finished."""
        while self._wanted and (oldest := next(iter(self._wanted.items())))[1] <= time:
            self._give_reply_body(oldest[0])

    def _give_reply_body(self, request_id: str) -> None:
        del self._wanted[request_id]
        stored = self._capture.reply_bodies.get(request_id)
        body = self._read(stored)
        self.bodies_wanted += 1
        self.bodies_missing += body is None
        if stored is None or body is None:
            self._feed(events.ReplyBody(request_id, None, withheld=True))
        else:
            self._feed(events.ReplyBody.of(request_id, body, is_raw=stored.is_raw))

    def _read(self, body: StoredBody | None) -> bytes | None:
        if body and body.attachment:
            return self._capture.file.attachment(body.attachment, MAX_BODY_BYTES + 1)
        return body.data if body else None
