"""A step's verdict: declared expectations first, then the wire, then the page.

Two rules cut across that order. What the page shows never outweighs a request that failed or is unanswered;
only a probe can, since it asks the server. And an expectation that held before the step confirms nothing.
"""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.urls import path_of
from truefact_rules.base.verdict import Judgement, Reason, Verdict
from truefact_rules.steps import words
from truefact_rules.steps.account import Account, account_for
from truefact_rules.steps.appearance import (
    DECLARE,
    failure_beside,
    judge_arrival,
    judge_page,
    last_press_ignored,
    unclear,
)
from truefact_rules.steps.expect import ExpectationCheck
from truefact_rules.steps.mechanisms import cover, page_error, quoted, validation
from truefact_rules.steps.scene import Scene
from truefact_rules.steps.tones import LIVE, Tenor, is_content
from truefact_rules.steps.values import judge_values
from truefact_rules.steps.walls import is_bare, wall
from truefact_rules.traffic.outputs import Write
from truefact_rules.web.signin import is_sign_in_url

UNTOLD = (Reason.UNCLEAR_REPLY, Reason.UNREADABLE_REPLY, Reason.FORM_RETURNED, Reason.DOUBTFUL_MARK)
_UNANSWERED = (Reason.NO_ANSWER, Reason.CUT_SHORT, Reason.AWAITING_COMPLETION)
_PAGE_SILENT = (Reason.NO_CHANGE, Reason.AMBIENT_CHANGE, Reason.UNCLEAR_CHANGE, Reason.PAGE_UNREADABLE)


class StepDecision(Struct, frozen=True):
    judgement: Judgement
    write: Write | None = None
    """The transaction that speaks for the step."""
    writes: tuple[Write, ...] = ()
    by_probe: bool = False

    @property
    def may_have_applied(self) -> bool:
        """It is called failed, and yet the server took some of it or may have."""
        return self.judgement.verdict is Verdict.DID_NOT_LAND and any(
            each.judgement.may_have_applied or each.judgement.verdict is not Verdict.DID_NOT_LAND
            for each in self.writes
        )


def decide(scene: Scene) -> StepDecision:
    return weigh(account_for(scene))


def weigh(account: Account) -> StepDecision:
    writes = [each for each in account.own_writes() if each.judgement.reason is not Reason.NOT_A_WRITE]
    writes.sort(key=lambda each: each.sent.began)
    write = deciding_write(writes)
    wire = said_by(write) if write else None
    if (unanswered := account.open_writes()) and not (wire and wire.verdict is Verdict.DID_NOT_LAND):
        wire = Judgement(
            Reason.NO_ANSWER, f"{unanswered[0].method} {path_of(unanswered[0].url)} is still open"
        )
    seen = _with_page(account, wire, write) if wire else _without_wire(account)
    return StepDecision(
        _with_expectations(account, seen, wire), write, tuple(writes), _is_probed(account.scene.checks)
    )


def deciding_write(writes: list[Write]) -> Write | None:
    """The worst that no other corrects; among equals, the first that no page could settle."""
    corrected = {number for write in writes for number in write.corrects}
    order = (Verdict.DID_NOT_LAND, Verdict.INCONCLUSIVE, Verdict.LANDED)
    standing = (write for write in writes if write.number not in corrected)
    return min(
        standing,
        key=lambda each: (
            order.index(each.judgement.verdict),
            each.judgement.reason in UNTOLD,
            each.sent.began,
        ),
        default=None,
    )


def said_by(write: Write) -> Judgement:
    """Its judgement, naming the request, since the step's own name does not."""
    request = " ".join(filter(None, (write.sent.method, path_of(write.sent.url), write.sent.operation)))
    detail = write.judgement.detail
    return replace(write.judgement, detail=f"{detail} ({request})" if detail else request)


def revise(decision: StepDecision, write: Write, *, others_open: bool) -> StepDecision:
    """With more news of a write, after the page has moved on. Only a change on the wire changes anything."""
    writes = [*(each for each in decision.writes if each.number != write.number), write]
    deciding = deciding_write(writes)
    assert deciding is not None
    was, wire = decision.judgement, said_by(deciding)
    waited = was.reason is Reason.NO_ANSWER
    is_news = waited or decision.write is None or decision.write.judgement.reason is not wire.reason
    stands = not is_news or (others_open and wire.verdict is not Verdict.DID_NOT_LAND)
    # A probe has seen the server's own state, and an unmet expectation stays unmet.
    stands |= decision.by_probe or (
        was.reason is Reason.EXPECTATION_UNMET
        and decision.write is not None
        and decision.write.judgement.verdict is Verdict.LANDED
    )
    return StepDecision(was if stands else wire, deciding, tuple(writes), decision.by_probe)


def withdraw(decision: StepDecision, number: int) -> StepDecision:
    """Without a write that has turned out to be the page's own call. What was declared still stands."""
    writes = [each for each in decision.writes if each.number != number]
    deciding, judgement = deciding_write(writes), decision.judgement
    is_declared = judgement.reason in (Reason.EXPECTATION_MET, Reason.EXPECTATION_UNMET, Reason.PROBE_FAILED)
    if deciding is not decision.write and not is_declared:
        judgement = said_by(deciding) if deciding else Judgement(Reason.AMBIENT_CHANGE, DECLARE)
    return StepDecision(judgement, deciding, tuple(writes), decision.by_probe)


def judge_checks(checks: Sequence[ExpectationCheck]) -> Judgement:
    """The expectations' own verdict, with nothing else to go by."""
    if unmet := next((check for check in checks if check.met is False), None):
        return Judgement(Reason.EXPECTATION_UNMET, unmet.detail)
    if broken := next((check for check in checks if check.met is None), None):
        return Judgement(Reason.PROBE_FAILED, broken.detail)
    return Judgement(Reason.EXPECTATION_MET, ", ".join(str(check.expectation) for check in checks))


def _without_wire(account: Account) -> Judgement:
    scene = account.scene
    if scene.kind == "read":
        return wall(account) or Judgement(Reason.NOT_A_WRITE)
    if scene.kind == "nav" and scene.after:
        if scene.before is None or scene.has_new_document or scene.before.url != scene.after.url:
            return wall(account) or judge_arrival(scene, scene.after)
        if scene.url.rstrip("/") == scene.after.url.rstrip("/") and "#" in scene.url:
            return judge_arrival(scene, scene.after)
        return Judgement(Reason.NO_CHANGE, "the browser stayed where it was")
    return judge_page(account)


def _with_page(account: Account, wire: Judgement, write: Write | None) -> Judgement:
    scene = account.scene
    if over := cover(scene):
        return unclear(f"{over} lay over the target, and what was sent may be its doing")
    if write is None or scene.before is None or scene.after is None:
        return wire
    if wire.reason in UNTOLD:
        if stopped := wall(account) or validation(account) or page_error(account):
            return stopped
        successes = [line for line in account.added(Tenor.SUCCESS) if line.tone or line.has_role(*LIVE)]
        if successes and not account.added(Tenor.ERROR, Tenor.DOUBT):
            return Judgement(Reason.PAGE_CONFIRMED, quoted(successes[0].text))
    if wire.reason in (Reason.ACCEPTED, Reason.QUEUED, Reason.REDIRECTED):
        wire = _contradiction(account, write) or wire
    if wire.verdict is Verdict.LANDED and (ignored := _overtaken(account)):
        return ignored
    return wire


def _overtaken(account: Account) -> Judgement | None:
    """A write that an earlier action of the step set off, such as a draft's, does not speak for its last."""
    presses = [each for each in account.scene.inputs if each.is_press]
    if not presses or any(each.began >= presses[-1].began - 0.002 for each in account.own_requests()):
        return None
    is_refused = account.scene.inputs[-1].type == "invalid" or account.added(Tenor.ERROR)
    return (validation(account) if is_refused else None) or last_press_ignored(account)


def _contradiction(account: Account, write: Write) -> Judgement | None:
    """A bare status is weak evidence: many servers answer 200 and let the page break the news."""
    scene = account.scene
    assert scene.after is not None
    is_own_reply = write.judgement.reason is Reason.ACCEPTED
    if (barrier := wall(account)) and not account.added(Tenor.SUCCESS):
        if words.ACCOUNT.search(path_of(write.sent.url)) and barrier.reason is Reason.LOGIN_WALL:
            return None
        in_place = is_bare(scene.after) and not is_sign_in_url(scene.after.url) and scene.has_new_document
        if is_own_reply and (barrier.reason is Reason.CAPTCHA or in_place):
            return barrier
        return unclear(f"the server accepted it, but {barrier.reason.wording}")
    if scene.has_new_document:
        return None  # The wire's rules have read that page.
    values = judge_values(account)
    if values and values.reason is Reason.VALUE_NOT_SET:
        return unclear(f"the server accepted a write, but {values.detail}")
    if values:
        return None
    if account.newly_invalid() and (invalid := validation(account)) and account.added(Tenor.ERROR):
        return invalid
    errors = [line for line in account.added(Tenor.ERROR) if not is_content(line)]
    if errors and not account.added(Tenor.SUCCESS) and (page_error(account) or len(account.added()) <= 3):
        return unclear(f"the server accepted it, but the page shows {quoted(errors[0].text)}")
    return None


def _with_expectations(account: Account, seen: Judgement, wire: Judgement | None) -> Judgement:
    checks = account.scene.checks
    if not checks:
        return seen
    declared, failed = judge_checks(checks), seen.verdict is Verdict.DID_NOT_LAND
    if declared.verdict is Verdict.DID_NOT_LAND:
        if (wire and wire.reason in _UNANSWERED) or seen.reason is Reason.VALUE_NOT_SET:
            return seen
        also = f"; {seen.why}" if failed else "; a write was sent, so check before repeating" if wire else ""
        return Judgement(declared.reason, declared.detail + also, seen.message)
    if declared.verdict is Verdict.INCONCLUSIVE:
        return seen if failed else declared
    if _is_probed(checks) or seen.verdict is Verdict.LANDED:
        return declared
    news = [check for check in checks if not check.held_before]
    if not news:
        if seen.reason in _PAGE_SILENT:
            return Judgement(seen.reason, "what was expected held before the step too; declare something new")
        return seen
    if (
        wire
        and wire.verdict is not Verdict.LANDED
        and wire.reason not in (*UNTOLD, Reason.SERVICE_WORKER_ONLY)
    ):
        return seen
    # A wall takes things off the page, and an undone banner is no confirmation.
    if failed and all(check.lapsed or check.expectation.absent for check in news):
        return seen
    if all(check.lapsed for check in news) and (errors := account.added(Tenor.ERROR)):
        return unclear(f"what was expected gave way to {quoted(errors[0].text)}")
    return (None if wire else failure_beside(account)) or declared


def _is_probed(checks: Sequence[ExpectationCheck]) -> bool:
    """The server itself shows something that it did not before."""
    return all(check.met for check in checks) and any(
        check.expectation.kind == "probe" and not check.held_before for check in checks
    )
