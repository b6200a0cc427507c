"""The log's format: each kind of record, and the evidence within it.

A field with no default is always written, and one left at its default never is.
"""

import time
from collections.abc import Sequence
from typing import Annotated, Any, Self

from msgspec import UNSET, Meta, Struct, UnsetType, field, json, to_builtins
from msgspec.structs import replace

from truefact_rules.base.evidence import Decision, Seen
from truefact_rules.base.verdict import Judgement, Verdict

FORMAT = 1
MAX_LINE_BYTES = 16 << 20
MAX_DEPTH = 200
MAX_SAFE_INTEGER = 2**53 - 1
NOT_JUDGED = "write-not-judged"

Json = dict[str, Any]


def timestamp(seconds: float | None = None) -> str:
    """ISO 8601 in UTC with milliseconds; the present by default."""
    whole, millis = divmod(round((time.time() if seconds is None else seconds) * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(whole))}.{millis:03d}Z"


class Digest(str):
    """A hash that we computed, and that redaction must not mistake for a token."""


class Code(str):
    """An id of our own. Redaction spares it: stars in it would give away a password such as "status"."""


class RequestId(str):
    """A server's name for a request. It looks like a token, and unlocks nothing."""


class LogPart(Struct, frozen=True, omit_defaults=True, rename="camel", gc=False):
    """How all that follows is spelt in the log."""


class RedirectEvidence(LogPart, frozen=True):
    """`status` is the one found at `url`."""

    status: int | None
    url: str


class AttemptEvidence(LogPart, frozen=True, kw_only=True):
    """It has a `method` and `url` where they differ from the first's, and ids if it did not decide."""

    started_at: str
    duration_ms: int
    status: int | None
    reason: str
    redirects: list[RedirectEvidence]
    error: str | None = None
    method: str | None = None
    url: str | None = None
    request_ids: dict[str, str] | None = None


class FieldEvidence(LogPart, frozen=True):
    """A field that a rule named. With no `value` it was not sent, unless there is a `doubt`."""

    path: str
    value: Any = UNSET
    doubt: str | None = None
    """Why the value is not the one that was sent: redacted, too-long or unread."""


class CallEvidence(LogPart, frozen=True):
    """What a request sent. A batch has one for each call."""

    fields: list[FieldEvidence]
    operation: str | None = None


class NetworkEvidence(LogPart, frozen=True, kw_only=True):
    """A transaction; or, with no `attempts`, where a request went. In a step's list each has a verdict."""

    method: str
    url: str
    tab: str | None = None
    page: str | None = None
    operation: str | None = None
    status: int | UnsetType | None = UNSET
    duration_ms: int | float | None = None
    attempts: list[AttemptEvidence] | None = None
    attempt_count: int | None = None
    dialect: str | None = None
    message: str | None = None
    request_ids: dict[str, str] | None = None
    """By header name, each given as a `RequestId`."""
    also_sent_to: "list[NetworkEvidence] | None" = None
    verdict: Verdict | None = None
    reason: str | None = None
    why: str | None = None
    sent: list[CallEvidence] | None = None
    content: Any = field(default=None, name="")
    """All that it sent, on its way to the rules. It is never stored."""

    @property
    def http_status(self) -> int | None:
        return None if self.status is UNSET else self.status


class ExpectationEvidence(LogPart, frozen=True):
    kind: str
    met: bool | None
    detail: str


class DialogEvidence(LogPart, frozen=True):
    type: str
    message: str
    accepted: bool | None


class ScreenshotEvidence(LogPart, frozen=True):
    """`sha256` is given as a `Digest`."""

    path: str
    sha256: str


class PageEvidence(LogPart, frozen=True, kw_only=True):
    """A check with no action has only `url_after` and `expectations`."""

    url_before: str | UnsetType | None = UNSET
    url_after: str | None
    tree_added: list[str] | None = None
    tree_removed: list[str] | None = None
    forms_before: Json | None = None
    forms_after: Json | None = None
    tabs_opened: int | None = None
    tabs_closed: int | None = None
    expectations: list[ExpectationEvidence]
    popups: list[str] | None = None
    dialogs: list[DialogEvidence] | None = None
    screenshot: ScreenshotEvidence | None = None


class ChangeEvidence(LogPart, frozen=True):
    path: str
    before: Any
    after: Any


class MismatchEvidence(LogPart, frozen=True):
    path: str
    expected: Any
    actual: Any


class ReadBackEvidence(LogPart, frozen=True, kw_only=True):
    before: Any
    after: Any
    changed: list[ChangeEvidence]
    mismatches: list[MismatchEvidence]
    expect: Any = UNSET
    held_before: bool | None = None
    before_error: str | None = None
    after_error: str | None = None


class ContractEvidence(LogPart, frozen=True, kw_only=True):
    tool: str
    expected: str
    actual: str
    message: str | None


class ClaimEvidence(LogPart, frozen=True, kw_only=True):
    """`text_hash` is given as a `Digest`."""

    text: str
    verdict: str
    reusable: bool
    confidence_band: str
    match_signals: Sequence[str]
    url: str
    retrieved_at: str
    text_hash: str


class FoundEvidence(LogPart, frozen=True):
    """One piece, by its id. Of a message, `element` is where it stood and `cue` what gave it meaning."""

    id: str
    detail: str = ""
    element: str = ""
    cue: str = ""


class DecisionEvidence(LogPart, frozen=True):
    """The row of a table that decided, and all that was found, with the deciding piece first."""

    row: str
    found: list[FoundEvidence]

    @classmethod
    def of(cls, decision: Decision | None) -> Self | None:
        if decision is None:
            return None
        found = [
            FoundEvidence(Code(each.seen.id), each.detail, each.element, each.cue)
            for each in decision.evidence
        ]
        return cls(Code(decision.row), found)


class Evidence(LogPart, frozen=True, kw_only=True):
    """A bracketed step lists its `transactions`, even if there are none; `network` is the deciding one."""

    network: NetworkEvidence | None = None
    transactions: list[NetworkEvidence] | None = None
    page: PageEvidence | None = None
    record: ReadBackEvidence | None = None
    contract: ContractEvidence | None = None
    claim: ClaimEvidence | None = None
    whose: DecisionEvidence | None = None
    outcome: DecisionEvidence | None = None

    @property
    def sole_request(self) -> NetworkEvidence | None:
        """The request that the record is about, unless it is about a step."""
        return self.network if self.transactions is None else None


class AgentClaim(LogPart, frozen=True):
    success: bool | None
    message: str


class LogRecord(LogPart, frozen=True, kw_only=True, tag_field="kind", tag=""):
    """By itself, a record of a kind from a later release.

    The Recorder gives `seq` and `hash` to each record that the log takes, and a `timestamp` to any without.
    """

    timestamp: str = ""
    supersedes: int | None = None
    seq: int | None = None
    hash: str = ""
    as_stored: Any = field(default=None, name="")
    """Its line, or that line's JSON."""

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def json(self) -> Json:
        """All of it as the log has it, with any fields that this release does not know."""
        if isinstance(self.as_stored, bytes):
            return json.decode(self.as_stored, type=Json)
        whole: Json = self.as_stored or to_builtins(self, enc_hook=str)
        return whole


class RunRecord(LogRecord, frozen=True, kw_only=True, tag="run"):
    format: int
    run: str
    tool: dict[str, str]
    source: str
    browser: str | None
    settings: Json
    actor: Json
    public_key: str | None


class SealRecord(LogRecord, frozen=True, kw_only=True, tag="seal"):
    format: int
    run: str
    verdict: Verdict
    counts: dict[str, int]
    corrected: int
    gaps: int
    excluded: dict[str, int]
    background: dict[str, int] | None = None
    out_of_scope: dict[str, int] | None = None


class ClaimRecord(LogRecord, frozen=True, tag="claim"):
    """What the agent said of the run as a whole."""

    agent_claim: AgentClaim | None = field(name="agent_claim")


class ObservedRecord(LogRecord, frozen=True, kw_only=True):
    """Something that happened in the run. With a `count`, it stands for that many, the last at `until`."""

    action: str = ""
    verdict: Verdict = Verdict.INCONCLUSIVE
    reason: str = ""
    why: str = ""
    evidence: Evidence = Evidence()
    count: Annotated[int, Meta(ge=0)] | None = None
    until: str | None = None
    test: str | None = None
    """The test of a suite during which it began."""
    step: str | None = None
    """The action in a suite or a trace that led to it."""

    @property
    def times(self) -> int:
        return 1 if self.count is None else self.count

    @property
    def was_read_back(self) -> bool:
        """Whether it landed, and a later read showed that it was stored."""
        outcome = self.evidence.outcome
        found = outcome.found if outcome and self.verdict is Verdict.LANDED else ()
        return any(each.id == Seen.READ_BACK.id for each in found)


class UnjudgedRecord(ObservedRecord, frozen=True, kw_only=True, tag="unjudged"):
    rule: str


class GapRecord(ObservedRecord, frozen=True, kw_only=True, tag="gap"):
    reason: str
    why: str
    target: str | None = None

    @classmethod
    def of(cls, reason: str, why: str, *, since: float | None = None, target: str | None = None) -> Self:
        """With `since`, a stretch of time that ends now; with `target`, the URL of what was not observed."""
        until = None if since is None else timestamp()
        return cls(timestamp=timestamp(since), reason=reason, why=why, until=until, target=target)

    @property
    def not_judged(self) -> bool:
        """Whether it is for a user's write that failed out of scope."""
        return self.reason == NOT_JUDGED


class JudgedRecord(ObservedRecord, frozen=True, kw_only=True):
    """What has a verdict. One that this release does not know is read as inconclusive."""

    action: str
    verdict: Verdict
    reason: str
    why: str
    retryable: bool
    may_have_applied: bool
    possible_duplicate: bool
    user_action: bool
    evidence: Evidence
    agent_claim: AgentClaim | None = field(name="agent_claim")
    corrects: int | None = None
    also_corrects: list[int] | None = None

    @classmethod
    def of(
        cls,
        action: str,
        judgement: Judgement,
        evidence: Evidence,
        *,
        began: float | None = None,
        agent_claim: AgentClaim | None = None,
        user_action: bool = True,
        possible_duplicate: bool = False,
    ) -> Self:
        """The claim joins here, after the judgement has been made without it."""
        return cls(
            timestamp=timestamp(began),
            action=action,
            possible_duplicate=possible_duplicate,
            user_action=user_action,
            evidence=replace(evidence, outcome=DecisionEvidence.of(judgement.decision)),
            agent_claim=agent_claim,
            **_said_by(judgement),
        )

    def rejudged(self, judgement: Judgement) -> Self:
        evidence = replace(self.evidence, outcome=DecisionEvidence.of(judgement.decision))
        return replace(self, evidence=evidence, **_said_by(judgement))

    def correcting(self, seqs: Sequence[int]) -> Self:
        return replace(self, corrects=seqs[0], also_corrects=list(seqs[1:]) or None) if seqs else self

    @property
    def corrected_seqs(self) -> list[int]:
        return [seq for seq in (self.corrects, *(self.also_corrects or ())) if seq is not None]


class WriteRecord(JudgedRecord, frozen=True, tag="write"):
    """One intended write. No other kind counts towards the run's verdict."""


class NavRecord(JudgedRecord, frozen=True, tag="nav"):
    """A bracketed navigation."""


class ReadRecord(JudgedRecord, frozen=True, tag="read"):
    """A bracketed read, or a checked claim."""


class BackgroundRecord(JudgedRecord, frozen=True, kw_only=True, tag="background"):
    routine: str = ""

    @property
    def failed(self) -> bool:
        return self.verdict is Verdict.DID_NOT_LAND and self.times > 0


STEP_KINDS: dict[str, type[JudgedRecord]] = {"write": WriteRecord, "nav": NavRecord, "read": ReadRecord}
KnownRecord = (
    RunRecord
    | SealRecord
    | ClaimRecord
    | GapRecord
    | UnjudgedRecord
    | WriteRecord
    | NavRecord
    | ReadRecord
    | BackgroundRecord
)


def _said_by(judgement: Judgement) -> Json:
    return {
        "verdict": judgement.verdict,
        "reason": judgement.reason.code,
        "why": judgement.why,
        "retryable": judgement.retryable,
        "may_have_applied": judgement.may_have_applied,
    }
