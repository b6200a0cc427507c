"""What a line or a block of lines proves by itself: that each is a JSON object, its hash, and its signer."""

import json
from binascii import a2b_base64, b2a_base64
from functools import lru_cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import msgspec

from truefact.log.records import MAX_DEPTH, MAX_LINE_BYTES, MAX_SAFE_INTEGER, Json

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

NOT_JSON = "is not valid JSON"
_HASH_BYTES = len(',"hash":""') + 64
_SIG_BYTES = len(',"sig":""')


class OverLimit(Exception):
    """A line that no reader takes. The message completes "line N ..."."""


class Stretch(msgspec.Struct, frozen=True):
    """Records that follow one another inside one run. Only the link into the first is left to check."""

    previous: object
    first_seq: int
    records: int
    signed: int
    head: str


def _plain_float(text: str) -> float:
    """Refuses every spelling that msgspec and RFC 8785 might write differently."""
    number = float(text)
    if repr(number) != text or "e" in text or number.is_integer():
        raise ValueError(text)
    return number


_decode_plain = msgspec.json.Decoder(dict, float_hook=_plain_float).decode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def check_line(line: bytes) -> tuple[Json | None, str | None]:
    """The record, if there is one, and what is wrong with it, as words that complete "line N ..."."""
    size = len(line)
    if size > MAX_LINE_BYTES:
        raise OverLimit(f"is longer than {MAX_LINE_BYTES >> 20} MiB")
    try:
        record = _decode_plain(line)
        claimed = record.pop("hash")
        signature = record.pop("sig", "")
        body = _encode_sorted(record)
        # No spelling of a record is shorter than the canonical one, so a line of just that length, in any
        # order of keys, has no room for a duplicate key.
        spare = size - len(body) - _HASH_BYTES - (_SIG_BYTES + len(signature) if signature else 0)
    except (msgspec.DecodeError, ValueError, KeyError, TypeError, RecursionError):
        return _check_exactly(line)
    if spare or sha256(body).hexdigest() != claimed or type(signature) is not str:
        return _check_exactly(line)
    # Counts the opening brackets several times faster than bytes.count does.
    if size - len(line.replace(b"{", b"").replace(b"[", b"")) > MAX_DEPTH:
        _check_depth(record)
    record["hash"] = claimed
    if signature:
        record["sig"] = signature
    return record, None


def opens_a_log(line: bytes) -> bool:
    """Canonical order puts this first in a `run` record, so a first line that is torn is still known."""
    return b'{"actor":'.startswith(line[:9])


def check_block(task: tuple[bytes, str | None]) -> Stretch | None:
    """None unless each line is a sound record that follows the last, inside one run with that key."""
    block, signer = task
    first: Json = {}
    head, records, signed = "", 0, 0
    for line in block.splitlines():
        try:
            record, problem = check_line(line)
        except OverLimit:
            return None
        if record is None or problem or record.get("kind") in ("run", "seal"):
            return None
        first = first or record
        if type(first.get("seq")) is not int or record.get("seq") != first["seq"] + records:
            return None
        if records and record.get("prevHash") != head:
            return None
        if "sig" in record and signer and not signature_holds(record, signer):
            return None
        head, records, signed = record["hash"], records + 1, signed + ("sig" in record)
    return Stretch(first.get("prevHash"), first["seq"], records, signed, head) if records else None


def signature_holds(record: Json, public_key: str) -> bool:
    """`public_key` is as a `run` record names it."""
    from cryptography.exceptions import InvalidSignature

    try:
        signature = a2b_base64(record["sig"])
        _load_key(public_key).verify(signature, record["hash"].encode())
    except (InvalidSignature, ValueError):
        return False
    # Base64 has several spellings of the same bytes, and changing one to another is still a change.
    return bool(b2a_base64(signature, newline=False).decode() == record["sig"])


@lru_cache(maxsize=16)
def _load_key(text: str) -> "Ed25519PublicKey":
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    return Ed25519PublicKey.from_public_bytes(a2b_base64(text))


def _check_exactly(line: bytes) -> tuple[Json | None, str | None]:
    repeated: list[str] = []

    def build(pairs: list[tuple[str, Any]]) -> Json:
        members: Json = {}
        for key, value in pairs:
            if key in members:
                repeated.append(key)
            members[key] = value
        return members

    try:
        record = json.loads(
            line.decode(),
            object_pairs_hook=build,
            parse_float=_double,
            parse_int=_double,
            parse_constant=_double,
        )
    except RecursionError:
        raise _too_deep() from None
    except UnicodeDecodeError:
        return None, "is not UTF-8 text"
    except ValueError:
        return None, NOT_JSON
    _check_depth(record)
    if not isinstance(record, dict):
        return None, "is not a JSON object"
    return record, _problem(record, repeated)


def _problem(record: Json, repeated: list[str]) -> str | None:
    from truefact.log.canonical import record_hash

    if repeated:
        return f"has the duplicate key {repeated[0][:40]!r}"
    if not isinstance(record.get("hash"), str):
        return "has no hash"
    if record_hash(record) != record["hash"]:
        return "does not match its hash: it was edited"
    if not isinstance(record.get("sig", ""), str):
        return "has a signature that is not text"
    return None


def _double(text: str) -> float:
    """The value that the hash covers: `3.0` hashes as `3`, so it must also mean 3."""
    number = float(text)
    if number - number != 0:
        raise ValueError(text)
    return int(number) if number.is_integer() and abs(number) <= MAX_SAFE_INTEGER else number


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [inner for item in containers for inner in (item.values() if type(item) is dict else item)]
    raise _too_deep()


def _too_deep() -> OverLimit:
    return OverLimit(f"is nested more than {MAX_DEPTH} deep")
