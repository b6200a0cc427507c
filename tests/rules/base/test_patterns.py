import pytest

from truefact_rules.base.patterns import url_matches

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


@pytest.mark.parametrize(
    ("pattern", "url", "matches"),
    [
        ("*/café/*", "https://a.test/caf%C3%A9/1", True),
        ("*/cafe\u0301/*", "https://a.test/caf%c3%a9/1", True),
        ("*/caf%c3%a9/*", "https://a.test/caf%C3%A9/1", True),
        ("/my files/*", "https://a.test/my%20files/1", True),
        ("*/R&D/*", "https://a.test/R%26D/1", True),
        ("*?q=my files", "https://a.test/?q=my+files", True),
        ("*path=/a/b", "https://a.test/rm?path=%2Fa%2Fb", True),
        ("https://Bücher.example/*", "https://xn--bcher-kva.example/x", True),
        ("*xn--bcher-kva.example/*", "https://bücher.example/x", True),
        ("https://a.test:443/x", "https://a.test/x", True),
        ("*:80/x", "http://a.test/x", True),
        ("https://a.test/x", "https://a.test:443/x", True),
        ("https://a.test:80/x", "https://a.test/x", False),
        ("https://a.test/x", "https://a.test:8443/x", False),
        ("*44*", "https://a.test/x", False),
        ("*/admin/*", "https://a.test/hit?page=%2Fadmin%2Fusers", False),
        ("/a b", "https://a.test/a+b", False),
    ],
)
def test_spelling_makes_no_difference(pattern, url, matches):
    assert url_matches(pattern, url) is matches
