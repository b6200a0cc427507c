"""Bytes as text. A byte-order mark decides, then the charset that came with them, and else UTF-8."""

from collections.abc import Iterable, Iterator

import webencodings


def text_of(data: bytes, charset: str | None = None, errors: str = "replace") -> str:
    text: str = webencodings.decode(data, webencodings.lookup(charset or "") or webencodings.UTF8, errors)[0]
    return text


def is_charset(label: str) -> bool:
    return webencodings.lookup(label) is not None


def texts_of(chunks: Iterable[bytes], errors: str = "replace") -> Iterator[str]:
    """The same for a stream, where a character may lie across two chunks."""
    texts: Iterator[str] = webencodings.iter_decode(chunks, webencodings.UTF8, errors)[0]
    return texts


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
