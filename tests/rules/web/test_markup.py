import pytest

from truefact_rules.web.markup import Visibility
from truefact_rules.web.nesting import parse_html


@pytest.mark.parametrize(
    ("css", "inline", "hidden"),
    [
        (".a{display:none}", "", True),
        (".a{display:none}", "display:block", False),
        (".a{display:none!important}", "display:block", True),
        ("#it{display:block} .a{display:none}", "", False),
        ("@media print{.a{display:none}}", "", False),
        ("@media (min-width:600px){.a{display:none}}", "", True),
        (".a{display:flex;opacity:0}", "", True),
        (".a{display:flex;opacity:0} .a.b{opacity:1}", "", False),
        (".a{opacity:0}", "", False),
        pytest.param(".a{display:none}" + "i{color:red}" * 6000, "", True, id="past the limit of rules"),
        pytest.param(".a{display:none} #it:is(b" + " i" * 9 + "){display:block}", "", True, id="too costly"),
        pytest.param(".a{display:none}" + ("[" * 4000 + "{}") * 250, "", True, id="unclosed brackets"),
        pytest.param(
            ".a{display:none}@media " + "x " * 200_000 + "{" + "i{}" * 4000, "", True, id="long query"
        ),
    ],
)
def test_a_reply_is_hidden_as_the_cascade_has_it(css, inline, hidden):
    document = parse_html(f'<style>{css}</style><p id=it class="a b" style="{inline}">No')
    assert Visibility(document).is_hidden(document.css_first("p")) is hidden
