"""Decoding Chrome's JSON, which can hold lone surrogates that strict decoders reject."""

import re
from typing import TypeVar

import msgspec

T = TypeVar("T")

# Escaped backslashes and whole pairs are matched first, so that only a lone half reaches the last branch.
_ESCAPES = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


def decode(decoder: "msgspec.json.Decoder[T]", data: str | bytes | msgspec.Raw) -> T:
    try:
        return decoder.decode(data)
    except ValueError:
        text = data.encode(errors="replace") if isinstance(data, str) else bytes(data)
        text = text.decode(errors="replace").encode()
        return decoder.decode(_ESCAPES.sub(lambda escape: escape[1] or rb"\ufffd", text))
