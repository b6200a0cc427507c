import pytest

from tests.rules.steps.observed import CLICKED, decided, observed, post
from truefact.log.recorder import Recorder
from truefact.steps.engine.records import StepRecords
from truefact.watch.transcriber import FindingSink, Transcriber
from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.base.verdict import Reason, Routine
from truefact_rules.steps.decide import StepDecision
from truefact_rules.traffic.outputs import Background


@pytest.fixture
def heard():
    return []


@pytest.fixture
def records(heard):
    transcriber = Transcriber(Recorder(), listener=lambda _, record: heard.append(record))
    transcriber.recorder.begin("attach")
    return StepRecords(transcriber, FindingSink(transcriber))


@pytest.mark.parametrize(
    ("posts", "was", "becomes"),
    [
        ([post("/presence")], "accepted", "ambient-change"),
        ([post("/presence", Reason.SERVER_ERROR), post(at=CLICKED + 0.003)], "server-error", "accepted"),
    ],
)
def test_a_finished_step_loses_a_write_that_was_the_pages_own(records, heard, posts, was, becomes):
    seen = observed(posts=posts)
    first = records.step("order", seen, decided(seen), "", None)
    records.withdraw(0)
    records.sink(Background(seen.writes[0], Routine.START_UP))

    _, second, call = heard
    assert (first.reason, second.reason, second.supersedes) == (was, becomes, first.seq)
    assert len(second.evidence.transactions) == len(posts) - 1
    assert (call.kind, call.supersedes) == ("background", None)


def test_a_step_that_lands_corrects_every_refusal_of_its_form_and_of_no_other(records):
    def attempt(form, seen):
        return records.step(
            "send", observed(), StepDecision(evidence=(Evidence(seen), Evidence(Seen.NO_WRITE))), form, None
        )

    first, _, second = (attempt(form, Seen.PAGE_REFUSED_FORM) for form in ("join", "search", "join"))

    assert attempt("join", Seen.PAGE_SAYS_SUCCEEDED).corrected_seqs == [first.seq, second.seq]
