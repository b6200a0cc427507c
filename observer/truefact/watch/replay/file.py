"""A capture's bytes, however they were packed and saved, and errors that say where it is damaged."""

import gzip
import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import IO, TypeVar

from truefact.base.errors import TrueFactError
from truefact.chrome.decoding import Encoded, decode
from truefact_rules.base.text import text_of, texts_of

T = TypeVar("T")

MAX_BYTES = 512 << 20
LAST_TIME = 2.5e11
"""Late in the year 9000: any later time could not be written in a log."""
MAX_MEMBERS = 200_000
FORMATS = "Give a Playwright trace, a HAR file or archive, a CDP recording or chromedriver's performance log."

# What zipfile and gzip raise for cut, corrupt, encrypted and oddly compressed archives.
_UNPACKING_ERRORS = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)
_CHUNK_BYTES = 1 << 20
_MEMBER_MARK = b"PK\x01\x02"
_TRACE_PARTS = (".trace", ".network", ".stacks")
_BYTE = re.compile(r" \(byte (\d+)\)")


def traces_in(archive: zipfile.ZipFile) -> list[str]:
    return sorted({name for name in archive.namelist() if name.endswith(".trace") and "/" not in name})


class CaptureFile:
    """The capture as UTF-8 in `data`, and the bodies that Playwright stores beside it.

    A trace has no `data`. It has `traces`, the names of the parts that list its events.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.traces: list[str] = []
        self._archive: zipfile.ZipFile | None = None
        self._folder = Path(path).parent
        self.data = self._as_utf8(self._unpacked())
        self._room = MAX_BYTES - len(self.data)

    def part(self, name: str) -> bytes | None:
        """An attachment that is held whole, and so counts towards the capture's size."""
        data = self.attachment(name, max(self._room, 0) + 1)
        if data is None and self._archive and self.traces and name in self._archive.namelist():
            raise self.damaged(name, "it cannot be unpacked")
        self._room -= len(data or b"")
        if self._room < 0:
            raise self._too_large()
        return data

    def attachment(self, name: str, limit: int) -> bytes | None:
        """Up to `limit` bytes of a body's file. A capture cannot name a file outside its own folder."""
        try:
            if self._archive:
                with self._archive.open(name) as member:
                    return member.read(limit)
            path = (self._folder / name).resolve()
            if not path.is_relative_to(self._folder.resolve()) or not path.is_file():
                return None
            with open(path, "rb") as file:
                return file.read(limit)
        except (KeyError, *_UNPACKING_ERRORS):
            return None

    def parse(self, shape: type[T], part: Encoded, place: str) -> T:
        try:
            return decode(shape, part)
        except (ValueError, RecursionError) as error:
            raise self.damaged(place, error) from None

    def damaged(self, place: str, problem: Exception | str) -> TrueFactError:
        if isinstance(problem, RecursionError):
            problem = "it is nested too deeply"
        text = _BYTE.sub("", str(problem)).replace("Input data was truncated", "it is cut short")
        return TrueFactError(
            f"capture {self.path} is damaged at {place}: {text}", "Export it again, or mend that part."
        )

    def foreign(self, problem: str) -> TrueFactError:
        return TrueFactError(f"{self.path} is not a capture: {problem}", FORMATS)

    def place_of(self, error: Exception) -> str:
        """The line and column at which the whole file stops being JSON."""
        if isinstance(error, RecursionError):
            return "its first value"
        offset = int(found[1]) if (found := _BYTE.search(str(error))) else len(self.data.rstrip())
        line, start = self.data.count(b"\n", 0, offset) + 1, self.data.rfind(b"\n", 0, offset) + 1
        return f"line {line}, column {len(text_of(self.data[start:offset])) + 1}"

    def _unpacked(self) -> bytes:
        try:
            with open(self.path, "rb") as file:
                data = self._read(file)
        except OSError as error:
            raise TrueFactError(
                f"cannot read capture {self.path}: {error.strerror}", "Check the path and its permissions."
            ) from None
        try:
            if data.startswith(b"\x1f\x8b"):
                return self._read(gzip.GzipFile(fileobj=io.BytesIO(data)))
            if data.startswith(b"PK"):
                archive = self._archive = self._opened(data)
                return b"" if self.traces else self._read(archive.open(self._har_in(archive)))
        except _UNPACKING_ERRORS as error:
            raise self.damaged("its compression", error) from None
        return data

    def _opened(self, data: bytes) -> zipfile.ZipFile:
        if data.count(_MEMBER_MARK) > MAX_MEMBERS:
            raise TrueFactError(
                f"capture {self.path} holds over {MAX_MEMBERS:,} files", "Record a shorter session."
            )
        archive = zipfile.ZipFile(io.BytesIO(data))
        self.traces = traces_in(archive)
        if (
            sum(each.file_size for each in archive.infolist() if each.filename.endswith(_TRACE_PARTS))
            > MAX_BYTES
        ):
            raise self._too_large()
        return archive

    def _read(self, file: IO[bytes] | io.BufferedIOBase) -> bytes:
        data = io.BytesIO()
        with file:
            while chunk := file.read(_CHUNK_BYTES):
                data.write(chunk)
                if data.tell() > MAX_BYTES:
                    raise self._too_large()
        return data.getvalue()

    def _too_large(self) -> TrueFactError:
        return TrueFactError(
            f"capture {self.path} holds over {MAX_BYTES >> 20} MiB",
            "Record a shorter session, or store bodies apart, as a Playwright .zip does.",
        )

    def _har_in(self, archive: zipfile.ZipFile) -> str:
        names = [
            n for n in archive.namelist() if n.lower().endswith(".har") and not n.startswith("__MACOSX/")
        ]
        if len(names) != 1:
            raise self.foreign(f"the archive holds {len(names)} .har files, not one")
        return names[0]

    def _as_utf8(self, data: bytes) -> bytes:
        chunks = (data[at : at + _CHUNK_BYTES] for at in range(0, len(data), _CHUNK_BYTES))
        data = b"".join(text.encode() for text in texts_of(chunks))
        if b"\0" in data[:2]:
            raise TrueFactError(
                f"capture {self.path} opens with a NUL, as UTF-32 does, or UTF-16 with no byte-order mark",
                "Save it as UTF-8.",
            )
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
