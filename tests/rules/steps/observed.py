"""Steps built by hand. The page has been open since 0, and the click comes at 100."""

from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.verdict import Reason
from truefact_rules.outcome.table import decide_outcome
from truefact_rules.steps.causes import shape_of
from truefact_rules.steps.decide import decide
from truefact_rules.steps.effects import effects_of
from truefact_rules.steps.expect import ExpectationCheck, parse_expectations
from truefact_rules.steps.reading import Frame, Input, Mutation, TabReading, TreeLine
from truefact_rules.steps.step import ObservedStep, SeenRequest
from truefact_rules.steps.waits import settles_at
from truefact_rules.traffic.events import Source
from truefact_rules.traffic.outputs import Attempt, Sent, Write

SHOP = "https://shop.example"
CLICKED = 100.0
AT_ONCE = Mutation(CLICKED, direct=True, ever_direct=True)
EVIDENCE_FOR = {
    Reason.ACCEPTED: Seen.STATUS_OK,
    Reason.REJECTED: Seen.STATUS_REJECTED,
    Reason.SERVER_ERROR: Seen.STATUS_SERVER_ERROR,
    Reason.ABORTED: Seen.ABORTED,
    Reason.FORM_RETURNED: Seen.FORM_RETURNED,
    Reason.JOB_FAILED: Seen.JOB_FAILED,
    Reason.MOCKED: Seen.MOCK,
    Reason.OUT_OF_ORDER: Seen.OUT_OF_ORDER,
    Reason.UNCLEAR_REPLY: Seen.REPLY_UNCLEAR,
}


def page(*lines, url=SHOP + "/cart", document="first", **more):
    return TabReading("tab", (Frame(url, document=document, lines=lines, id="tab", **more),))


def line(text, role="text", mutation=AT_ONCE, **more):
    return TreeLine(role, text, mutation=mutation, **more)


def event(kind="click", at=CLICKED, label='button "Pay"', **more):
    return Input(kind, at, at + 0.004, label, tab="tab", document="first", **more)


def post(path="/orders", reason=Reason.ACCEPTED, at=CLICKED + 0.002):
    """A reason of None is unanswered, and a list is the evidence itself."""
    return path, reason, at


def expected(kind, met, **more):
    given = {"text": {"matches": "Placed"}, "probe": {"get": "/orders"}}[kind]
    return ExpectationCheck(parse_expectations({"kind": kind, **given})[0], met, **more)


def observed(
    after=None, before=None, *, posts=(), inputs=None, now=CLICKED + 10, began=CLICKED - 0.05, **more
):
    requests, writes, unanswered = [], [], []
    for number, (path, reason, at) in enumerate(sorted(posts, key=lambda each: each[2])):
        url, ended = SHOP + path, at + 0.02 if reason else None
        shape = shape_of("POST", url, "")
        requests.append(SeenRequest(method="POST", url=url, shape=shape, began=at, ended=ended, tab="tab"))
        sent = Sent(method="POST", url=url, began=at, source=Source())
        if reason is None:
            unanswered.append(sent)
        elif at >= began:
            found = reason if isinstance(reason, list) else [EVIDENCE_FOR[reason]]
            judgement = decide_outcome(map(Evidence, found))
            attempt = Attempt(id=str(number), sent=sent, ended=ended, judgement=judgement)
            writes.append(
                Write(number=number, judgement=attempt.judgement, attempts=(attempt,), attempt_count=1)
            )
    return ObservedStep(
        before=before or page(),
        after=after or before or page(),
        began=began,
        acted=CLICKED + 0.01,
        now=now,
        inputs=(event(),) if inputs is None else tuple(inputs),
        requests=tuple(requests),
        writes=tuple(writes),
        open_writes=tuple(unanswered),
        **more,
    )


def decided(step):
    return decide(effects_of(step))


def is_settled(step):
    return step.now >= settles_at(effects_of(step), decided(step))


def reason_for(*pages, **more):
    return decided(observed(*pages, **more)).judgement.reason.code
