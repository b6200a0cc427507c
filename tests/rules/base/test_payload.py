import json
from urllib.parse import urlencode, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truefact_rules.base import payload, urls

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)
url_pieces = st.sampled_from(
    ["http://", "wss://", "blob:", "//", "[", "]", "::1", "@", ":80", "?", "#", "/", "a", "℀", "\n", "%"]
)
strange_urls = st.lists(url_pieces, max_size=8).map("".join)


@seeded
@given(json_values, st.sampled_from(["", "\ufeff", ")]}',\n", "for(;;);", "while(1);", " \r\n"]))
def test_json_is_read_behind_any_guard(value, guard):
    assert payload.parse_json((guard + json.dumps(value)).encode()) == value


@pytest.mark.parametrize(
    "body", [b'{"a": "\\ud800"}', b'{"a": "\xff"}', b' \n{"a": "\xff"}', b')]}\',\n{"a": "\xff"}']
)
def test_json_that_a_browser_accepts_is_read(body):
    assert list(payload.parse_json(body)) == ["a"]


@pytest.mark.parametrize("body", [b"[" * 100_000, b"[" * 5000 + b"]" * 5000, b'{"a":', b"\xff", None])
def test_what_is_not_json_or_too_deep_is_none(body):
    assert payload.parse_json(body) is None


@seeded
@given(st.lists(st.tuples(st.text(min_size=1), st.text()), max_size=4))
def test_form_fields_come_back_as_sent(fields):
    assert payload.parse_fields(urlencode(fields).encode(), "application/x-www-form-urlencoded") == tuple(
        fields
    )


@seeded
@given(st.lists(st.tuples(st.text("abc[]", min_size=1), st.text()), max_size=4))
def test_multipart_fields_come_back_as_sent(fields):
    part = '--Xy7z\r\nContent-Disposition: form-data; name="{}"; filename="f"\r\n\r\n{}\r\n'
    body = "".join(part.format(*field) for field in fields) + "--Xy7z--\r\n"
    assert payload.parse_fields(body.encode(), 'multipart/form-data; boundary="Xy7z"') == tuple(fields)


@seeded
@given(
    st.binary(),
    st.sampled_from(
        ["multipart/form-data; boundary=-", "multipart/form-data", "application/x-www-form-urlencoded"]
    ),
)
def test_any_bytes_give_text_fields(body, content_type):
    payload.parse_json(body)
    assert all(isinstance(text, str) for field in payload.parse_fields(body, content_type) for text in field)


def test_a_form_is_read_up_to_a_limit():
    assert len(payload.parse_query("a=1&" * 100_000)) == payload.MAX_FIELDS


@pytest.mark.parametrize(
    ("value", "expected"), [(7, 7), ("-7", -7), (True, None), ("²", None), ("9" * 5000, None), (1.0, None)]
)
def test_whole_numbers(value, expected):
    assert payload.whole_number(value) == expected


@seeded
@given(strange_urls, strange_urls)
def test_a_strange_url_is_taken_apart(url, other):
    assert urls.path_of(url)
    assert "#" not in urls.query_of(url)
    assert urls.origin_of(url).endswith(urls.host_of(url))
    assert isinstance(urls.resolve(url, other), str)


@seeded
@given(st.text("ab/.%;", max_size=8), st.text("ab=&?/", max_size=8), st.sampled_from(["", "u:p@", "a@b@"]))
def test_an_ordinary_url_is_split_as_urllib_splits_it(path, query, credentials):
    url = f"https://{credentials}App.test:443/{path}?{query}#x"
    assert (urls.path_of(url), urls.query_of(url)) == (urlsplit(url).path, urlsplit(url).query)
    assert urls.origin_of(url) == "https://app.test"
