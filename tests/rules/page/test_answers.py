"""What a page shows after a write, through the whole engine."""

import pytest

from tests.support.traffic import PAGE, Traffic
from truefact_rules.base.evidence import Seen
from truefact_rules.page.excerpt import Node, read_excerpt
from truefact_rules.page.links import names_an_action
from truefact_rules.traffic import events, outputs
from truefact_rules.traffic.settings import Condition, UserRule
from truefact_rules.web.notices import Look, Notice
from truefact_rules.web.tones import Tone

NOTE = {"title": "Quarterly plan"}
UNCLEAR = {"message": "Númer 7"}


def toast(text, tone=Tone.ERROR, node=1, **more):
    return Notice(parts=(text,), node=node, tone=tone, **{"is_boxed": True, "floats": True, **more})


ERROR, SAVED = toast("Could not save"), toast("Saved", Tone.SUCCESS, 2)


class Page(Traffic):
    def __init__(self, *standing, **settings):
        super().__init__(**settings)
        self.show(*standing)
        self.wait(5)

    def show(self, *notices, **more):
        self.now += 0.05
        lines = frozenset(each.text for each in notices)
        self.feed(
            events.PageLooked("tab", self.now, Look(url=PAGE.page_url, notices=notices, lines=lines, **more))
        )

    def click(self):
        self.now += 0.05
        self.feed(events.UserActed("tab", self.now, 0.002, event="click", source=PAGE))

    def save(self, says=b"", url="/api/notes", status=200, body=NOTE, **options):
        self.click()
        self.post(url, status, body, says=says, **options)


@pytest.mark.parametrize(
    ("says", "notice", "wanted"),
    [
        (b"", ERROR, "page-error"),
        (b"", toast("Could not save", None), "page-error"),
        (b"", toast("Save failed"), "page-error"),
        (b"", toast("Could not save. You have unsaved changes."), "page-error"),
        (b"", toast("Ekki tókst að vista"), "unclear-change"),
        (b"", toast("Sorry, I could not find that order.", None, floats=False), "unclear-change"),
        (b"", toast("Could not load the comments"), "unclear-change"),
        (b"", toast("This is a preview. It is not saved yet!"), "accepted"),
        (b"", toast("Delete this note?"), "accepted"),
        (b"", toast("Saved, but the mail could not be sent", Tone.WARNING), "accepted"),
        (b"", toast("Overdue", is_boxed=False, floats=False), "accepted"),
        (b"", SAVED, "accepted"),
        ({"ok": True}, ERROR, "unclear-change"),
        ({"ok": True}, toast("Only 2 left in stock"), "confirmed"),
        ({"id": 7, **NOTE}, ERROR, "accepted"),
        (UNCLEAR, SAVED, "page-confirmed"),
        (UNCLEAR, ERROR, "page-error"),
        ({"message": "Ekki tókst að vista"}, toast("Ekki tókst að vista"), "page-error"),
        ({"imported": 0, "skipped": 3}, SAVED, "unclear-reply"),
        (None, SAVED, "page-confirmed"),
    ],
)
def test_what_a_new_message_does_to_a_200(says, notice, wanted):
    (page := Page()).save(says)
    page.show(notice)
    assert page.reasons() == [wanted]


@pytest.mark.parametrize(
    ("url", "body", "text", "wanted"),
    [
        ("/orders/7/cancel", {}, "Order cancelled", "accepted"),
        ("/requests/7/reject", {}, "Request rejected", "accepted"),
        ("/runs/7", {"status": "failed"}, "Run marked as failed", "accepted"),
        ("/runs/7", {"status": "failed"}, "Run failed", "accepted"),
        ("/cart", {"sku": 1}, "Only 2 left in stock", "unclear-change"),
        ("/api/notes", NOTE, "Build failed", "unclear-change"),
        ("/posts/7/publish", {}, "Publishing failed", "page-error"),
    ],
)
def test_red_accuses_only_with_words_that_say_that_this_action_failed(url, body, text, wanted):
    (page := Page()).save(url=url, body=body)
    page.show(toast(text))
    assert page.reasons() == [wanted]


@pytest.mark.parametrize(
    ("fields", "typed", "wanted"),
    [({5}, (), "accepted"), ({5}, NOTE.values(), "unclear-change"), ((), (), "unclear-change")],
)
def test_a_fields_error_casts_doubt_unless_the_form_has_been_emptied(fields, typed, wanted):
    (page := Page()).show(fields=frozenset(fields), typed=frozenset(NOTE.values()))
    page.save()
    page.show(toast("Title is required", floats=False), fields=frozenset(fields), typed=frozenset(typed))
    assert page.reasons() == [wanted]


def test_a_write_that_the_page_overturns_is_told_once_more_and_corrects_nothing():
    (page := Page()).save()
    page.show(ERROR)
    page.end()
    said = [(each.judgement.reason.code, each.corrects) for each in page.writes]
    assert said == [("accepted", ()), ("page-error", ())]


@pytest.mark.parametrize("looks_before_the_reply", [0, 1])
@pytest.mark.parametrize("delay", [0, 0.3, 2.5])
def test_the_verdict_is_the_same_however_fast_the_server_or_the_page(looks_before_the_reply, delay):
    banner = toast("Could not save the draft", node=9, floats=False)
    page = Page(banner)
    for shown, wanted in ((banner,), "accepted"), ((banner, ERROR), "page-error"):
        page.click()
        request_id = page.begin("/api/notes", {"title": wanted})
        for _ in range(looks_before_the_reply):
            page.show(banner)
        page.answer(request_id, 200, b"")
        page.wait(delay)
        page.show(*shown)
        page.wait(5)
    assert page.reasons() == ["accepted", "page-error"]


def test_no_message_overrules_the_users_rule():
    (page := Page(rules=(UserRule("/api/notes", success=Condition(200)),))).save()
    page.show(ERROR)
    assert page.reasons() == ["declared-success"]


@pytest.mark.parametrize(
    "choice", [{"read_page": False}, {"switched_off": frozenset([Seen.PAGE_SAYS_FAILED])}]
)
def test_the_user_can_switch_it_off(choice):
    (page := Page(**choice)).save()
    page.show(ERROR)
    assert page.reasons() == ["accepted"]


@pytest.mark.parametrize(
    ("kind", "text", "wanted"),
    [
        ("alert", "Could not save", "page-error"),
        ("alert", "Saved", "accepted"),
        ("confirm", "Error", "accepted"),
    ],
)
def test_a_dialog_is_a_message(kind, text, wanted):
    (page := Page()).save()
    page.feed(events.DialogOpened("tab", kind, text))
    assert page.reasons() == [wanted]


def test_an_error_goes_to_the_write_that_failed():
    (page := Page()).save(status=422)
    page.post("/api/drafts", body=NOTE, says=b"")
    page.show(ERROR)
    assert sorted(page.reasons()) == ["accepted", "rejected"]


def test_an_error_goes_to_the_write_whose_reply_holds_its_words():
    (page := Page()).save(["Could not save"])
    page.post("/api/drafts", body=NOTE, says=[])
    page.show(ERROR)
    assert sorted(page.reasons()) == ["accepted", "page-error"]


def test_an_error_accuses_neither_of_two_writes_that_it_may_answer():
    (page := Page()).save()
    page.post("/api/drafts", body=NOTE, says=b"")
    page.show(ERROR)
    assert page.reasons() == ["unclear-change"] * 2


def test_an_error_beside_a_failed_read_accuses_nothing():
    (page := Page()).save()
    page.feed(events.Fetched("read", page.now, "https://shop.test/api/feed", PAGE, status=500))
    page.show(ERROR)
    assert page.reasons() == ["unclear-change"]


def test_an_error_after_the_next_click_is_not_the_writes():
    (page := Page()).save()
    page.wait(1)
    page.click()
    page.feed(events.PageLooked("tab", page.now, None))
    page.show(ERROR)
    assert page.reasons() == ["accepted"]


def test_a_record_names_the_element_and_the_cue():
    (page := Page()).save()
    page.show(toast("Could not save", element="div.toast"))
    (write,) = page.end()
    decision = write.judgement.decision
    assert (decision.row, decision.evidence[0].element) == ("page-says-failed", "div.toast")
    assert decision.evidence[0].cue == "its words say that the action failed, and it is marked as error"


FORM = {"fields": frozenset({7})}
REQUIRED = toast("Vantar nafn", floats=False)


@pytest.mark.parametrize(
    ("found", "shown", "after", "wanted"),
    [
        ({"submits": True, "is_invalid": True}, [], FORM, ["validation-error"]),
        ({"submits": True}, [REQUIRED], FORM, ["validation-error"]),
        ({"submits": True}, [], {"invalid": frozenset({7}), **FORM}, ["validation-error"]),
        ({"submits": True}, [REQUIRED], {"fields": frozenset({8})}, []),
        ({"submits": True}, [], FORM, ["no-change"]),
        ({"is_button": True}, [], FORM, []),
        ({"is_button": True}, [REQUIRED], FORM, []),
        ({"is_button": True}, [toast("Name is required")], FORM, ["validation-error"]),
        ({"is_button": True}, [toast("Only 2 left in stock")], FORM, []),
    ],
)
def test_a_press_that_sent_nothing_is_refused_only_on_two_signs(found, shown, after, wanted):
    (page := Page()).show(**FORM)
    page.click()
    page.feed(events.PressFound("tab", page.of(outputs.WantPress)[-1].began, **found))
    page.show(*shown, **after)
    assert page.reasons() == wanted


@pytest.mark.parametrize("goes_on", [False, True])
def test_a_refused_form_is_seen_however_late_the_page_says_what_was_pressed(goes_on):
    (page := Page()).click()
    page.wait(3)
    if goes_on:
        page.feed(events.UserActed("tab", page.now, 0.002, event="keydown", source=PAGE))
    page.feed(events.PressFound("tab", page.of(outputs.WantPress)[-1].began, submits=True, is_invalid=True))
    assert page.reasons() == ["validation-error"]


@pytest.mark.parametrize(
    ("notice", "wanted"),
    [
        (toast("Please enter a name.", Tone.WARNING, floats=False), ["page-error"]),
        (toast("Out of stock: Shelf", Tone.WARNING, floats=False), []),
        (SAVED, ["page-confirmed"]),
    ],
)
def test_a_frame_in_no_known_protocol_is_a_write_if_the_page_answers_it(notice, wanted):
    (page := Page()).click()
    page.frame("~save~")
    page.frame("~drawn~", sent=False)
    page.show(notice)
    assert page.reasons() == wanted


def test_a_shortcuts_frame_gets_its_own_answer_soon_after_another_frame_got_one():
    page = Page()
    for notice in SAVED, ERROR:
        page.wait(1)
        page.feed(events.UserActed("tab", page.now, 0.002, event="keydown", source=PAGE))
        page.frame("~save~")
        page.frame("~drawn~", sent=False)
        page.show(notice)
    assert page.reasons() == ["page-confirmed", "page-error"]


@pytest.mark.parametrize(
    ("path", "acts"),
    [
        ("/notes/7/delete", True),
        ("/post.php?action=trash&id=7", True),
        ("/deleted", False),
        ("/address", False),
    ],
)
def test_a_link_acts_if_it_names_an_action(path, acts):
    assert names_an_action("https://notes.example" + path) is acts


def test_a_page_that_repeats_what_was_typed_says_nothing_of_the_write():
    (page := Page()).save()
    page.show(toast("Payment failed twice", None), typed=frozenset({"Payment failed twice"}))
    assert page.reasons() == ["accepted"]


def test_the_next_pages_own_notice_is_no_answer_though_it_was_first_seen_blank():
    (page := Page()).submit("/notes", NOTE, "<div id=app></div>", to="/home")
    page.show()
    page.show(toast("Your licence expires in 4 days", floats=False))
    assert page.reasons() == ["redirected"]


def test_an_inline_label_in_a_wrapper_that_is_named_for_errors_is_no_message():
    label = Node(2, "LABEL", children=[Node(3, "#text", node_value="Carrier")])
    wrapper = Node(1, "DIV", attributes=["class", "field-errors"], children=[label, Node(4, "INPUT")])
    assert read_excerpt(PAGE.page_url, [wrapper], {2: {"display": "inline"}}, ()).notices == ()
