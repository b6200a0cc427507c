import pytest
from hypothesis import given
from hypothesis import strategies as st

from truefact_rules.web.markup import Visibility, ancestors
from truefact_rules.web.nesting import MAX_DEPTH, parse_html

MANY = 20_000
NAMES = " ".join(f"a{n}" for n in range(MANY))
STALLING = {
    "deep": "<div>" * MANY,
    "wrong end tag": "<div></span>" * MANY,
    "end tag in a comment": "<div><!--</div>-->" * MANY,
    "end tag in a script": "<div><script></div></script>" * MANY,
    "end tag in an attribute": "<div title='</div>'>" * MANY,
    "end tag behind a block": "<span><div></span>" * MANY,
    "list items that do not end each other": "<li><dd>" * MANY,
    "paragraphs that a block has ended": "<p><div>" * MANY,
    "void names in a drawing": "<svg>" + "<link>" * MANY,
    "self-closing outside a drawing": "<path/>" * MANY,
    "attributes": f"<p {NAMES}>",
    "attributes behind a quoted bracket": f'<p x=">" {NAMES}>',
    "attributes merged into the body": "".join(f"<body a{n}>" for n in range(MANY)),
    "reopened formatting": "<p>" + "".join(f"<b x={n}>" for n in range(400)) + "<p>x" * MANY,
}
SLOPPY = {
    "paragraphs": "<p>x" * MANY,
    "list": "<ul>" + "<li><span>x" * 5000,
    "definitions": "<dl>" + "<dt>a<dd>b" * 4000,
    "table": "<table>" + "<tr><th>a<td><font size=1><div>b" * 5000,
    "select": "<select>" + "<optgroup><option selected>a<option>b" * MANY,
    "links": "<a href=x>x" * MANY,
    "crossed formatting": "<b><i>x</b></i>" * MANY,
    "icons": '<svg><title>x</title><path d="M0"/></svg><svg/>' * MANY,
    "markup in a script": "<script>" + "'<div>'," * MANY + "</script>",
}


@pytest.mark.parametrize("name", STALLING)
def test_markup_that_would_stall_the_parser_is_refused(name):
    assert parse_html(STALLING[name]) is None


@pytest.mark.parametrize("name", SLOPPY)
def test_long_pages_that_leave_out_end_tags_are_parsed(name):
    assert parse_html(SLOPPY[name]) is not None


@pytest.mark.parametrize(
    "line",
    [
        "<font face='Arial, sans' size=2 color=#{n:06}>{n}<br>",
        "<p><FONT SIZE=2>{n}",
        "<font class=body>{n}<br>",
        "<font size=2><b><i>{n}<br>",
        "<font size=2><p>{n} <font color=red>new</font></p>",
        "<li><font size=2><b>{n}",
    ],
)
def test_formatting_that_is_never_closed_is_made_flat_and_keeps_its_text(line):
    document = parse_html("".join(line.format(n=n) for n in range(1500)))
    assert document.text(separator=" ").replace("new", "").split() == list(map(str, range(1500)))
    assert sum(1 for _ in ancestors(document.css("*")[-1])) < 30


def test_making_it_flat_shows_nothing_that_was_hidden():
    hidden = "<font hidden>" + "<font size=1>a" * 400 + "</font>" * 400 + "b</font>"
    document = parse_html("<font size=2>" * 400 + hidden + "c")
    assert Visibility(document).text(document.body, 5000) == "c"


def test_the_limit_is_the_stated_depth():
    assert parse_html("<div>" * MAX_DEPTH)
    assert not parse_html("<div>" * (MAX_DEPTH + 1))


TAGS = "div span p li dd ul table tr td b font a select option form svg math object template button h1 h2 br"
PIECES = [f"<{slash}{name}>" for name in TAGS.split() for slash in ("", "/")] + ["x", "<!--", "-->"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join))
def test_what_is_let_through_builds_no_deep_tree(unit):
    document = parse_html(unit * 3 * MAX_DEPTH)
    last = document.css("*")[-1] if document else None
    assert last is None or sum(1 for _ in ancestors(last)) < 3 * MAX_DEPTH
