import pytest

from truefact_rules.claims.english.sentences import split_sentences
from truefact_rules.claims.html.layout import visible_html
from truefact_rules.claims.html.outline import read_page
from truefact_rules.claims.page import ScriptNeed

URL = "https://shop.example/"


@pytest.mark.parametrize(
    "markup",
    [
        "<p hidden>SECRET</p>",
        "<p aria-hidden=true>SECRET</p>",
        "<p class=sr-only>SECRET</p>",
        "<!-- SECRET -->",
        "<template><p>SECRET</p></template>",
        "<noscript>SECRET</noscript>",
        "<script>'SECRET'</script>",
        "<dialog>SECRET</dialog>",
        "<del>SECRET</del>",
        "<input type=password value=SECRET>",
        "<div style='DISPLAY : none !important'><b>SECRET</b></div>",
        "<p style='visibility:hidden'>SECRET</p>",
        "<p style='opacity:0.0'>SECRET</p>",
        "<p style='font-size:0'>SECRET</p>",
        "<p style='font-size:1px'>SECRET</p>",
        "<p style='color:#FFF'>SECRET</p>",
        "<p style='color:transparent'>SECRET</p>",
        "<div style='background:#123'><p style='color:rgb(17,34,51)'>SECRET</p></div>",
        "<p style='position:absolute;left:-9999px'>SECRET</p>",
        "<p style='text-indent:-100em'>SECRET</p>",
        "<p style='height:0;overflow:hidden'>SECRET</p>",
        "<p style='clip:rect(0 0 0 0)'>SECRET</p>",
        "<p style='transform:scale(0)'>SECRET</p>",
        "<style>/* } */ #a .b, i {display:none} .b {display:block}</style><div id=a><p class=b>SECRET",
        "<style>:is(a, q), [title='a, b'] :not(i){display:none}</style><p title='a, b'><b>SECRET",
        "<style>@media screen and (min-width:600px){[data-x]{display:none}}</style><p data-x>SECRET</p>",
        "<style>.a{display:none} .a:hover{display:block}</style><p class=a>SECRET</p>",
        "<style>.a{display:none!important}</style><p class=a style='display:block'>SECRET</p>",
    ],
)
def test_hidden_text_is_not_the_pages_text(markup):
    html = f"<p>Shown</p>{markup}"
    assert read_page(html, URL).text == "Shown"
    assert "SECRET" not in visible_html(html, URL, ())


@pytest.mark.parametrize(
    "markup",
    [
        "<style>.tab{display:none} .tab.on{display:block}</style><p class='tab on'>Shown</p>",
        "<style>@media print{p{display:none}} @media (max-width:600px){p{display:none}}</style><p>Shown</p>",
        "<style>p::after{display:none} p:nonsense{display:none}</style><p>Shown</p>",
        "<div style='background:url(a.png)'><p style='color:white'>Shown</p></div>",
        "<style>body{background:#000;color:#fff}</style><p>Shown</p>",
        "<div style='font-size:0'><p style='font-size:14px'>Shown</p></div>",
        "<p style='opacity:0.5'>Shown</p>",
        "<?xml version='1.0'?>" + "<a id='x'/>" * 600 + "Shown",
    ],
)
def test_text_that_only_looks_hidden_is_kept(markup):
    assert read_page(markup, URL).text == "Shown"


def cells(html):
    passages = read_page(html, URL).passages
    return [(each.row[0].text, each.row[each.column].header, each.text) for each in passages if each.column]


def test_spanning_and_hidden_cells_leave_the_others_under_their_headers():
    table = """<table><tr><th rowspan=2>Plan<th colspan=2>Price<tr><th>Monthly<th>Yearly
    <tr><td>Pro<td rowspan=2>$5<td>$50<tr><td>Max<td>$45
    <tr><td>Old<td style="visibility:hidden">$1<td>$9</table>"""
    assert cells(table) == [
        ("Pro", "Price Monthly", "$5"),
        ("Pro", "Price Yearly", "$50"),
        ("Max", "Price Monthly", "$5"),
        ("Max", "Price Yearly", "$45"),
        ("Old", "Price Yearly", "$9"),
    ]


def test_a_value_goes_with_its_label_on_either_side():
    assert cells("<div><div>Net</div><div>$4</div><div>Tax</div><div>$1</div></div>") == [
        ("Net", "", "$4"),
        ("Tax", "", "$1"),
    ]
    assert cells("<div><p>90</p><p>shops</p><p>12</p><p>towns</p></div>") == [
        ("shops", "", "90"),
        ("towns", "", "12"),
    ]


def test_a_cards_heading_ends_with_the_card():
    page = read_page(
        "<h1>Plans</h1><div class=c><h2>A</h2><p>One.</div><div class=c><h2>B</h2><p>Two.</div><p>All.", URL
    )
    assert {each.text: each.context for each in page.passages if each.text[-1] == "."} == {
        "One.": ("A", "Plans"),
        "Two.": ("B", "Plans"),
        "All.": ("Plans",),
    }


def test_a_footnote_does_not_join_its_number():
    assert read_page("<p>It costs $10<sup>1</sup></p>", URL).text == "It costs $10 1"


def test_abbreviations_do_not_end_sentences():
    sentences = ["Dr. Lee has order No. 5 at Acme Inc. Leeds.", "It is $4.50!", "Is it?"]
    assert split_sentences(" ".join(sentences)) == sentences


PROSE = "<p>" + "Plenty of words. " * 20 + "</p>"


@pytest.mark.parametrize(
    ("html", "need"),
    [
        ("<p>Short.", ScriptNeed.NOT_AT_ALL),
        ("<p>Short.<script type=application/ld+json>{}</script>", ScriptNeed.NOT_AT_ALL),
        (PROSE + "<script src=stats.js></script>", ScriptNeed.NOT_AT_ALL),
        (PROSE + "<div id=reviews></div><script src=app.js></script>", ScriptNeed.MAY_ADD),
        ("<div id=root></div><script src=app.js></script>", ScriptNeed.NEEDED),
        (PROSE + "<p>Loading…</p><script src=app.js></script>", ScriptNeed.NEEDED),
        (
            PROSE + "<b id=p>$1</b><script>document.getElementById('p').textContent = '$2'</script>",
            ScriptNeed.NEEDED,
        ),
    ],
)
def test_script_is_needed_only_where_it_bears_on_the_text(html, need):
    assert read_page(html, URL).script is need
