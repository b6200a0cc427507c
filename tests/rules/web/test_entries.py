import pytest

from truefact_rules.web.entries import secrets_among
from truefact_rules.web.http import Request

FORM = "application/x-www-form-urlencoded"


@pytest.mark.parametrize(
    ("media_type", "body"),
    [
        (FORM, "a=1&" * 500 + "user%5Bpassword%5D=4821"),
        (FORM, "data=%7B%22pin%22%3A%224821%22%7D"),
        ("text/plain", "name=ann&pin=4821"),
        ("application/json", '[{"name": "ann", "card": {"number": 4821}}]'),
        (
            "application/json",
            '{"query": "mutation { signIn(name: \\"ann\\", password: \\"4821\\") { id } }"}',
        ),
        ("text/xml", "<login><name>ann</name><password>4821</password></login>"),
    ],
    ids=["long form", "JSON in a form", "unlabelled form", "JSON", "GraphQL", "XML"],
)
def test_a_sensitive_value_is_found_in_any_kind_of_body(media_type, body):
    request = Request(method="POST", url="/", headers={"content-type": media_type}, body=body.encode())
    assert secrets_among(request.entries) == ("4821",)
