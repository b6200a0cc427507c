import pytest
from msgspec.structs import replace

from tests.rules.steps.observed import (
    CLICKED,
    decided,
    event,
    expected,
    line,
    observed,
    page,
    post,
    reason_for,
)
from truefact_rules.base.evidence import Seen
from truefact_rules.base.verdict import Reason
from truefact_rules.steps.reading import Field, Located, PlannedAction

BANNER = page(line("Order placed", tone="success"))


@pytest.mark.parametrize(
    ("wire", "checks", "reason"),
    [
        (Reason.ACCEPTED, [], "accepted"),
        (Reason.SERVER_ERROR, [], "server-error"),
        (None, [], "no-answer"),
        (Reason.ABORTED, [], "aborted"),
        ([Seen.FORM_RETURNED, Seen.PAGE_SAYS_SUCCEEDED], [], "page-confirmed"),
        (Reason.FORM_RETURNED, [expected("text", True)], "expectation-met"),
        ([Seen.SAVED_THING, Seen.PAGE_SAYS_FAILED], [expected("text", True)], "expectation-met"),
        ([Seen.STATUS_OK, Seen.PAGE_SAYS_FAILED], [expected("text", True)], "page-error"),
        ([Seen.STATUS_QUEUED, Seen.PENDING], [expected("text", True)], "awaiting-completion"),
        ([Seen.RULE_SUCCESS], [expected("probe", None)], "probe-failed"),
        (Reason.REJECTED, [expected("text", True)], "rejected"),
        (None, [expected("text", True)], "no-answer"),
        (None, [expected("text", False)], "no-answer"),
        (Reason.ACCEPTED, [expected("text", False)], "expectation-unmet"),
        (Reason.SERVER_ERROR, [expected("probe", True)], "expectation-met"),
        (Reason.SERVER_ERROR, [expected("probe", True, held_before=True)], "server-error"),
        (Reason.ACCEPTED, [expected("probe", True, held_before=True)], "expectation-met"),
        (Reason.ACCEPTED, [expected("probe", None)], "probe-failed"),
        (Reason.REJECTED, [expected("probe", None)], "rejected"),
        (Reason.ACCEPTED, [expected("probe", None), expected("text", False)], "expectation-unmet"),
    ],
)
def test_under_a_success_banner_expectations_come_first_and_only_a_probe_outweighs_the_wire(
    wire, checks, reason
):
    assert reason_for(BANNER, posts=[post(reason=wire)], checks=tuple(checks)) == reason


def test_the_worst_of_several_writes_speaks_for_the_step_and_warns_of_the_others():
    decision = decided(observed(BANNER, posts=[post("/address"), post("/pay", Reason.REJECTED)]))
    assert decision.judgement.why == "the server rejected it: POST /pay"
    assert (len(decision.writes), decision.may_have_applied, decision.judgement.retryable) == (2, True, False)


def test_an_expectation_that_held_before_confirms_nothing():
    assert reason_for(checks=(expected("text", True, held_before=True),)) == "no-change"


def test_an_expected_banner_that_gave_way_to_an_error_confirms_nothing():
    after = page(line("Storage is full", tone="error"))
    assert reason_for(after, checks=(expected("text", True, lapsed=True),)) == "unclear-change"


def test_the_record_names_the_row_and_the_message_that_decided():
    judgement = decided(observed(page(line("Saved", element="div.toast")))).judgement
    deciding = judgement.decision.evidence[0]
    assert (judgement.decision.row, deciding.seen, deciding.element) == (
        "page-confirms",
        Seen.PAGE_SAYS_SUCCEEDED,
        "div.toast",
    )


def test_evidence_that_is_switched_off_decides_no_step():
    assert reason_for(page(line("Milk", "listitem")), switched_off={Seen.PAGE_CHANGED}) == "no-change"


def test_a_captcha_beside_a_good_status_only_casts_doubt():
    assert reason_for(page(embeds=("g-recaptcha",)), posts=[post()]) == "unclear-change"


@pytest.mark.parametrize("wire", [Seen.SAVED_THING, Seen.RULE_SUCCESS])
def test_no_reply_speaks_for_a_target_that_was_covered(wire):
    before = page(targets={"#pay": Located(found=True, visible=True, cover="div#cookies")})
    story = {"before": before, "action": PlannedAction("#pay", "click"), "posts": [post(reason=[wire])]}
    assert reason_for(**story) == "unclear-change"


def test_a_retry_that_lands_after_the_step_lifts_an_unmet_expectation():
    failed = decided(observed(posts=[post(reason=Reason.SERVER_ERROR)], checks=(expected("text", False),)))
    (retried,) = observed(posts=[post()]).writes
    assert (failed.judgement.reason, failed.with_write(retried).judgement.reason) == (
        Reason.EXPECTATION_UNMET,
        Reason.ACCEPTED,
    )


def test_a_draft_saved_while_typing_does_not_speak_for_the_button():
    name = Field("name", value="Ada", id=1)
    typed = event("input", CLICKED - 0.02, 'field "Name"', field=name)
    story = {"before": page(fields=(name,)), "posts": [post("/draft", at=typed.began + 0.002)]}
    assert reason_for(**story, inputs=[typed, event()]) == "unclear-change"
    assert reason_for(**story, inputs=[typed, event(mutated=True)]) == "accepted"
    refusal = event("invalid", CLICKED + 0.005, field=name)
    assert reason_for(**story, inputs=[typed, event(submits=True), refusal]) == "validation-error"


def test_a_late_answer_revises_a_step_unless_a_probe_has_spoken():
    (failure,) = observed(posts=[post(reason=Reason.JOB_FAILED)]).writes
    waiting = decided(observed(posts=[post(reason=None)]))
    probed = decided(observed(posts=[post(reason=None)], checks=(expected("probe", True),)))
    assert waiting.with_write(failure).judgement.reason is Reason.JOB_FAILED
    assert probed.with_write(failure).judgement.reason is Reason.EXPECTATION_MET


@pytest.mark.parametrize(
    ("after", "reason"),
    [
        (page(url="https://shop.example/orders", document="next"), "navigated"),
        (page(url="https://shop.example/orders", document="next", status=404), "navigation-failed"),
        (page(url="chrome-error://chromewebdata/", document="next"), "navigation-failed"),
        (page(url="https://shop.example/login?next=/orders", document="next"), "login-wall"),
        (page(), "no-change"),
    ],
)
def test_a_navigation_is_judged_by_where_it_ends(after, reason):
    assert reason_for(after, kind="nav", url="https://shop.example/orders", inputs=()) == reason


def test_writes_are_listed_as_they_were_sent_whenever_they_were_judged():
    story = observed(posts=[post("/first"), post("/second", at=CLICKED + 0.003)])
    assert decided(replace(story, writes=story.writes[::-1])).writes == story.writes


def test_a_banner_confirms_nothing_beside_a_failed_retry_that_may_be_the_steps():
    failures = [post(reason=Reason.REJECTED, at=CLICKED + offset) for offset in (-0.04, 0.5)]
    story = observed(page(line("Order placed", "status")), posts=failures)
    first, again = story.writes
    retried = replace(first, attempts=(*first.attempts, *again.attempts), attempt_count=2)
    assert decided(replace(story, writes=(retried,))).judgement.reason is Reason.UNCLEAR_CHANGE


@pytest.mark.parametrize("unsure", [Reason.MOCKED, Reason.OUT_OF_ORDER])
def test_a_confirmation_settles_no_write_that_was_mocked_or_overtaken(unsure):
    beside = [post("/draft", Reason.UNCLEAR_REPLY, CLICKED + 0.001), post(reason=unsure)]

    assert reason_for(BANNER, page(), posts=[post(reason=unsure)]) == unsure.code
    assert reason_for(BANNER, page(), posts=beside) == unsure.code
    assert reason_for(BANNER, page(), posts=beside, checks=(expected("text", True),)) == unsure.code


def test_a_write_that_was_the_pages_own_after_all_no_longer_speaks_for_the_step():
    both = decided(observed(posts=[post("/presence", Reason.SERVER_ERROR, CLICKED + 0.001), post()]))

    assert both.judgement.reason is Reason.SERVER_ERROR
    assert both.without_write(1).judgement == both.judgement
    assert both.without_write(0).judgement.reason is Reason.ACCEPTED
    assert both.without_write(0).without_write(1).judgement.reason is Reason.AMBIENT_CHANGE
