"""The rungs that show what only a browser can. The benchmark climbs them all."""

import pytest

from bench.page_truth.climb import climb
from bench.page_truth.score import fault
from fixtures.ladder import RUNGS

WAYS = {
    "act": """checkout-enter in-foreign-frame in-popup far-target date-field select tick-refused phone-mask
        closed-shadow-root optimistic-expected stored-then-500 captcha-frame""",
    "declared": """cookie-overlay consent-frame missing disabled-fieldset see-through-layer dropped-value
        sticky-footer-above""",
    "blind": """checkout-form clear-overlay modal-dialog required-in-frame red-text-el login-page-ko
        cut-short todo-add-alarming draft-then-refused same-error-again""",
}


@pytest.mark.parametrize(("way", "name"), [(way, name) for way in WAYS for name in WAYS[way].split()])
def test_a_rung_gets_its_reason_and_the_server_agrees(tr, ladder, way, name):
    result = climb(tr, tr.page, ladder, RUNGS[name], way)
    assert (result.reason, fault(result)) == (RUNGS[name].reason, None), result.why


def test_a_dead_click_on_a_ticking_page_is_inconclusive_and_says_what_to_declare(tr, ladder):
    result = climb(tr, tr.page, ladder, RUNGS["ticker-dead"], "act")
    assert (result.verdict, result.landed) == ("inconclusive", False)
    assert "declare what should follow with expect" in result.why
