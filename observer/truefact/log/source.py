"""A log's bytes as blocks of whole UTF-8 lines, from a file, gzip or standard input."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain

from truefact.base.errors import TrueFactError
from truefact.log.records import MAX_LINE_BYTES
from truefact_rules.base.text import texts_of

CHUNK_BYTES = 1 << 19
GZIP_MAGIC = b"\x1f\x8b"


def log_name(path: str) -> str:
    return "standard input" if path == "-" else path


def unreadable(path: str, error: OSError) -> TrueFactError:
    return TrueFactError(
        f"cannot read the log {log_name(path)}: {error.strerror or error}",
        "Give the path of a file that --jsonl wrote.",
    )


def file_chunks(path: str) -> Iterator[bytes]:
    """Whatever has arrived, without waiting for more, so that a pipe can be followed."""
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", 0, closefd=path != "-") as file:
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")
    except OSError as error:
        raise unreadable(path, error) from None


def line_blocks(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Only the last block may lack its newline. It does too when a line is too long to wait for its end."""
    opening, chunks = _peek(chunks)
    if opening.startswith(GZIP_MAGIC):
        opening, chunks = _peek(_gunzipped(chunks, name))
    if not opening.startswith(b"{"):  # A log as we wrote it is spared the copy.
        chunks = as_utf8(chunks)
    held = bytearray()
    for chunk in chunks:
        if end := chunk.rfind(b"\n") + 1:
            yield b"".join((held, memoryview(chunk)[:end]))
            held.clear()
        held += chunk[end:]
        if len(held) > MAX_LINE_BYTES + 1:
            break
    if held:
        yield bytes(held)


def as_utf8(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Bytes that are not text stay wrong, so that the line that holds them fails its check."""
    return (text.encode() for text in texts_of(chunks, "backslashreplace"))


def _peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    opening = b""
    for chunk in chunks:
        opening += chunk
        if len(opening) >= 4:
            break
    return opening, chain([opening], chunks)


def _gunzipped(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    import zlib

    member = zlib.decompressobj(31)
    try:
        for chunk in chunks:
            while chunk:
                if member.eof:
                    member = zlib.decompressobj(31)
                yield member.decompress(chunk, CHUNK_BYTES)
                chunk = member.unused_data if member.eof else member.unconsumed_tail
        yield member.flush()
    except zlib.error as error:
        raise TrueFactError(f"{name} is a damaged gzip file: {error}", "Copy it again.") from None
    if not member.eof:
        raise TrueFactError(f"{name} is a gzip file that was cut short", "Copy it again.")
