import pytest
from hypothesis import given
from hypothesis import strategies as st

from truefact_rules.claims.html import layout, outline
from truefact_rules.claims.html.outline import read_page
from truefact_rules.web import selectors
from truefact_rules.web.limits import TooComplex
from truefact_rules.web.nesting import parse_html

URL = "https://shop.example/"


@pytest.mark.parametrize(
    ("module", "limit", "html", "refusal"),
    [
        (
            outline,
            "MAX_CELLS",
            "<table><tr><td colspan=60>a<td>b<tr><td colspan=60>c</table>",
            "100 table cells",
        ),
        (outline, "MAX_PASSAGES", "<p>" + "Yes. " * 101, "100 sentences"),
        (layout, "MAX_STYLE_RULES", "<style>" + "p{color:red}" * 101, "100 style rules"),
    ],
)
def test_a_page_past_a_limit_is_refused_by_name(monkeypatch, module, limit, html, refusal):
    monkeypatch.setattr(module, limit, 100)
    with pytest.raises(TooComplex, match=refusal):
        read_page(html, URL)


@pytest.mark.parametrize(
    ("selector", "markup"), [("b" + " div" * 12, "<div>" * 200), ("b" + " ~ div" * 12, "<div></div>" * 200)]
)
def test_a_selector_that_would_backtrack_for_ever_is_matched(selector, markup):
    style = f"<style>{selector}{{display:none}}</style>"
    assert read_page(f"{style}{markup}<div>Shown", URL).text == "Shown"
    assert read_page(f"{style}<b>{'</b>' * ('~' in selector)}{markup}<div>Hidden", URL).text == ""


@pytest.mark.parametrize(
    ("selector", "markup"),
    [(":is(b" + " div" * 12 + ")", "<div>" * 200), ("p:nth-child(2n)", "<p>" * 20_000)],
)
def test_a_selector_that_cannot_be_matched_cheaply_is_refused(selector, markup):
    with pytest.raises(TooComplex, match="too costly"):
        read_page(f"<style>{selector}{{display:none}}</style>{markup}", URL)


MARKUP = st.lists(st.sampled_from(["<div>", "<div class=a>", "</div>", "<q>", "</q>", "x"]), max_size=25)
COMPOUND = st.sampled_from(["div", ".a", "q", "*", ":not(q, .a)"])
STEPS = st.lists(st.tuples(st.sampled_from([" ", ">", " + ", " ~ "]), COMPOUND), min_size=1, max_size=3)


@given(MARKUP, STEPS)
def test_combinators_are_followed_as_the_parser_follows_them(markup, steps):
    document = parse_html("".join(markup))
    selector = ":not(html, head, body)" + "".join(map("".join, steps))
    matched = selectors.Matcher(document, layout.MAX_STYLE_STEPS).matching(selector)
    assert {node.mem_id for node in matched} == {node.mem_id for node in document.css(selector)}
