"""Every piece of evidence that a reader can find. The tables in `whose/` and `outcome/` decide on it.

A piece's id is its name in lower case with hyphens. Logs and truefact.toml hold ids, so they never change.
"""

from enum import Enum, StrEnum

from msgspec import Struct


class Grade(StrEnum):
    PROOF = "proof"
    """What the user's rule, the status, the protocol or the browser itself says."""
    SIGN = "sign"
    """A name, a word, a class, a colour or a timing."""


class Side(StrEnum):
    """What it speaks for."""

    USER = "for a user's write"
    NOT_USER = "against a user's write"
    SUCCESS = "for success"
    FAILURE = "for failure"
    DOUBT = "for doubt"


_USER_PROOF, _USER_SIGN = (Grade.PROOF, Side.USER), (Grade.SIGN, Side.USER)
_OTHER_PROOF, _OTHER_SIGN = (Grade.PROOF, Side.NOT_USER), (Grade.SIGN, Side.NOT_USER)
_GOOD_PROOF, _GOOD_SIGN = (Grade.PROOF, Side.SUCCESS), (Grade.SIGN, Side.SUCCESS)
_BAD_PROOF, _BAD_SIGN = (Grade.PROOF, Side.FAILURE), (Grade.SIGN, Side.FAILURE)
_DOUBT_PROOF, _DOUBT_SIGN = (Grade.PROOF, Side.DOUBT), (Grade.SIGN, Side.DOUBT)


class Seen(Enum):
    __hash__ = object.__hash__  # Enum's own is written in Python, and the tables ask for it all the time.

    # Whose call it was: the request
    SENT = _USER_PROOF, "the browser sent something that can change data"
    RULE_JUDGES = _USER_PROOF, "your rule says to judge it"
    RULE_IGNORES = _OTHER_PROOF, "your rule says to ignore it"
    NO_USER_ACTION = _OTHER_PROOF, "Chrome saw no user action, and --only-user-actions is on"
    FORM_SUBMITTED = _USER_PROOF, "a form was submitted"
    PROTOCOL_WRITE = _USER_PROOF, "its method or protocol says that it changes something"
    PROTOCOL_READ = _OTHER_PROOF, "its protocol says that it only reads"
    PROTOCOL_HANDSHAKE = _OTHER_PROOF, "it is a step of its protocol's handshake"
    PROTOCOL_HEARTBEAT = _OTHER_PROOF, "it is its protocol's heartbeat"
    TOKEN_REFRESH = _OTHER_PROOF, "it renews an access token"
    BROWSER_REPORT = _OTHER_PROOF, "it is the browser's own report, as of a broken security policy"
    BEACON = _OTHER_PROOF, "it is a beacon, whose reply the page cannot read"
    VENDOR_PAYLOAD = _OTHER_PROOF, "it has an analytics vendor's or a development server's own format"
    BLOCKED = _OTHER_PROOF, "a content blocker stopped it"
    CALL_FAILED = _USER_PROOF, "it failed, so no name may hide it"
    CARRIES_TEXT = _USER_SIGN, "it carries what people type"
    NAMED_AS_WRITE = _USER_SIGN, "its name has a verb such as save or delete"
    NAMED_AS_READ = _OTHER_SIGN, "its name or fields suggest a search, a check or a preview"
    GIVES_RESULTS = _OTHER_SIGN, "it looks like a read, and its reply gives results"
    NAMED_AS_PRESENCE = _OTHER_SIGN, "it is named like a heartbeat or a presence notice"
    NAMED_AS_VIEW_STATE = _OTHER_SIGN, "its name or fields are those of a scroll position or a layout"
    MEASUREMENT = _OTHER_SIGN, "its name or fields are those of analytics or an error log"
    SESSION_PROBE = _OTHER_SIGN, "it carried nothing and was denied, as a check for a session is"

    # Whose call it was: the host
    TRACKER_HOST = _OTHER_SIGN, "its host is a known tracker's"
    THIRD_PARTY = _OTHER_SIGN, "its host is a third party's"
    UNKNOWN_HOST = _OTHER_SIGN, "nothing shows that its host is the app's backend"

    # Whose call it was: the moment
    PRESSED = _USER_PROOF, "a click or a key sent it"
    AFTER_INPUT = _USER_SIGN, "it came within seconds of a click or a key"
    RETRY = _USER_SIGN, "it repeats a write that failed"
    CARRIES_LINK_TOKEN = _USER_SIGN, "it sends a token from the page's address, as after a mailed link"
    WHILE_TYPING = _OTHER_SIGN, "it looks like a read, and the user was typing"
    WHILE_LOADING = _OTHER_SIGN, "the page was still loading, and nobody had touched it"
    NO_INPUT = _OTHER_SIGN, "no click or key came before it"
    DENIED_UNASKED = _OTHER_SIGN, "it is a POST that was denied, and no click or key came before it"
    REPEATS = _OTHER_SIGN, "the page repeats it by itself"

    # What came of it: the user's rule, the browser and the status
    RULE_SUCCESS = _GOOD_PROOF, "the reply matches your rule for success"
    RULE_FAILURE = _BAD_PROOF, "the reply matches your rule for failure"
    RULE_UNDECIDED = _DOUBT_PROOF, "the reply matches neither your success nor your failure"
    RULE_UNCHECKED = _DOUBT_PROOF, "your rule could not be checked"
    FAULT = _DOUBT_PROOF, "TrueFact failed while judging it"
    MOCK = _DOUBT_PROOF, "a test's mock answered"
    WORKER_ALONE = _DOUBT_PROOF, "a service worker answered by itself"
    NEVER_SENT = _BAD_PROOF, "the browser could not send it"
    CONNECTION_LOST = _BAD_PROOF, "the connection broke"
    ABORTED = _DOUBT_PROOF, "the page gave up before the answer"
    NO_ANSWER = _DOUBT_PROOF, "no answer came"
    CUT_SHORT = _DOUBT_PROOF, "observation ended before the answer"
    BODY_MISSING = _DOUBT_PROOF, "the reply's body could not be had"
    STATUS_OK = _GOOD_PROOF, "the status is a success"
    STATUS_QUEUED = _GOOD_PROOF, "the status says that it was queued"
    STATUS_REDIRECT = _GOOD_PROOF, "the server sent the browser on to another page"
    STATUS_REJECTED = _BAD_PROOF, "the status says that it was rejected"
    STATUS_DENIED = _BAD_PROOF, "the status says that permission was denied"
    STATUS_UNAVAILABLE = _BAD_PROOF, "the status says that the server could not take it"
    STATUS_SERVER_ERROR = _BAD_PROOF, "the status says that the server failed"
    STATUS_UNCLEAR = _DOUBT_PROOF, "its statuses tell neither success nor failure"
    TO_SIGN_IN = _BAD_SIGN, "it was redirected to a sign-in address"
    BACK_TO_SIGN_IN = _BAD_SIGN, "signing in led back to sign-in, with an error in the address"
    VIA_SIGN_IN = _DOUBT_SIGN, "a sign-in address is among its redirects"
    TO_ERROR_ADDRESS = _DOUBT_SIGN, "it was redirected to an address that names an error"

    # What came of it: the reply's data
    PROTOCOL_SUCCESS = _GOOD_PROOF, "its protocol or its success flag confirms it"
    PROTOCOL_ERROR = _BAD_PROOF, "its protocol or its error flag says that it failed"
    PROTOCOL_FORM_ERROR = _BAD_PROOF, "its framework reports errors in the form"
    NOTHING_MATCHED = _BAD_PROOF, "its protocol says that no row was changed"
    BOT_CHALLENGE = _BAD_PROOF, "a firewall's header says that it was challenged"
    PARTLY_FAILED = _DOUBT_PROOF, "some items of the batch failed"
    PENDING = _DOUBT_PROOF, "the reply says that the outcome is still to come"
    UPLOAD_UNFINISHED = _DOUBT_PROOF, "the upload has more parts to come"
    FURTHER_STEP = _DOUBT_PROOF, "the reply asks for a further step"
    SAVED_THING = _GOOD_PROOF, "the reply returns the saved thing"
    REPLY_SAYS_FAILED = _BAD_SIGN, "the reply's only message says that it failed"
    REPLY_HINTS_FAILURE = _DOUBT_SIGN, "a field, a count or a message in the reply may mean failure"
    REPLY_UNCLEAR = _DOUBT_SIGN, "the reply says neither that it succeeded nor that it failed"
    REPLY_UNREADABLE = _DOUBT_PROOF, "the reply is in a format that could not be read"
    FOREIGN_REPLY = _DOUBT_SIGN, "what answered does not look like the app's reply"

    # What came of it: the HTML of the reply
    HTML_SAYS_FAILED = _BAD_SIGN, "a new message in the reply's HTML says that it failed"
    HTML_ERROR_MARK = _DOUBT_SIGN, "the reply's HTML has a new error or warning, which may be about anything"
    HTML_SAYS_SUCCEEDED = _GOOD_SIGN, "a new message in the reply's HTML says that it succeeded"
    FORM_REFUSED = _BAD_SIGN, "the form came back with a new error"
    FORM_RETURNED = _DOUBT_SIGN, "the form came back with no mark"
    PASSWORD_ASKED = _BAD_SIGN, "a sign-in form appeared where there was none"
    PASSWORD_ASKED_AGAIN = _BAD_SIGN, "the sign-in form came back"

    # What came of it: what the page then showed
    PAGE_SAYS_FAILED = _BAD_SIGN, "a new message on the page says that it failed"
    PAGE_SHOWS_REPLY = _BAD_SIGN, "the page shows words from the reply as an error"
    PAGE_ERROR_MARK = _DOUBT_SIGN, "the page shows a new error or warning, which may be about anything"
    PAGE_SAYS_SUCCEEDED = _GOOD_SIGN, "a new message on the page says that it succeeded"
    PAGE_SIGNED_IN = _GOOD_SIGN, "after signing in, the page drew content and no sign-in form"
    PAGE_ASKS_AGAIN = _BAD_SIGN, "after signing in, the page drew the sign-in form again"
    UNKNOWN_FRAME = _DOUBT_SIGN, "a press sent a frame on a socket whose protocol is not known"
    ACTING_LINK = _DOUBT_SIGN, "the link looks like an action, and only a message can tell its outcome"
    BROWSER_REFUSED_FORM = _BAD_PROOF, "the browser found a field invalid, and sent nothing"
    PAGE_REFUSED_FORM = _BAD_SIGN, "the page marked the form as wrong, and sent nothing"
    NOTHING_HAPPENED = _DOUBT_SIGN, "a form's button was pressed, and nothing was sent or changed"

    # What came of it: later traffic
    JOB_DONE = _GOOD_PROOF, "a later message says that its job finished"
    JOB_FAILED = _BAD_PROOF, "a later message says that its job failed"
    JOB_WARNED = _DOUBT_SIGN, "its job sent a warning"
    RETRY_CONFLICT = _DOUBT_PROOF, "its retry met a conflict, after an attempt that may have applied"
    OUT_OF_ORDER = _DOUBT_SIGN, "an older save of the same thing was answered after it"

    # What came of it: what the server later gave for the same thing
    READ_BACK = _GOOD_PROOF, "a later read shows what was entered, or that the deleted thing is gone"
    OLD_VALUE_IN_RECORD = _BAD_PROOF, "a fresh read of that very record gives a changed field's old value"
    DIFFERS_ON_READ = _DOUBT_PROOF, "what the server gives back is not what was entered"
    STILL_THERE = _DOUBT_PROOF, "the deleted thing is still there under its id"
    SENT_EMPTY = _DOUBT_PROOF, "a field showed a value, and the request had it empty"
    SUBMITTED_AS_GET = (
        _DOUBT_SIGN,
        "the form went out as a plain GET, as it does before its script has loaded",
    )

    # What came of a step: what was declared
    PROBE_MET = _GOOD_PROOF, "your probe finds on the server what was not there before"
    EXPECTATION_MET = _GOOD_PROOF, "what you expected holds"
    EXPECTATION_UNMET = _BAD_PROOF, "what you expected does not hold"
    EXPECTATION_UNCHECKED = _DOUBT_PROOF, "what you expected could not be checked"
    ONLY_READ = _DOUBT_PROOF, "the step was declared as a read"

    # What came of a step: what its script saw
    NO_WRITE = _DOUBT_PROOF, "the step sent no write, so only the page can tell"
    PAGE_UNREADABLE = _DOUBT_PROOF, "the page could not be read"
    TARGET_MISSING = _BAD_PROOF, "the target is not on the page"
    TARGET_DISABLED = _BAD_PROOF, "the target is disabled"
    TARGET_COVERED = _BAD_PROOF, "something lies over the target"
    CLICK_INTERCEPTED = _DOUBT_PROOF, "something else took the click, and what followed may be its doing"
    LAST_PRESS_IGNORED = _DOUBT_SIGN, "what happened came before the step's last press"
    VALUE_SET = _GOOD_PROOF, "the field holds the value"
    VALUE_NOT_SET = _BAD_PROOF, "the field did not take the value"
    VALUE_DIFFERS = _DOUBT_SIGN, "the field holds something other than it was given"
    NAVIGATED = _GOOD_PROOF, "another page loaded"
    NAVIGATION_FAILED = _BAD_PROOF, "the next page did not load"
    CAPTCHA = _BAD_SIGN, "a captcha appeared"
    LOGIN_WALL = _BAD_SIGN, "a sign-in form appeared, which the step did not ask for"
    OTHER_REQUEST_FAILED = _DOUBT_SIGN, "a request that is not judged failed, and may be the step's"
    PAGE_WAITING = _DOUBT_SIGN, "the page is still busy, or has asked a question"
    PAGE_CHANGED = _GOOD_SIGN, "the page's content or state changed in answer"
    CHANGE_UNCLEAR = _DOUBT_SIGN, "something changed that does not tell, such as one unknown sentence"
    AMBIENT_CHANGE = _DOUBT_SIGN, "only what was changing anyway changed"

    def __init__(self, kind: tuple[Grade, Side], sentence: str) -> None:
        self.grade, self.side = kind
        self.sentence = sentence
        self.id = self.name.lower().replace("_", "-")


SEEN_BY_ID = {seen.id: seen for seen in Seen}


class Evidence(Struct, frozen=True):
    """`detail` is our own wording and goes into the log. `message` is the server's or the page's."""

    seen: Seen
    detail: str = ""
    message: str | None = None
    element: str = ""
    """For a message: where it stood, as a selector such as `div.toast.error`."""
    cue: str = ""
    """For a message: what gave it its meaning, such as `its class` or an entry of the lexicon."""

    @property
    def side(self) -> Side:
        return self.seen.side


class Decision(Struct, frozen=True):
    """How a table decided: the row's name, and all the evidence, with the piece that decided first."""

    row: str
    evidence: tuple[Evidence, ...]
