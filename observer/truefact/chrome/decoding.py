"""Decoding Chrome's JSON, which can hold lone surrogates that strict decoders reject."""

import re
from typing import Any, TypeVar

import msgspec

from truefact_rules.base.text import text_of

T = TypeVar("T")
Encoded = str | bytes | bytearray | msgspec.Raw

# Escaped backslashes and whole pairs are matched first, so that only a lone half reaches the last branch.
_ESCAPES = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)

_DECODERS: dict[Any, "msgspec.json.Decoder[Any]"] = {}


def decode(shape: type[T], data: Encoded) -> T:
    """Raises ValueError when the data is not JSON of that shape."""
    decoder: msgspec.json.Decoder[T] = _DECODERS.get(shape) or _DECODERS.setdefault(
        shape, msgspec.json.Decoder(shape)
    )
    try:
        return decoder.decode(data)
    except ValueError:
        text = (data if isinstance(data, str) else text_of(bytes(data))).encode(errors="replace")
        return decoder.decode(_ESCAPES.sub(lambda escape: escape[1] or rb"\ufffd", text))
