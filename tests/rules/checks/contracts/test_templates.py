import pytest

from truefact_rules.checks.contracts.model import Unverifiable
from truefact_rules.checks.contracts.templates import (
    fill_path,
    fill_text,
    fill_url,
    fill_value,
    stdout_pattern,
)

SCOPE = {"tool": "t", "args": {"a": {"b": [7, True]}, "none": None, "again": "{{tool}}", "empty": ""}}


def test_a_template_follows_keys_and_indexes_and_is_filled_once():
    assert fill_path("{{ args.a.b.0 }}/{{args.a.b.1}}/{{args.a.b.length}}/{{args.again}}", SCOPE) == (
        "7/true/2/{{tool}}"
    )


@pytest.mark.parametrize("path", ["args.x", "args.a.b.2", "arg.a", "result", "args.none", "args.empty"])
def test_a_path_with_nothing_in_it_cannot_be_verified(path):
    with pytest.raises(Unverifiable, match=path):
        fill_path(f"out/{{{{{path}}}}}", SCOPE)


def test_expected_text_keeps_templates_that_are_not_ours():
    assert fill_text("{{ user.name }} {{tool}}", SCOPE) == "{{ user.name }} t"


def test_a_whole_template_in_equals_keeps_its_type():
    assert fill_value({"n": "{{args.a.b.0}}", "s": ["#{{args.a.b.0}}"]}, SCOPE) == {"n": 7, "s": ["#7"]}


def test_a_value_in_a_pattern_is_literal():
    pattern = stdout_pattern("^(?<id>{{args.v}})$", {"args": {"v": "a.*"}})
    assert pattern.search("a.*")
    assert not pattern.search("abc")


def test_a_value_stays_in_its_segment_or_parameter():
    scope = {"args": {"v": "a/b?c=d&e#f @é%2e"}}
    encoded = "a%2Fb%3Fc%3Dd%26e%23f%20%40%C3%A9%252e"
    assert (
        fill_url("http://a.test/x/{{args.v}}?q={{args.v}}", scope) == f"http://a.test/x/{encoded}?q={encoded}"
    )


@pytest.mark.parametrize("value", ["..", ".", "", "/", "../admin", "a\\..\\b", "..;x"])
def test_a_value_cannot_change_the_path(value):
    with pytest.raises(Unverifiable, match="path"):
        fill_url("http://a.test/deals/{{args.v}}", {"args": {"v": value}})


@pytest.mark.parametrize(
    "url", ["{{args.v}}", "http://{{args.v}}/a", "http://a.test{{args.v}}", "http://a.test:{{args.v}}/"]
)
def test_a_value_cannot_change_the_host(url):
    with pytest.raises(Unverifiable, match="host"):
        fill_url(url, {"args": {"v": "b.test"}})


def test_a_pattern_that_its_values_spoil_cannot_be_checked():
    with pytest.raises(Unverifiable, match="no regular expression"):
        stdout_pattern("(?<=a|{{args.v}})b", {"args": {"v": "long"}})
