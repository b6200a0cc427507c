"""What the page was doing anyway neither confirms nor accuses a step, and how long that takes to tell."""

import pytest

from tests.rules.steps.observed import CLICKED, expected, is_settled, line, observed, page, post, reason_for
from truefact_rules.base.verdict import Reason
from truefact_rules.steps.reading import Mutation

JUST_LOADED = page(since=CLICKED - 0.3)


def polls(reason, *offsets, path="/presence"):
    return [post(path, reason, CLICKED + offset) for offset in offsets]


@pytest.mark.parametrize("answer", [Reason.ACCEPTED, Reason.SERVER_ERROR])
@pytest.mark.parametrize(
    "offsets",
    [(-1.9, -0.9, 0.1, 1.1), (-2.05, -1.05, 0.005, 0.95)],
    ids=["just after the click", "held up by the click"],
)
def test_a_poll_neither_confirms_nor_accuses(answer, offsets):
    assert reason_for(posts=polls(answer, *offsets)) in ("ambient-change", "unclear-change")
    assert reason_for(posts=[*polls(answer, *offsets), post()]) == "accepted"


def test_a_click_may_send_the_very_request_that_the_page_polls_with():
    beat = polls(Reason.ACCEPTED, -1.9, -0.9, 0.1)
    assert reason_for(posts=[*beat, post("/presence", Reason.REJECTED, CLICKED + 0.003)]) == "rejected"


def test_a_late_write_on_a_new_page_is_waited_on_until_a_timer_would_have_repeated_it():
    after = page(line("3 online", mutation=Mutation(CLICKED + 1.73)), since=JUST_LOADED.top.since)
    once = polls(Reason.ACCEPTED, 1.7)
    assert not is_settled(observed(after, JUST_LOADED, posts=once, now=CLICKED + 3.6))
    assert is_settled(observed(after, JUST_LOADED, posts=once, now=CLICKED + 4.5))
    assert reason_for(after, JUST_LOADED, posts=once) == "accepted"
    assert reason_for(after, JUST_LOADED, posts=polls(Reason.ACCEPTED, 1.7, 3.7)) == "ambient-change"


@pytest.mark.parametrize("tone", ["success", "error", ""])
def test_a_region_that_keeps_changing_says_nothing(tone):
    restless = line("Order placed in Oslo", "status", Mutation(CLICKED + 0.05, idle_count=3), tone=tone)
    assert reason_for(page(restless)) == "ambient-change"


@pytest.mark.parametrize(
    ("story", "too_soon", "enough"),
    [
        ({"posts": [post()]}, 0.03, 0.1),
        ({"posts": [post(reason=None)]}, 19, 21),
        ({"after": page(line("Saved"))}, 0.9, 1.1),
        ({"after": page(line("Saved")), "familiar": True}, 0.03, 0.1),
        ({"after": page(line("Saving…"))}, 9, 11),
        ({}, 2.9, 3.1),
        ({"posts": [post()], "checks": (expected("text", False),)}, 4.9, 5.1),
    ],
    ids=["answered", "unanswered", "client-only", "client-only again", "busy", "silent", "unmet"],
)
def test_a_step_waits_as_long_as_its_evidence_may_change(story, too_soon, enough):
    assert [is_settled(observed(**story, now=CLICKED + wait)) for wait in (too_soon, enough)] == [False, True]
