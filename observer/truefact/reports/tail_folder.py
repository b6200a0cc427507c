"""Printing the last verdicts of a folder's logs, and then each new one, in logs old and new."""

import heapq
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted
from truefact.log.records import ObservedRecord
from truefact.reports.paths import logs_below
from truefact.reports.tail import Tail, remark

_POLL_S = 0.2
_REST_PER_SCAN = 10  # So that a folder of very many logs takes a tenth of a core.


class FolderTail:
    """`open_tail` is given a log's path, and the name to print beside its records."""

    def __init__(self, folder: str, last: int, open_tail: Callable[[str, str], Tail]) -> None:
        self.broken = False
        self._folder = folder
        self._last = last
        self._open_tail = open_tail
        self._tails: dict[str, Tail] = {}
        self._states: dict[str, tuple[int, int, int]] = {}

    def print_once(self) -> None:
        if not os.path.isdir(self._folder):
            raise TrueFactError(f"there is no folder {self._folder}", "Check the path.")
        self._print_last()
        if not self._tails:
            raise TrueFactError(f"{self._folder} holds no log", "Its logs must end in .jsonl or .ndjson.")

    def follow(self) -> None:
        self._print_last()
        remark(f"following {counted(len(self._tails), 'log')} in {self._folder}, and any new; Ctrl-C stops")
        while True:
            began = time.monotonic()
            changed = self._changed()
            scan_s = time.monotonic() - began
            for path in changed:
                self._read(path, is_live=True)
            time.sleep(max(_POLL_S, _REST_PER_SCAN * scan_s))

    def _print_last(self) -> None:
        def last_of(path: str) -> Iterator[tuple[Tail, ObservedRecord]]:
            tail = self._read(path, is_live=False)
            return ((tail, record) for record in tail.go_live())

        held = enumerate(chain.from_iterable(map(last_of, self._changed())))
        latest = heapq.nlargest(self._last or 1, held, key=lambda each: (each[1][1].timestamp, each[0]))
        for _, (tail, record) in reversed(latest[: self._last]):
            tail.print(record)

    def _changed(self) -> list[str]:
        before, self._states = self._states, {}
        for path in logs_below(self._folder) if os.path.isdir(self._folder) else ():
            with suppress(OSError):
                status = os.stat(path)
                self._states[path] = status.st_ino, status.st_size, status.st_mtime_ns
        gone = {before[path][0]: self._tails.pop(path) for path in self._tails.keys() - self._states.keys()}
        changed = [path for path, state in self._states.items() if state != before.get(path)]
        for path in changed:
            if path not in self._tails and (moved := gone.pop(self._states[path][0], None)):
                moved.move(path, self._name(path))
                self._tails[path] = moved
        return changed

    def _read(self, path: str, *, is_live: bool) -> Tail:
        if path not in self._tails:
            self._tails[path] = self._open_tail(path, self._name(path))
            if is_live:
                self._tails[path].go_live()
        tail = self._tails[path]
        tail.read_on()
        self.broken |= tail.broken
        return tail

    def _name(self, path: str) -> str:
        return os.path.relpath(path, self._folder)
