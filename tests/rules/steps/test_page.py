"""Steps that sent nothing."""

import re

import pytest
from msgspec.structs import replace

from tests.rules.steps.observed import CLICKED, SHOP, event, line, page, post, reason_for
from truefact_rules.base.vocabulary import entries, phrases
from truefact_rules.steps.reading import Dialog, Field, Located, Mutation, PlannedAction

ZIP = Field("zip", value="12", id=1, form=9)
MARKED = replace(ZIP, invalid=True)
PASSWORD = Field("word", "password", id=2, form=8, secret=True)
SUBMIT = [event(submits=True)]
IN_DIALOG = {"within": ("dialog",)}


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ([], "no-change"),
        ([line("Mentve", tone="success")], "page-confirmed"),
        ([line("Profile updated", "alert")], "page-confirmed"),
        ([line("Wedi cadw", "status")], "unclear-change"),
        ([line("Fix the failed payment", "listitem")], "page-changed"),
        ([line("Tuote on loppu")], "unclear-change"),
        ([line("Your changes were not saved")], "unclear-change"),
        ([line("Something went wrong", "alert", tone="error")], "unclear-change"),
        ([line("You have reached your limit", "status")], "unclear-change"),
        ([line("Enviando…")], "unclear-change"),
        ([line("Poistetaanko?"), line("Kyllä", "button")], "unclear-change"),
        ([line("", "dialog"), line("Go Pro", "heading", **IN_DIALOG)], "unclear-change"),
        ([line("", "dialog"), line("Tuote on loppu", **IN_DIALOG), line("OK", "button")], "unclear-change"),
        ([line("Confirmez que vous êtes humain")], "captcha"),
    ],
)
def test_what_appears_confirms_or_casts_doubt_and_no_message_alone_accuses(lines, reason):
    assert reason_for(page(*lines)) == reason


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        (Located(), "target-missing"),
        (Located(found=True), "target-missing"),
        (Located(understood=False), "no-change"),
        (Located(found=True, visible=True, disabled=True), "target-disabled"),
        (Located(found=True, visible=True, cover="div#cookies"), "target-covered"),
    ],
)
def test_a_target_out_of_reach_accuses_only_when_nothing_was_sent(target, reason):
    story = {"before": page(targets={"#pay": target}), "action": PlannedAction("#pay", "click")}
    assert reason_for(**story, inputs=()) == reason
    assert reason_for(**story, inputs=[event(on_target=True)], posts=[post()]) == "accepted"


def test_a_click_that_only_closed_an_overlay_confirms_nothing():
    before = page(line("10% off", id=5, mutation=None))
    after = page(gone={5: Mutation(CLICKED, direct=True)})
    assert reason_for(after, before) == "page-changed"
    assert (
        reason_for(after, before, inputs=[event("pointerdown", covers='button "Pay"'), event()])
        == "unclear-change"
    )


@pytest.mark.parametrize(
    ("after", "inputs", "reason"),
    [
        (page(fields=(ZIP,)), [*SUBMIT, event("invalid", field=ZIP)], "validation-error"),
        (page(fields=(ZIP,)), [event(), event("invalid", field=ZIP)], "no-change"),
        (page(line("Fünf Ziffern"), fields=(MARKED,)), [event()], "validation-error"),
        (page(fields=(MARKED,)), [event()], "no-change"),
        (page(line("Πέντε ψηφία", tone="red"), fields=(ZIP,)), SUBMIT, "validation-error"),
        (page(line("Zip is required", "alert"), fields=(ZIP,)), [event()], "validation-error"),
        (page(line("Saved"), fields=(replace(MARKED, value=""),)), SUBMIT, "page-confirmed"),
        (
            page(line("Sync failed", "alert"), line("Bread", "listitem"), fields=(ZIP,)),
            SUBMIT,
            "unclear-change",
        ),
    ],
)
def test_a_validation_error_needs_two_signs_and_nothing_to_say_that_it_worked(after, inputs, reason):
    assert reason_for(after, page(fields=(ZIP,)), inputs=inputs) == reason


def test_a_form_that_refuses_again_shows_nothing_new_but_the_focus():
    before = page(fields=(MARKED,))
    assert (
        reason_for(page(fields=(replace(MARKED, focused=True),)), before, inputs=SUBMIT) == "validation-error"
    )
    assert reason_for(before, before, inputs=SUBMIT) == "no-change"


@pytest.mark.parametrize(
    ("after", "label", "reason"),
    [
        (page(fields=(PASSWORD,)), "주문하기", "login-wall"),
        (page(url=SHOP + "/#/login"), "Pay", "login-wall"),
        (page(fields=(PASSWORD,)), "Abmelden", "page-changed"),
        (page(fields=(replace(PASSWORD, autocomplete="new-password"),)), "Pay", "page-changed"),
        (page(embeds=("https://captcha.example/anchor",)), "Pay", "captcha"),
        (page(embeds=("https://captcha.example/anchor?size=invisible",)), "Pay", "no-change"),
    ],
)
def test_a_wall_accuses_only_if_it_is_new_and_was_not_asked_for(after, label, reason):
    assert reason_for(after, inputs=[event(label=label)], reacted=True) == reason
    assert reason_for(after, after, inputs=[event(label=label)]) == "no-change"


@pytest.mark.parametrize(
    ("dialog", "reason"),
    [
        (Dialog("alert", "Saved", True), "page-confirmed"),
        (Dialog("alert", "Payment failed", True), "unclear-change"),
        (Dialog("confirm", "Sure?", False), "unclear-change"),
        (Dialog("confirm", "Sure?"), "page-unreadable"),
    ],
)
def test_a_browser_dialog_is_read_as_a_message(dialog, reason):
    assert reason_for(dialogs=(dialog,)) == reason


def test_a_toast_that_has_gone_still_confirms():
    assert reason_for(page(passed=(line("Saved"),))) == "page-confirmed"
    assert reason_for(page(passed=(line("Saved"), line("Save failed")))) == "unclear-change"


def test_a_button_that_turned_disabled_is_waiting_whatever_it_now_says():
    before = page(line("Lähetä", "button", id=3))
    after = page(
        line("Lähetetään", "button", id=3, state="disabled"), gone={3: Mutation(CLICKED, direct=True)}
    )
    assert reason_for(after, before) == "unclear-change"


def test_a_ticked_box_does_not_speak_for_the_dead_button_after_it():
    box = Field("terms", "checkbox", "checked", id=4)
    pages = page(fields=(box,)), page(fields=(replace(box, value="unchecked"),))
    tick = [
        event(at=CLICKED - 0.03, label="label", forwards=True),
        event(at=CLICKED - 0.02, label="box", field=box),
    ]
    assert reason_for(*pages, inputs=tick) == "value-set"
    assert reason_for(*pages, inputs=[*tick, event()]) == "no-change"


@pytest.mark.parametrize("entry", entries("walls"))
def test_each_entry_of_the_walls_vocabulary_matches_its_examples(entry):
    given = entries("walls")[entry]
    assert given["source"] and given["examples"]
    assert [each for each in given["examples"] if not re.search(phrases("walls", entry), each, re.I)] == []
