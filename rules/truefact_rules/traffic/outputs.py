"""What the rules give back: findings, and requests for bodies and for looks at a page."""

from collections.abc import Callable, Collection

from msgspec import Struct

from truefact_rules.base.evidence import Decision, Evidence
from truefact_rules.base.payload import Fields
from truefact_rules.base.verdict import Exclusion, Judgement, Routine, Verdict
from truefact_rules.traffic.content import Content
from truefact_rules.traffic.events import Source


class Sent(Struct, frozen=True, kw_only=True):
    """What was sent and from where, without its content."""

    method: str
    url: str
    began: float
    source: Source
    user_action: bool = False
    operation: str | None = None


class Attempt(Struct, frozen=True, kw_only=True):
    id: str
    sent: Sent
    ended: float
    judgement: Judgement
    status: int | None = None
    error: str | None = None
    redirects: tuple[tuple[int | None, str], ...] = ()
    """Each URL that it was sent on to, with the status found there."""
    dialect: str | None = None
    answered: float | None = None
    """When the page had its status."""
    request_ids: tuple[tuple[str, str], ...] = ()
    entries: Fields = ()
    """The first values that it sent, to be masked in any message that comes later. They are never stored."""
    content: Content | None = None
    """Only if the settings say to keep it."""

    @property
    def evidence(self) -> tuple[Evidence, ...]:
        return self.judgement.decision.evidence if self.judgement.decision else ()

    @property
    def has_failed(self) -> bool:
        """Whoever is to blame."""
        return self.judgement.verdict is Verdict.DID_NOT_LAND or (self.status or 0) >= 400

    def answered_by(self, later: "Attempt") -> bool:
        """Whether the page knew how this one had gone when it sent the other. A HAR's times are rough."""
        known = self.answered or self.ended
        return later.sent.began >= known - min(0.025, (known - self.sent.began) / 2)


class Write(Struct, frozen=True, kw_only=True):
    """A transaction's verdict. A later one with the same `number` supersedes it."""

    number: int
    judgement: Judgement
    attempts: tuple[Attempt, ...]
    attempt_count: int
    """Of a long series, `attempts` keeps only the first and the latest."""
    possible_duplicate: bool = False
    corrects: tuple[int, ...] = ()
    is_by_page: bool = False
    """Its message comes from what the page showed, and not from a reply."""
    deciding: int = -1
    """The place in `attempts` of the one whose evidence was judged."""
    whose: Decision | None = None

    @property
    def sent(self) -> Sent:
        return self.attempts[0].sent


class Background(Struct, frozen=True):
    """A call that the page made by itself. Its `number` comes from the same series as the writes'."""

    call: Write
    routine: Routine


class Pending(Struct, frozen=True):
    sent: Sent


class Excluded(Struct, frozen=True):
    sent: Sent
    rule: Exclusion
    whose: Decision | None = None


class OutOfScope(Struct, frozen=True):
    sent: Sent
    whose: Decision | None = None


class Gap(Struct, frozen=True):
    reason: str
    why: str
    target: str | None = None
    sent: Sent | None = None
    """The request, when the gap is about one."""
    time: float | None = None
    """When it happened, if that was not just now."""


class Confided(Struct, frozen=True):
    """What was entered in sensitive fields or sent as credentials, to be masked wherever it turns up."""

    values: tuple[str, ...]
    earlier: Collection[str] = ()
    """Addresses and text that the app had before the values were typed."""
    are_credentials: bool = False


class RuleFailed(Struct, frozen=True):
    error: Exception


class WantRequestBody(Struct, frozen=True):
    """To be answered with a `RequestBody`. A form's is gone once its navigation ends, so: `promptly`."""

    id: str
    promptly: bool = False


class WantReplyBody(Struct, frozen=True):
    """To be answered with a `ReplyBody`, which is whole once it has `length` bytes."""

    id: str
    length: int | None = None
    channel: str = ""
    """That of its `Fetched`, when it is not the request in hand."""


class WantLook(Struct, frozen=True):
    """To be answered with a `PageLooked` whenever the page changes in the next `seconds`."""

    target: str
    seconds: float
    at_once: bool = False
    """In the hope of a look that comes before a reply."""
    is_after_load: bool = False
    """No answer is awaited: it is only to learn what stands there."""


class WantPress(Struct, frozen=True):
    """To be answered with a `PressFound`. For a release, only a form that the browser refused counts."""

    tab: str
    began: float
    is_release: bool


Finding = Write | Background | Pending | Excluded | OutOfScope | Gap | Confided | RuleFailed
Output = Finding | WantRequestBody | WantReplyBody | WantLook | WantPress
Emit = Callable[[Output], None]
