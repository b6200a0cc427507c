"""The three verdicts, and the one table of reasons that lead to them."""

from enum import Enum, StrEnum

from msgspec import Struct

from truefact_rules.base.evidence import Decision


class Verdict(StrEnum):
    LANDED = "landed"
    DID_NOT_LAND = "did-not-land"
    INCONCLUSIVE = "inconclusive"


_YES, _NO, _UNSURE = Verdict.LANDED, Verdict.DID_NOT_LAND, Verdict.INCONCLUSIVE


class Reason(Enum):
    """Why a write got its verdict. The code is the name in lower case with hyphens, and never changes."""

    # The wire
    ACCEPTED = _YES, "the server accepted it"
    REDIRECTED = _YES, "the server accepted it and redirected"
    CONFIRMED = _YES, "the reply confirms it"
    QUEUED = _YES, "the server queued it"
    DECLARED_SUCCESS = _YES, "the reply matches your rule for success"
    REJECTED = _NO, "the server rejected it"
    DENIED = _NO, "the server denied permission"
    NEVER_SENT = _NO, "it never reached the server"
    UNAVAILABLE = _NO, "the server could not take it"
    SERVER_ERROR = _NO, "the server failed"
    CONNECTION_LOST = _NO, "the connection broke after it was sent"
    ERROR_REPLY = _NO, "the reply says it failed"
    FORM_ERROR = _NO, "the page came back with a new error"
    SIGN_IN_REQUIRED = _NO, "it bounced to sign-in"
    SIGN_IN_FAILED = _NO, "the password field came back"
    BOT_CHALLENGE = _NO, "a bot challenge stopped it"
    NOTHING_MATCHED = _NO, "the reply says nothing was changed"
    JOB_FAILED = _NO, "its queued job failed"
    DECLARED_FAILURE = _NO, "the reply matches your rule for failure"
    ABORTED = _UNSURE, "the page gave up before the answer, and the server may have run it"
    NO_ANSWER = _UNSURE, "no answer came"
    CUT_SHORT = _UNSURE, "it was still unanswered when observation ended"
    SERVICE_WORKER_ONLY = _UNSURE, "a service worker answered, and no server was seen to"
    PARTLY_FAILED = _UNSURE, "part of the batch failed"
    FORM_RETURNED = _UNSURE, "the form came back with no mark of success or failure"
    DOUBTFUL_MARK = _UNSURE, "the page shows a mark that may or may not mean failure"
    UNREADABLE_REPLY = _UNSURE, "the reply should tell but could not be read"
    UNCLEAR_REPLY = _UNSURE, "the reply does not tell"
    UNATTRIBUTED_DENIAL = _UNSURE, "it was denied, but no user action shows that it was a write"
    UNATTRIBUTED_FAILURE = _UNSURE, "it failed, but it may have been a call of the page's own"
    CONFLICT_AFTER_RETRY = _UNSURE, "the retry met a conflict, so an earlier attempt may have applied"
    AWAITING_COMPLETION = _UNSURE, "the server has not finished it"
    UPLOAD_UNFINISHED = _UNSURE, "the upload was begun and not finished"
    MOCKED = _UNSURE, "a mock answered, and no server was seen to"
    FOREIGN_REPLY = _UNSURE, "what answered does not look like the app's reply to it"
    FURTHER_STEP = _UNSURE, "the reply asks for a further step"
    OUT_OF_ORDER = _UNSURE, "an older save was answered after it, and may have overwritten it"
    POLL_FAILED = _UNSURE, "it was started, and the poll for its outcome failed"
    FAILED_READ = _UNSURE, "it is named like a read, but it failed, so nothing shows that it was one"
    FAILED_ON_ARRIVAL = _UNSURE, "the page that the user went to sent it while loading, and it failed"
    KEPT = _YES, "the server kept it"
    NOT_KEPT = _NO, "the server acknowledged it and did not keep it"
    MAYBE_NOT_KEPT = _UNSURE, "the server acknowledged it, but may not have kept it"
    SENT_EMPTY = _UNSURE, "what the page showed was not sent"
    SUBMITTED_AS_GET = _UNSURE, "the form went out as a plain GET, probably before its script had loaded"
    RULE_ERROR = _UNSURE, "TrueFact failed while judging it"

    # The page
    EXPECTATION_MET = _YES, "every declared expectation holds"
    PAGE_CONFIRMED = _YES, "the page confirms it"
    PAGE_CHANGED = _YES, "the page changed in answer to it"
    NAVIGATED = _YES, "the browser reached a new page"
    VALUE_SET = _YES, "the field holds the value"
    EXPECTATION_UNMET = _NO, "a declared expectation does not hold"
    TARGET_MISSING = _NO, "the target is not on the page, and nothing was sent"
    TARGET_DISABLED = _NO, "the target is disabled, and nothing was sent"
    TARGET_COVERED = _NO, "something covers the target, and nothing was sent"
    VALIDATION_ERROR = _NO, "validation stopped the form"
    LOGIN_WALL = _NO, "a sign-in wall appeared"
    CAPTCHA = _NO, "a captcha appeared"
    PAGE_ERROR = _NO, "the page answered with a new error"
    VALUE_NOT_SET = _NO, "the field did not take the value"
    NAVIGATION_FAILED = _NO, "the page did not load"
    NO_CHANGE = _UNSURE, "nothing was sent and nothing changed"
    AMBIENT_CHANGE = _UNSURE, "only what was changing anyway changed"
    UNCLEAR_CHANGE = _UNSURE, "what the page shows does not tell"
    PROBE_FAILED = _UNSURE, "a declared expectation could not be checked"
    PAGE_UNREADABLE = _UNSURE, "the page could not be read"
    NOT_A_WRITE = _UNSURE, "it only read, so there is nothing to land"

    # Read-back and contracts
    READ_BACK_MATCHED = _YES, "reading back shows what was expected"
    CONTRACT_MET = _YES, "the tool's contract holds"
    READ_BACK_MISMATCH = _NO, "reading back does not show what was expected"
    CONTRACT_BROKEN = _NO, "the tool's contract does not hold"
    NO_EXPECTATION = _UNSURE, "nothing was declared to expect"
    READ_FAILED = _UNSURE, "reading back failed"
    COULD_NOT_VERIFY = _UNSURE, "the tool's contract could not be verified"

    # Claims against pages. These are `read` records, which never count towards a run's verdict.
    CLAIM_SUPPORTED = _YES, "the page supports the claim"
    CLAIM_CONTRADICTED = _NO, "the page contradicts the claim"
    CLAIM_NEEDS_REVIEW = _UNSURE, "the page seems to support the claim, but it needs review"
    CLAIM_UNSUPPORTED = _UNSURE, "the page does not settle the claim"

    def __init__(self, verdict: Verdict, wording: str) -> None:
        self.verdict = verdict
        self.wording = wording
        self.code = self.name.lower().replace("_", "-")


class Judgement(Struct, frozen=True):
    """A reason with its particulars.

    `detail` is our own wording and goes into the log. `message` is the server's or the page's.
    """

    reason: Reason
    detail: str = ""
    message: str | None = None
    decision: Decision | None = None
    """The row and the evidence, where the outcome table gave it."""

    @property
    def verdict(self) -> Verdict:
        return self.reason.verdict

    @property
    def may_have_applied(self) -> bool:
        return self.reason in (Reason.SERVER_ERROR, Reason.CONNECTION_LOST)

    @property
    def retryable(self) -> bool:
        """Whether repeating cannot apply a write twice."""
        return self.reason is Reason.VALUE_NOT_SET

    @property
    def why(self) -> str:
        sentence = f"{self.reason.wording}: {self.detail}" if self.detail else self.reason.wording
        if self.may_have_applied:
            return f"{sentence}; it may have applied, so check before repeating"
        return sentence


class Routine(StrEnum):
    """The kinds of call that a page makes by itself."""

    START_UP = "start-up"
    POLL = "poll"
    PRESENCE = "presence"
    VIEW_STATE = "view-state"
    LOOK_UP = "look-up"


class Exclusion(StrEnum):
    """The rules by which a request that looks like a write is counted and not judged."""

    BEACON = "beacon"
    CSP_REPORT = "csp-report"
    TELEMETRY = "telemetry"
    TOKEN_REFRESH = "token-refresh"
    BLOCKED_BACKGROUND = "blocked-background"
    HEARTBEAT = "heartbeat"
    READ = "read"
    NEGOTIATION = "negotiation"
    AUTH_PROBE = "auth-probe"
    NO_USER_ACTION = "no-user-action"
    IGNORED = "ignored"
