"""What came of a write. This table alone gives a verdict, and gives it again whenever evidence is added.

1. The first row whose evidence was found decides.
2. Proofs come before signs. So no sign overrules the user's rule, or a reply that returns the saved thing.
3. Marks alone never accuse. Against a 2xx it takes words that say that this action failed, a message that
   the reply itself carried, or the form coming back refused. A colour or a class only casts doubt.
4. Signs that disagree cast doubt.
5. A status earns landed only when nothing above it applies, so a reply has to be read and understood first.
6. A step's expectations are the user's rule too. But a page can show success falsely, so only a probe, which
   asks the server, outweighs a write that failed or is unfinished.
"""

from collections.abc import Collection

from truefact_rules.base.evidence import Decision, Evidence, Seen, Side
from truefact_rules.base.table import Row, first_match
from truefact_rules.base.verdict import Judgement, Reason, Verdict

_SAYS_SUCCEEDED = Seen.HTML_SAYS_SUCCEEDED, Seen.PAGE_SAYS_SUCCEEDED
_SAYS_FAILED = (
    Seen.TO_SIGN_IN,
    Seen.REPLY_SAYS_FAILED,
    Seen.FORM_REFUSED,
    Seen.HTML_SAYS_FAILED,
    Seen.PASSWORD_ASKED,
    Seen.PASSWORD_ASKED_AGAIN,
    Seen.PAGE_SAYS_FAILED,
    Seen.PAGE_SHOWS_REPLY,
)
_CONFIRMED = Seen.PROTOCOL_SUCCESS, Seen.JOB_DONE
_DOES_NOT_TELL = (
    Seen.BODY_MISSING,
    Seen.REPLY_UNCLEAR,
    Seen.REPLY_UNREADABLE,
    Seen.FORM_RETURNED,
    Seen.PENDING,
    Seen.UNKNOWN_FRAME,
    Seen.ACTING_LINK,
    Seen.NO_WRITE,
)
_NOT_THE_STEPS = Seen.CLICK_INTERCEPTED, Seen.LAST_PRESS_IGNORED

TABLE: tuple[Row[Reason], ...] = (
    Row(
        "your-expectation",
        "What you expected of the step does not hold, or your probe finds it on the server.",
        {Seen.EXPECTATION_UNMET: Reason.EXPECTATION_UNMET, Seen.PROBE_MET: Reason.EXPECTATION_MET},
    ),
    Row(
        "not-checked",
        "What you expected could not be checked, and nothing speaks of failure.",
        {Seen.EXPECTATION_UNCHECKED: Reason.PROBE_FAILED},
        unless=[each for each in Seen if each.side is Side.FAILURE],
    ),
    Row(
        "your-rule",
        "Your rule says what the reply means.",
        {
            Seen.RULE_FAILURE: Reason.DECLARED_FAILURE,
            Seen.RULE_SUCCESS: Reason.DECLARED_SUCCESS,
            Seen.RULE_UNDECIDED: Reason.UNCLEAR_REPLY,
            Seen.RULE_UNCHECKED: Reason.UNREADABLE_REPLY,
        },
        unless=_NOT_THE_STEPS,
    ),
    Row(
        "maybe-not-a-write",
        "It failed, but it may not have been the user's write.",
        {
            Seen.NAMED_AS_READ: Reason.FAILED_READ,
            Seen.WHILE_LOADING: Reason.FAILED_ON_ARRIVAL,
            Seen.NAMED_AS_PRESENCE: Reason.UNATTRIBUTED_FAILURE,
            Seen.NAMED_AS_VIEW_STATE: Reason.UNATTRIBUTED_FAILURE,
            Seen.MEASUREMENT: Reason.UNATTRIBUTED_FAILURE,
            Seen.DENIED_UNASKED: Reason.UNATTRIBUTED_DENIAL,
            Seen.NO_INPUT: Reason.UNATTRIBUTED_FAILURE,
        },
    ),
    Row(
        "partly-applied",
        "Some of it, or an earlier attempt, may have applied.",
        {Seen.PARTLY_FAILED: Reason.PARTLY_FAILED, Seen.RETRY_CONFLICT: Reason.CONFLICT_AFTER_RETRY},
    ),
    Row(
        "refused",
        "The browser, the status or the protocol says that it failed.",
        {
            Seen.BROWSER_REFUSED_FORM: Reason.VALIDATION_ERROR,
            Seen.NEVER_SENT: Reason.NEVER_SENT,
            Seen.CONNECTION_LOST: Reason.CONNECTION_LOST,
            Seen.BOT_CHALLENGE: Reason.BOT_CHALLENGE,
            Seen.STATUS_DENIED: Reason.DENIED,
            Seen.STATUS_REJECTED: Reason.REJECTED,
            Seen.STATUS_UNAVAILABLE: Reason.UNAVAILABLE,
            Seen.STATUS_SERVER_ERROR: Reason.SERVER_ERROR,
            Seen.PROTOCOL_ERROR: Reason.ERROR_REPLY,
            Seen.PROTOCOL_FORM_ERROR: Reason.FORM_ERROR,
            Seen.NOTHING_MATCHED: Reason.NOTHING_MATCHED,
            Seen.JOB_FAILED: Reason.JOB_FAILED,
        },
    ),
    Row(
        "unfinished",
        "No server was seen to finish it.",
        {
            Seen.FAULT: Reason.RULE_ERROR,
            Seen.MOCK: Reason.MOCKED,
            Seen.WORKER_ALONE: Reason.SERVICE_WORKER_ONLY,
            Seen.ABORTED: Reason.ABORTED,
            Seen.NO_ANSWER: Reason.NO_ANSWER,
            Seen.CUT_SHORT: Reason.CUT_SHORT,
            Seen.UPLOAD_UNFINISHED: Reason.UPLOAD_UNFINISHED,
            Seen.FURTHER_STEP: Reason.FURTHER_STEP,
        },
    ),
    Row("overwritten", "An older save may have overwritten it.", {Seen.OUT_OF_ORDER: Reason.OUT_OF_ORDER}),
    Row(
        "not-kept",
        "The server gave no error, but what it later gives is not what was entered.",
        {
            Seen.OLD_VALUE_IN_RECORD: Reason.NOT_KEPT,
            Seen.DIFFERS_ON_READ: Reason.MAYBE_NOT_KEPT,
            Seen.STILL_THERE: Reason.MAYBE_NOT_KEPT,
            Seen.SENT_EMPTY: Reason.SENT_EMPTY,
            Seen.SUBMITTED_AS_GET: Reason.SUBMITTED_AS_GET,
        },
        unless=(*_SAYS_FAILED, Seen.PENDING),
    ),
    Row(
        "kept",
        "A later read shows what was entered, the form did not come back, and no message objects.",
        {Seen.READ_BACK: Reason.KEPT},
        # A duplicate is refused because what was entered is there already.
        unless=(
            *_SAYS_FAILED,
            Seen.FORM_RETURNED,
            Seen.REPLY_HINTS_FAILURE,
            Seen.HTML_ERROR_MARK,
            Seen.TO_ERROR_ADDRESS,
        ),
    ),
    Row(
        "saved-thing",
        "The reply returns the saved thing, and nothing in the reply objects.",
        {Seen.EXPECTATION_MET: Reason.EXPECTATION_MET, Seen.SAVED_THING: Reason.ACCEPTED},
        needs=[(Seen.SAVED_THING,)],
        unless=(Seen.REPLY_HINTS_FAILURE, *_DOES_NOT_TELL, *_NOT_THE_STEPS, Seen.VALUE_DIFFERS),
    ),
    Row(
        "says-failed",
        "The reply says that it failed, or the form or sign-in came back, and nothing says otherwise.",
        {
            Seen.TO_SIGN_IN: Reason.SIGN_IN_REQUIRED,
            Seen.REPLY_SAYS_FAILED: Reason.ERROR_REPLY,
            Seen.FORM_REFUSED: Reason.FORM_ERROR,
            Seen.HTML_SAYS_FAILED: Reason.FORM_ERROR,
            Seen.PASSWORD_ASKED: Reason.SIGN_IN_REQUIRED,
            Seen.PASSWORD_ASKED_AGAIN: Reason.SIGN_IN_FAILED,
            Seen.BACK_TO_SIGN_IN: Reason.SIGN_IN_FAILED,
        },
        unless=(Seen.HTML_SAYS_SUCCEEDED,),
    ),
    Row(
        "page-says-failed",
        "The page then says that it failed, and neither the page nor the reply says otherwise.",
        {
            Seen.PAGE_ASKS_AGAIN: Reason.SIGN_IN_FAILED,
            Seen.PAGE_SAYS_FAILED: Reason.PAGE_ERROR,
        },
        unless=(*_SAYS_SUCCEEDED, *_CONFIRMED, Seen.SAVED_THING),
    ),
    Row(
        "reply-shown-as-error",
        "The reply does not say that it succeeded, and the page shows its words as an error.",
        {Seen.PAGE_SHOWS_REPLY: Reason.PAGE_ERROR},
        needs=[(Seen.REPLY_HINTS_FAILURE, *_DOES_NOT_TELL)],
        unless=(*_SAYS_SUCCEEDED, *_CONFIRMED, Seen.SAVED_THING),
    ),
    Row(
        "as-expected",
        "The page shows what you expected, and no request failed or is unfinished.",
        {Seen.EXPECTATION_MET: Reason.EXPECTATION_MET},
        unless=(Seen.PENDING, Seen.FOREIGN_REPLY, Seen.OTHER_REQUEST_FAILED),
    ),
    Row(
        "stopped",
        "The page stopped it, and no request was sent.",
        {
            Seen.TARGET_COVERED: Reason.TARGET_COVERED,
            Seen.TARGET_DISABLED: Reason.TARGET_DISABLED,
            Seen.TARGET_MISSING: Reason.TARGET_MISSING,
            Seen.CAPTCHA: Reason.CAPTCHA,
            Seen.LOGIN_WALL: Reason.LOGIN_WALL,
            Seen.VALUE_NOT_SET: Reason.VALUE_NOT_SET,
            Seen.PAGE_REFUSED_FORM: Reason.VALIDATION_ERROR,
            Seen.NAVIGATION_FAILED: Reason.NAVIGATION_FAILED,
        },
        needs=[(Seen.NO_WRITE, Seen.UNKNOWN_FRAME, Seen.PAGE_REFUSED_FORM)],
        unless=(Seen.VALUE_SET,),
    ),
    Row(
        "step-in-doubt",
        "What happened may not be what the step was meant to do, or is not over.",
        dict.fromkeys(
            (
                *_NOT_THE_STEPS,
                Seen.VALUE_DIFFERS,
                Seen.OTHER_REQUEST_FAILED,
                Seen.PAGE_WAITING,
                Seen.CHANGE_UNCLEAR,
            ),
            Reason.UNCLEAR_CHANGE,
        ),
    ),
    Row(
        "in-doubt",
        "Something speaks of failure, but not surely.",
        {
            Seen.REPLY_HINTS_FAILURE: Reason.UNCLEAR_REPLY,
            Seen.REPLY_SAYS_FAILED: Reason.UNCLEAR_REPLY,
            Seen.STATUS_UNCLEAR: Reason.UNCLEAR_REPLY,
            Seen.JOB_WARNED: Reason.DOUBTFUL_MARK,
            Seen.FORM_REFUSED: Reason.DOUBTFUL_MARK,
            Seen.HTML_SAYS_FAILED: Reason.DOUBTFUL_MARK,
            Seen.PAGE_SAYS_FAILED: Reason.UNCLEAR_CHANGE,
            Seen.NOTHING_HAPPENED: Reason.NO_CHANGE,
        },
    ),
    Row("job-done", "Its queued job finished.", {Seen.JOB_DONE: Reason.CONFIRMED}),
    Row(
        "confirmed",
        "The protocol or a new message in the reply says that it succeeded.",
        dict.fromkeys((Seen.PROTOCOL_SUCCESS, Seen.HTML_SAYS_SUCCEEDED), Reason.CONFIRMED),
        unless=(Seen.BODY_MISSING, Seen.PENDING),
    ),
    Row(
        "marked",
        "A colour, a class or an address looks like an error, with no words that say so.",
        {
            Seen.HTML_ERROR_MARK: Reason.DOUBTFUL_MARK,
            Seen.TO_ERROR_ADDRESS: Reason.DOUBTFUL_MARK,
            Seen.VIA_SIGN_IN: Reason.UNCLEAR_REPLY,
            Seen.FOREIGN_REPLY: Reason.FOREIGN_REPLY,
        },
    ),
    Row(
        "page-marked",
        "The page then shows something like an error, with no words that say so, and no success.",
        dict.fromkeys(
            (Seen.PAGE_SHOWS_REPLY, Seen.PAGE_ERROR_MARK, Seen.CAPTCHA, Seen.LOGIN_WALL),
            Reason.UNCLEAR_CHANGE,
        ),
        unless=(Seen.PAGE_SAYS_SUCCEEDED, Seen.VALUE_SET),
    ),
    Row(
        "page-confirms",
        "No reply tells, and the page then shows that it succeeded.",
        {
            Seen.PAGE_SAYS_SUCCEEDED: Reason.PAGE_CONFIRMED,
            Seen.PAGE_SIGNED_IN: Reason.PAGE_CONFIRMED,
            Seen.VALUE_SET: Reason.VALUE_SET,
            Seen.NAVIGATED: Reason.NAVIGATED,
            Seen.PAGE_CHANGED: Reason.PAGE_CHANGED,
        },
        needs=[_DOES_NOT_TELL],
    ),
    Row(
        "does-not-tell",
        "Neither a reply nor the page tells.",
        {
            Seen.PENDING: Reason.AWAITING_COMPLETION,
            Seen.BODY_MISSING: Reason.UNREADABLE_REPLY,
            Seen.REPLY_UNREADABLE: Reason.UNREADABLE_REPLY,
            Seen.REPLY_UNCLEAR: Reason.UNCLEAR_REPLY,
            Seen.FORM_RETURNED: Reason.FORM_RETURNED,
            Seen.ACTING_LINK: Reason.UNCLEAR_CHANGE,
            Seen.UNKNOWN_FRAME: Reason.UNCLEAR_CHANGE,
            Seen.ONLY_READ: Reason.NOT_A_WRITE,
            Seen.PAGE_UNREADABLE: Reason.PAGE_UNREADABLE,
            Seen.AMBIENT_CHANGE: Reason.AMBIENT_CHANGE,
            Seen.NO_WRITE: Reason.NO_CHANGE,
        },
    ),
    Row(
        "accepted",
        "The status is a success, and the reply was read and has nothing against it.",
        {
            Seen.STATUS_QUEUED: Reason.QUEUED,
            Seen.STATUS_REDIRECT: Reason.REDIRECTED,
            Seen.STATUS_OK: Reason.ACCEPTED,
        },
    ),
)


def decide_outcome(evidence: Collection[Evidence], switched_off: Collection[Seen] = ()) -> Judgement:
    match = first_match(TABLE, evidence, switched_off)
    if match is None:
        return Judgement(Reason.UNCLEAR_REPLY, "no evidence tells", decision=Decision("", tuple(evidence)))
    reason, decision = match
    deciding = decision.evidence[0]
    if deciding.message or reason.verdict is Verdict.LANDED:
        return Judgement(reason, deciding.detail, deciding.message, decision)
    # A status has no words of its own, so the reply's are shown with it.
    said = (each.message for each in decision.evidence if each.side is not Side.SUCCESS)
    return Judgement(reason, deciding.detail, next(filter(None, said), None), decision)
