import pytest

from truefact_rules.patterns import url_matches

URL = "https://shop.example/api/orders?a[0]=1"


@pytest.mark.parametrize(
    "pattern",
    [URL, "*", "*/api/orders", "/api/orders", "/api/*", "https://*.example/api/orders", "/api/orders?a[0]=*"],
)
def test_a_pattern_covers_the_whole_url_or_its_path(pattern):
    assert url_matches(pattern, URL)


@pytest.mark.parametrize(
    "pattern", ["/api", "orders", "/API/orders", "/api/order?", "/api/order[s]", "/api.orders"]
)
def test_only_the_star_is_special_and_a_part_is_not_enough(pattern):
    assert not url_matches(pattern, URL)


def test_many_stars_do_not_backtrack():
    assert not url_matches("*a" * 30 + "b", "/" + "a" * 5000)
