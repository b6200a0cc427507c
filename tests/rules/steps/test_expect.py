import pytest
from msgspec.structs import replace

from tests.rules.steps.observed import line, page
from truefact_rules.steps.expect import ProbeReply, check_page, check_probe, parse_expectations
from truefact_rules.steps.reading import Located

RECEIPT = page(
    line("Order", "heading"),
    line("#4821 placed", within=("status",)),
    targets={
        "#receipt": Located(found=True, visible=True),
        "#form": Located(found=True),
        "a[": Located(understood=False),
    },
)


def one(**data):
    return parse_expectations([data])[0]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("Order placed", "must be a list"),
        ([{"kind": "text", "matches": "a"}] * 51, "at most 50"),
        (["text"], "1 is not an object"),
        ([{"kind": "smell"}], "needs a kind"),
        ([{"kind": "element"}], "lacks 'selector'"),
        ([{"kind": "text", "match": "a"}], "unknown key 'match'"),
        ([{"kind": "text", "matches": "("}], "not a regular expression"),
        ([{"kind": "text", "matches": "(?V0)(?V1)a"}], "not a regular expression"),
        ([{"kind": "text", "matches": ".*"}], "matches any text"),
        ([{"kind": "text", "matches": "a{100000}"}], "more than 9,999"),
        ([{"kind": "probe", "get": "/", "status": True}], "got `bool` - at `..status`"),
        (
            [{"kind": "element", "selector": "a", "absent": "yes"}],
            "Expected `bool`, got `str` - at `..absent`",
        ),
    ],
)
def test_a_bad_expectation_is_refused_with_its_cause(data, cause):
    with pytest.raises(ValueError, match=cause):
        parse_expectations(data)


@pytest.mark.parametrize(
    ("data", "met"),
    [
        ({"kind": "text", "matches": r"Order #\d+"}, True),
        ({"kind": "text", "matches": "^Order$"}, True),
        ({"kind": "text", "matches": "order"}, False),
        ({"kind": "text", "matches": "placed", "role": "status"}, True),
        ({"kind": "text", "matches": "placed", "role": "heading"}, False),
        ({"kind": "element", "selector": "#receipt"}, True),
        ({"kind": "element", "selector": "#form"}, False),
        ({"kind": "element", "selector": "#form", "absent": True}, True),
        ({"kind": "element", "selector": "a[", "absent": True}, None),
    ],
)
def test_text_and_elements_count_when_they_are_visible(data, met):
    assert check_page(one(**data), RECEIPT).met is met


def test_a_page_that_was_not_wholly_read_proves_no_absence():
    assert check_page(one(kind="text", matches="Refund"), replace(RECEIPT, whole=False)).met is None


def test_a_pattern_that_backtracks_without_end_is_given_up():
    assert check_page(one(kind="text", matches="(a|aa)+$"), page(line("a" * 80 + "!"))).met is None


@pytest.mark.parametrize(
    ("data", "reply", "met"),
    [
        ({}, ProbeReply(204), True),
        ({"text": "4821"}, ProbeReply(200, '{"orders": [4821]}'), True),
        ({"text": "4821"}, ProbeReply(200, '{"orders": []}'), False),
        ({"text": "4821"}, ProbeReply(200, "...", cut=True), None),
        ({}, ProbeReply(404), False),
        ({"status": 404}, ProbeReply(404), True),
        ({"status": 200}, ProbeReply(401), None),
        ({"text": "Ada"}, ProbeReply(403), None),
        ({"status": 401}, ProbeReply(401), True),
        ({}, ProbeReply(404), False),
        ({"absent": True}, ProbeReply(200, is_borrowed=True), None),
        ({"absent": True}, ProbeReply(404, is_borrowed=True), True),
        ({"status": 200}, ProbeReply(503), None),
        ({}, ProbeReply(problem="it did not answer"), None),
        ({}, ProbeReply(200, redirected_to="https://shop.example/login"), None),
        ({}, ProbeReply(200, "<input type=password>", may_be_redirected=True), None),
    ],
)
def test_a_probe_is_met_unmet_or_broken(data, reply, met):
    assert check_probe(one(kind="probe", get="/orders", **data), reply).met is met
