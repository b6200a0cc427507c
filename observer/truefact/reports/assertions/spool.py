"""A list that waits on disk. Any record may be superseded until its run ends, and a run may be long."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Iterator
from typing import IO, Generic, TypeVar

Row = TypeVar("Row")

_BATCH = 500


class Spool(Generic[Row]):
    def __init__(self) -> None:
        self._rows: list[Row] = []
        self._file: IO[bytes] | None = None
        self._batches = 0

    def append(self, row: Row) -> None:
        self._rows.append(row)
        if len(self._rows) < _BATCH:
            return
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        self._file.seek(0, os.SEEK_END)
        pickle.dump(self._rows, self._file)
        self._rows, self._batches = [], self._batches + 1

    def __iter__(self) -> Iterator[Row]:
        if self._file:
            self._file.seek(0)
            for _ in range(self._batches):
                yield from pickle.load(self._file)
        yield from self._rows
