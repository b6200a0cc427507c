"""A write goes out at 10 and is answered at 10.1."""

import pytest
from truefact_rules.page.answers import Answers, Deed, Kind

from truefact_rules.base.verdict import Judgement, Reason
from truefact_rules.page.links import names_a_deed
from truefact_rules.page.refusals import Unsent, judge_unsent
from truefact_rules.page.snapshot import Look, Notice
from truefact_rules.traffic.events import Source
from truefact_rules.traffic.outputs import Sent
from truefact_rules.web.tones import Tone

URL = "https://notes.example/edit"
SENT = Sent(method="POST", url="https://notes.example/save", began=10, source=Source(page_url=URL))


def toast(text, tone=Tone.ERROR, node=1, **more):
    return Notice(parts=(text,), node=node, tone=tone, **{"is_framed": True, "floats": True, **more})


ERROR, SAVED = toast("Could not save"), toast("Saved", Tone.SUCCESS, 2)


def look(*notices, **more):
    return Look(url=URL, notices=notices, lines=frozenset(each.text for each in notices), **more)


def write(answers, wire=Reason.ACCEPTED, at=10.0, **more):
    deed = Deed(Kind.WRITE, SENT, at, answered=at + 0.1, concluded=at + 0.1, wire=Judgement(wire), **more)
    answers.begin(deed)
    answers.unchanged(at + 0.05)
    return deed


def page(*standing):
    answers = Answers()
    answers.see(look(*standing), 5)
    return answers


def reasons(answers):
    return [judgement and judgement.reason.code for _, judgement in answers.judgements()]


@pytest.mark.parametrize(
    ("wire", "notice", "wanted"),
    [
        (Reason.ACCEPTED, ERROR, "page-error"),
        (Reason.ACCEPTED, toast("Ekki tókst að vista"), "page-error"),
        (Reason.ACCEPTED, toast("Could not save", None), "page-error"),
        (Reason.ACCEPTED, toast("Could not save. You have unsaved changes."), "page-error"),
        (Reason.ACCEPTED, toast("This is a preview. It is not saved yet!"), None),
        (Reason.ACCEPTED, toast("Delete this note?"), None),
        (Reason.ACCEPTED, toast("Saved, but the mail could not be sent", Tone.WARNING), None),
        (Reason.ACCEPTED, SAVED, None),
        (Reason.CONFIRMED, ERROR, "unclear-change"),
        (Reason.UNCLEAR_REPLY, SAVED, "page-confirmed"),
        (Reason.UNCLEAR_REPLY, ERROR, "page-error"),
        (Reason.REJECTED, SAVED, None),
        (Reason.MOCKED, SAVED, None),
        (Reason.UNREADABLE_REPLY, SAVED, None),
    ],
)
def test_what_a_new_message_does_to_the_wires_verdict(wire, notice, wanted):
    write(answers := page(), wire)
    answers.see(look(notice), 10.2)
    assert reasons(answers) == [wanted]


def test_an_error_that_stood_before_answers_nothing():
    write(answers := page(ERROR))
    answers.see(look(ERROR), 10.2)
    assert reasons(answers) == [None]


def test_an_error_goes_to_the_write_that_failed():
    write(answers := page(), Reason.REJECTED)
    write(answers, at=10.01)
    answers.see(look(ERROR), 10.2)
    assert reasons(answers) == [None, None]


def test_an_error_goes_to_the_write_whose_reply_holds_its_words():
    write(answers := page(), reply=b'["Could not save"]')
    write(answers, at=10.01, reply=b"[]")
    answers.see(look(ERROR), 10.2)
    assert reasons(answers) == ["page-error", None]


def test_an_error_accuses_neither_of_two_writes_that_it_may_answer():
    write(answers := page())
    write(answers, at=10.01)
    answers.see(look(ERROR), 10.2)
    assert reasons(answers) == ["unclear-change"] * 2


def test_an_error_beside_a_failed_call_of_the_pages_own_accuses_nothing():
    write(answers := page())
    answers.something_failed(10.15)
    answers.see(look(ERROR), 10.2)
    assert reasons(answers) == ["unclear-change"]


def test_an_error_after_the_next_click_is_not_the_writes():
    write(answers := page())
    answers.unchanged(11)
    answers.user_acted(11.1)
    answers.see(look(ERROR), 11.2)
    assert reasons(answers) == [None]


def test_an_answer_stands_when_its_page_is_left():
    write(answers := page())
    answers.see(look(toast("Ekki tókst að vista")), 10.2)
    answers.loaded("", 12, is_top=True)
    assert reasons(answers) == ["page-error"]


FORM = {"fields": frozenset({7})}
REQUIRED = toast("Vantar nafn", floats=False)


@pytest.mark.parametrize(
    ("press", "after", "wanted"),
    [
        ({"submits": True, "is_invalid": True}, None, "validation-error"),
        ({"submits": True, "is_invalid": True, "was_handled": True}, look(SAVED, **FORM), None),
        ({"submits": True}, look(REQUIRED, **FORM), "validation-error"),
        ({"submits": True}, look(invalid=frozenset({7}), **FORM), "validation-error"),
        ({"submits": True}, look(REQUIRED, fields=frozenset({8})), None),
        ({"submits": True, "has_read": True}, look(toast("Not found"), **FORM), None),
        ({"submits": True}, look(**FORM), "no-change"),
        ({"is_button": True}, look(**FORM), None),
        ({"is_button": True}, look(REQUIRED, **FORM), None),
        ({"is_button": True}, look(toast("Name is required"), **FORM), "validation-error"),
    ],
)
def test_a_press_that_sent_nothing_is_refused_only_on_two_signs(press, after, wanted):
    judgement = judge_unsent(Unsent(SENT, 10, look(**FORM), **press), after)
    assert (judgement and judgement.reason.code) == wanted


@pytest.mark.parametrize(
    ("path", "acts"),
    [
        ("/notes/7/delete", True),
        ("/post.php?action=trash&id=7", True),
        ("/deleted", False),
        ("/address", False),
    ],
)
def test_a_link_acts_if_it_names_a_deed(path, acts):
    assert names_a_deed("https://notes.example" + path) is acts


@pytest.mark.parametrize(
    ("text", "wanted"), [("Please give the item a name.", "page-error"), ("Out of stock: Shelf", None)]
)
def test_a_warning_that_asks_for_input_refuses_what_a_socket_sent(text, wanted):
    answers = page()
    answers.begin(Deed(Kind.FRAMES, SENT, 10, answered=10.1, concluded=10.1))
    answers.unchanged(10.05)
    answers.see(look(toast(text, Tone.WARNING, floats=False)), 10.2)
    assert reasons(answers) == [wanted]


@pytest.mark.parametrize(
    ("wire", "text", "tone", "new_fields", "wanted"),
    [
        (Reason.UNCLEAR_REPLY, "Error: the desk no longer exists.", None, (), "page-error"),
        (Reason.UNCLEAR_REPLY, "Please enter a stock of 0 or more.", None, (), "page-error"),
        (Reason.UNCLEAR_REPLY, "Please enter the code that we sent.", None, (7,), None),
        (Reason.ACCEPTED, "Þessi lampi er á listanum.", Tone.ERROR, (), "unclear-change"),
        (Reason.ACCEPTED, "Overdue payment", Tone.ERROR, (), None),
    ],
)
def test_unmarked_text_is_a_message_when_the_reply_sent_it_as_data(wire, text, tone, new_fields, wanted):
    write(answers := page(), wire, reply=f'{{"children": "{text}"}}'.encode())
    plain = toast(text, tone, is_framed=False, floats=False)
    answers.see(look(plain, fields=frozenset(new_fields)), 10.2)
    assert reasons(answers) == [wanted]


def test_a_confirmation_settles_nothing_beside_a_failed_poll_or_a_reply_that_says_it_failed():
    write(polled := page(), Reason.POLL_FAILED)
    write(told := page()).wire = Judgement(Reason.UNCLEAR_REPLY, message="Could not write the row")
    for answers in polled, told:
        answers.see(look(SAVED), 10.2)
        assert reasons(answers) == [None]


def test_a_form_that_opens_with_its_own_complaint_answers_no_write():
    write(answers := page())
    answers.see(look(toast("Name cannot be empty"), fields=frozenset([7])), 10.2)
    assert reasons(answers) == [None]
