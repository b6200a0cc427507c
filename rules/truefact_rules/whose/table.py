"""Whose call it was. This table alone says so, and says it again if a click or a repeat is heard later.

1. The first row whose evidence was found decides.
2. Only a proof keeps a call from being followed to its outcome: the first three rows.
3. A sign never hides. A failed call to the app that a press sent, or that carries what the user typed, is the
   user's write. Where its name suggests otherwise it may be one, and so is inconclusive.
4. That no user was seen is never enough against a call that looks meant.
"""

from collections.abc import Collection, Iterable
from enum import Enum

from truefact_rules.base.evidence import Decision, Evidence, Seen
from truefact_rules.base.table import Row, first_match
from truefact_rules.base.verdict import Exclusion, Routine


class Owner(Enum):
    USER = "the user's write"
    MAYBE_USER = "maybe the user's write"
    UNKNOWN_SITE = "out of scope, and a gap if it fails"
    OTHER_SITE = "out of scope"


Whose = Owner | Routine | Exclusion

_FAILED = (Seen.CALL_FAILED,)
_PROMPTED = Seen.PRESSED, Seen.AFTER_INPUT, Seen.FORM_SUBMITTED
_LOOKS_MEANT = Seen.PROTOCOL_WRITE, Seen.NAMED_AS_WRITE, Seen.CARRIES_TEXT
_HOUSEKEEPING: dict[Seen, Whose] = {
    Seen.MEASUREMENT: Exclusion.TELEMETRY,
    Seen.NAMED_AS_PRESENCE: Routine.PRESENCE,
    Seen.NAMED_AS_VIEW_STATE: Routine.VIEW_STATE,
}

TABLE: tuple[Row[Whose], ...] = (
    Row(
        "your-rule",
        "Your rule says whether to judge it.",
        {Seen.RULE_IGNORES: Exclusion.IGNORED, Seen.RULE_JUDGES: Owner.USER},
    ),
    Row(
        "no-write",
        "The browser, the protocol or a vendor's own format says that it is no write.",
        {
            Seen.BROWSER_REPORT: Exclusion.CSP_REPORT,
            Seen.PROTOCOL_HEARTBEAT: Exclusion.HEARTBEAT,
            Seen.TOKEN_REFRESH: Exclusion.TOKEN_REFRESH,
            Seen.VENDOR_PAYLOAD: Exclusion.TELEMETRY,
            Seen.TRACKER_HOST: Exclusion.TELEMETRY,
            Seen.PROTOCOL_HANDSHAKE: Exclusion.NEGOTIATION,
            Seen.PROTOCOL_READ: Exclusion.READ,
        },
    ),
    Row(
        "only-user-actions",
        "You asked to judge only what follows a user's action.",
        {Seen.NO_USER_ACTION: Exclusion.NO_USER_ACTION},
    ),
    Row(
        "beacon",
        "It is a beacon that saves nothing.",
        {Seen.BEACON: Exclusion.BEACON},
        unless=_LOOKS_MEANT,
    ),
    Row(
        "unknown-site",
        "It followed a user's action, but went to a host that may not be the app's.",
        {Seen.UNKNOWN_HOST: Owner.UNKNOWN_SITE},
        needs=[_PROMPTED],
        unless=(Seen.REPEATS, Seen.MEASUREMENT, Seen.WHILE_LOADING),
    ),
    Row(
        "other-site",
        "It went to a host that is not the app's.",
        dict.fromkeys((Seen.THIRD_PARTY, Seen.UNKNOWN_HOST), Owner.OTHER_SITE),
    ),
    Row(
        "stopped-unasked",
        "No press sent it, and it was blocked or only checked for a session.",
        {Seen.BLOCKED: Exclusion.BLOCKED_BACKGROUND, Seen.SESSION_PROBE: Exclusion.AUTH_PROBE},
        unless=(Seen.PRESSED, Seen.FORM_SUBMITTED),
    ),
    Row("poll", "The page repeats it by itself.", {Seen.REPEATS: Routine.POLL}),
    Row(
        "failed-read",
        "It looks like a read, but the user set it off and it failed.",
        {Seen.NAMED_AS_READ: Owner.MAYBE_USER},
        needs=[_FAILED, _PROMPTED],
    ),
    Row(
        "failed-with-text",
        "It carries what the user typed, and it failed.",
        {Seen.CARRIES_TEXT: Owner.USER},
        needs=[_FAILED, _PROMPTED],
    ),
    Row(
        "failed-housekeeping",
        "It looks like the page's own call, but a press sent it and it failed.",
        dict.fromkeys(_HOUSEKEEPING, Owner.MAYBE_USER),
        needs=[_FAILED, (Seen.PRESSED,)],
    ),
    Row(
        "read",
        "It looks like a read, and either gave results or came as the user typed.",
        {Seen.WHILE_TYPING: Routine.LOOK_UP, Seen.GIVES_RESULTS: Exclusion.READ},
    ),
    Row(
        "sent-by-user",
        "It is a form, a retry, or the end of what a link in a mail began.",
        dict.fromkeys((Seen.FORM_SUBMITTED, Seen.RETRY, Seen.CARRIES_LINK_TOKEN), Owner.USER),
    ),
    Row("housekeeping", "Its name or fields are those of the page's own calls.", _HOUSEKEEPING),
    Row(
        "failed-while-loading",
        "The page sent it while loading, but it looks meant and it failed.",
        {Seen.WHILE_LOADING: Owner.MAYBE_USER},
        needs=[_FAILED, _LOOKS_MEANT],
    ),
    Row("start-up", "The page sent it while loading.", {Seen.WHILE_LOADING: Routine.START_UP}),
    Row("denied-unasked", "No user was seen, and it was denied.", {Seen.DENIED_UNASKED: Owner.MAYBE_USER}),
    Row(
        "failed-unasked",
        "No user was seen and it does not look meant, but it failed.",
        {Seen.NO_INPUT: Owner.MAYBE_USER},
        needs=[_FAILED],
        unless=(*_LOOKS_MEANT, Seen.NAMED_AS_READ),
    ),
    Row(
        "unasked",
        "No user was seen, and it does not look meant.",
        {Seen.NO_INPUT: Routine.POLL},
        unless=_LOOKS_MEANT,
    ),
    Row(
        "write",
        "Nothing shows that it was not the user's.",
        dict.fromkeys((Seen.PRESSED, Seen.AFTER_INPUT, Seen.SENT), Owner.USER),
    ),
)


def decide_whose(evidence: Iterable[Evidence], switched_off: Collection[Seen] = ()) -> tuple[Whose, Decision]:
    sent = Evidence(Seen.SENT)
    return first_match(TABLE, (*evidence, sent), switched_off) or (Owner.USER, Decision("write", (sent,)))
