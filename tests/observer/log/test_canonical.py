import decimal
import hashlib
import json
import random
import struct

import pytest
import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from truefact.log.canonical import MAX_SAFE_INTEGER, canonical
from truefact.log.line import check_line
from truefact.log.records import ObservedRecord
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


def test_doubles_of_any_bit_pattern_are_written_as_the_rfc8785_package_writes_them():
    chance = random.Random(8785)
    doubles = [struct.unpack("d", chance.randbytes(8))[0] for _ in range(2000)]
    doubles += [10.0**power * digit for power in range(-9, 24) for digit in (1, -1.5)]
    finite = [number for number in doubles if number - number == 0]
    assert [canonical(number) for number in finite] == [rfc8785.dumps(number) for number in finite]


def test_the_host_programs_decimal_precision_changes_no_hash():
    with decimal.localcontext(prec=3):
        assert canonical(1234.5678) == b"1234.5678"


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


@pytest.mark.parametrize("number", [float("nan"), float("inf"), 10**400])
def test_a_number_that_json_cannot_hold_has_no_canonical_form(number):
    with pytest.raises(ValueError, match="outside the range"):
        canonical(number)
