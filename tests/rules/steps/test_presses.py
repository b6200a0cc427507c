import pytest

from truefact_rules.steps.effects import effects_of
from truefact_rules.steps.presses import Control, Press, judge_press
from truefact_rules.steps.reading import Field, Frame, Input, Mutation, TabReading, TreeLine
from truefact_rules.steps.step import ObservedStep, SeenRequest
from truefact_rules.traffic.events import Source
from truefact_rules.traffic.outputs import Sent

PRESSED = 100.0
SAVE = TreeLine("button", "Save", id=1)


def page(*lines, **more):
    return TabReading(
        "tab", (Frame("http://app.test/", document="one", id="tab", lines=(SAVE, *lines), **more),)
    )


def line(role, text, after=0.2, tone="", **mutation):
    return TreeLine(
        role, text, id=2, tone=tone, mutation=Mutation(PRESSED + after, **{"count": 1, **mutation})
    )


def result(after, before=None, *, control=Control.BUTTON, frame_after=0.0, **more):
    sent = [] if frame_after is None else [PRESSED + frame_after]
    observed = ObservedStep(
        before=before or page(),
        after=after,
        began=PRESSED,
        acted=PRESSED,
        now=PRESSED + 10,
        inputs=(Input("click", PRESSED, PRESSED + 0.01, label='button "Save"', tab="tab", document="one"),),
        requests=tuple(SeenRequest(method="WS", url="", shape=0, began=at, ended=at) for at in sent),
    )
    frames = tuple(Sent(method="WS", url="ws://app.test/", began=at, source=Source()) for at in sent)
    return judge_press(Press(began=PRESSED, control=control, **more), effects_of(observed), frames)


def reason(*arguments, **options):
    decision = result(*arguments, **options).decision
    return decision and decision.judgement.reason.code


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (line("status", "Tallennettu", tone="success"), "page-confirmed"),
        (line("alert", "Could not save", tone="error"), "page-error"),
        (line("alert", "Ei onnistu", tone="error"), "unclear-change"),
        (line("row", "Milk", tone="red"), "unclear-change"),
        (line("listitem", "Milk"), "page-changed"),
        (line("alert", "2"), "unclear-change"),
        (line("button", "Stop"), "unclear-change"),
        (line("status", "Saved", direct=True), "unclear-change"),
        (line("status", "Grace added a note", idle_count=4), "unclear-change"),
        (line("alert", "Name is required", tone="error", idle_count=3), "unclear-change"),
        (line("alert", "Name is required", tone="error", idle_count=3, has_stopped=True), "page-error"),
    ],
    ids=str,
)
def test_a_frame_is_judged_by_what_came_in_answer(shown, expected):
    assert reason(page(shown)) == expected


def test_a_count_is_an_answer_and_a_clock_is_not():
    before = page(TreeLine("text", "Total 1", id=2))

    assert reason(page(line("text", "Total 2")), before) == "page-changed"
    assert reason(page(line("text", "Total 2", idle_count=5)), before) == "unclear-change"
    assert reason(page(line("text", "Total 2", after=4)), before) == "unclear-change"


def test_the_last_presss_toast_and_its_going_are_not_the_pages_own_doing():
    saved = page(line("status", "Saved", idle_count=2))

    assert reason(saved) == "unclear-change"
    assert reason(saved, last_sent=("other", PRESSED - 6)) == "page-confirmed"


def test_a_late_answer_is_waited_on_in_case_more_follows():
    assert result(page(line("listitem", "Milk", after=4))).due >= PRESSED + 5


def test_an_earlier_message_that_goes_is_no_answer():
    before = page(TreeLine("status", "Saved", id=2))

    assert reason(page(gone={2: Mutation(PRESSED + 0.2, count=1)}), before) == "unclear-change"


def test_a_toast_that_came_and_went_counts_unless_it_was_optimistic():
    assert reason(page(passed=(line("status", "Saved"),))) == "page-confirmed"
    assert reason(page(passed=(line("status", "Saved", direct=True, ever_direct=True),))) == "unclear-change"


def test_an_answer_is_not_taken_from_the_press_before():
    saved = page(line("status", "Saved", after=0.4))

    assert reason(saved, awaited_until=PRESSED + 4) == "unclear-change"
    assert reason(saved, awaited_until=PRESSED - 1) == "page-confirmed"


def test_a_page_that_is_still_working_is_given_longer_than_a_silent_one():
    assert result(page()).due == pytest.approx(PRESSED + 5, abs=0.1)
    assert result(page(line("status", "Running…"))).due == PRESSED + 10


@pytest.mark.parametrize("options", [{"frame_after": 2.0}, {"frame_after": None}, {"control": Control.LINK}])
def test_only_a_button_whose_press_sent_the_frame_is_a_write(options):
    assert reason(page(line("status", "Ready")), **options) is None


def test_a_field_that_is_marked_as_it_loses_the_focus_accuses_no_button():
    message = line("alert", "Required", tone="error", direct=True)
    after = page(message, fields=(Field("name", invalid=True),))

    assert reason(after, page(fields=(Field("name", focused=True),)), frame_after=None) is None
    assert reason(after, page(fields=(Field("name"),)), frame_after=None) == "validation-error"
