import hashlib
import json

import pytest
import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from truefact.log.canonical import canonical
from truefact.log.line import check_line
from truefact.log.records import MAX_SAFE_INTEGER, ObservedRecord
from truefact.log.redact import Redactor
from truefact.log.storable import storable

# These sort one way by code point and the other way in UTF-16.
keys = st.text(max_size=4) | st.sampled_from(["\ufb33", "\U0001f600", "\x7f", "\u2028"])
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-MAX_SAFE_INTEGER, MAX_SAFE_INTEGER)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=150)
@given(values)
def test_writer_and_reader_agree_with_the_rfc8785_package(value):
    assert canonical(value) == rfc8785.dumps(value)
    stored, body = storable(ObservedRecord(evidence=value), {"seq": 0}, Redactor())
    assert body == rfc8785.dumps(stored)

    record = {"z": value, "a": 1}
    record["hash"] = hashlib.sha256(rfc8785.dumps(record)).hexdigest()
    for line in (rfc8785.dumps(record), json.dumps(record).encode()):
        read, problem = check_line(line)
        assert (canonical(read), problem) == (rfc8785.dumps(record), None)


def test_a_large_double_hashes_the_same_once_it_is_read_back_as_an_integer():
    assert canonical(1e20) == canonical(10**20) == b"100000000000000000000"


def test_a_lone_surrogate_is_escaped_as_javascript_does():
    assert canonical("a\ud83d") == b'"a\\ud83d"'
    digest = hashlib.sha256(b'{"a":"\\ud83d"}').hexdigest()
    assert check_line(b'{"a":"\\ud83d","hash":"%s"}' % digest.encode()) == (
        {"a": "\ud83d", "hash": digest},
        None,
    )


@pytest.mark.parametrize(
    "body", ['{"a":1.0}', '{"a":1e3}', '{"b":1,"a":2}', '{"a":"\\u0041"}', '{"a":1,"a":1}']
)
def test_a_hash_over_any_other_spelling_is_refused(body):
    line = f'{body[:-1]},"hash":"{hashlib.sha256(body.encode()).hexdigest()}"}}'
    assert check_line(line.encode())[1] is not None


@pytest.mark.parametrize("number", [float("nan"), float("inf")])
def test_a_number_that_json_cannot_hold_has_no_canonical_form(number):
    with pytest.raises(ValueError, match="not representable"):
        canonical(number)
