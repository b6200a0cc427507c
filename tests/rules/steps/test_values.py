import pytest

from tests.rules.steps.observed import CLICKED, decided, event, observed, page, post, reason_for
from truefact_rules.steps.reading import Field, Located, PlannedAction
from truefact_rules.steps.values import holds


@pytest.mark.parametrize(
    ("given", "kept", "held"),
    [
        ("5551234567", "(555) 123-4567", True),
        ("07700900123", "+44 7700 900123", True),
        ("sw1a 1aa", "SW1A 1AA", True),
        ("1234.5", "$1,234.50", True),
        ("12.5", "12.50", True),
        ("１２３", "123", True),
        ("", "", True),
        ("Ada", "", False),
        ("", "Ada", False),
        ("Lovelace", "Love", False),
        ("500", "99", False),
        ("5", "15", False),
        ("12.5", "125", None),
        ("2031-04-05", "5 April 2031", None),
    ],
)
def test_a_mask_may_reshape_a_value_but_not_drop_it(given, kept, held):
    assert holds(Field("field", value=kept), given) is held


def test_a_secret_is_told_by_its_length_alone():
    assert not holds(Field("word", "password", "*" * 7, secret=True), "12345678")
    assert holds(Field("card", "text", "*" * 16, secret=True), "4242 4242 4242 4242")


@pytest.mark.parametrize(("given", "held"), [("Small box", True), ("s", True), ("small", None), ("l", False)])
def test_an_option_is_named_by_its_label_or_value(given, held):
    assert holds(Field("size", "select", "s", shown=("Small box", "s")), given, "s") is held


def test_a_value_that_never_took_is_retryable_unless_something_was_sent():
    field = Field("name")
    empty = page(fields=(field,), targets={"#name": Located(found=True, visible=True, field=field)})
    story = {"before": empty, "action": PlannedAction("#name", "fill", ("Ada",))}
    assert decided(observed(**story, inputs=())).judgement.retryable
    assert not decided(observed(**story, posts=[post()])).judgement.retryable


@pytest.mark.parametrize(("arguments", "reason"), [(("S",), "value-not-set"), ((), "no-change")])
def test_an_event_fired_after_the_page_emptied_the_field_confirms_nothing(arguments, reason):
    inputs = [
        event("input", CLICKED + at, 'field "Code"', field=Field("code", value=value, id=1))
        for at, value in ((0, "S"), (0.005, ""))
    ]
    before = page(fields=(Field("code", id=1),))
    assert reason_for(before=before, inputs=inputs, action=PlannedAction("", "fill", arguments)) == reason
