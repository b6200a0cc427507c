"""Writes on their way to a Recorder, so that neither a seal nor an interruption passes over one."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from truefact.base.errors import TrueFactError
from truefact.log.outcome import Outcome, attach_outcome
from truefact.log.recorder import Recorder
from truefact.log.records import Record, gap_record
from truefact.log.redact import Redactor
from truefact.log.storable import storable


class Ledger:
    """With no recorder, records are redacted and handed back, but kept nowhere."""

    def __init__(self, recorder: Recorder | None) -> None:
        self._recorder = recorder
        self._redactor = recorder.redactor if recorder else Redactor()
        self._lock = threading.RLock()
        self._unfinished = 0
        self.masks = self._redactor.masks

    def refuse_if_sealed(self) -> None:
        if self._recorder and self._recorder.closed:
            raise TrueFactError("this run is already sealed", "Open a new run.")

    @contextmanager
    def writing(self, record_interruption: Callable[[str], Outcome]) -> Iterator[None]:
        """Held from before an action until its record is stored."""
        with self._lock:
            self.refuse_if_sealed()
            self._unfinished += 1
        try:
            yield
        except GeneratorExit:  # A coroutine that nobody awaited, being collected.
            raise
        except BaseException as interruption:  # Cancelled, or Ctrl-C: there is no time to look, but say so.
            problem = f"it was interrupted by {type(interruption).__name__}"
            attach_outcome(interruption, record_interruption(problem))
            raise
        finally:
            with self._lock:
                self._unfinished -= 1

    def append(self, record: Record) -> Outcome:
        """After the seal, which then has a gap for it, the caller is still owed the verdict."""
        with self._lock:
            if self._recorder is None or self._recorder.closed:
                return Outcome(storable(record, {}, self._redactor)[0])
            return Outcome(self._recorder.append(record))

    def seal(self) -> None:
        with self._lock:
            if self._recorder is None or self._recorder.closed:
                return
            if self._unfinished:
                why = f"the run was closed with {self._unfinished} of its writes still being checked"
                self._recorder.append(gap_record("unfinished-write", why))
            self._recorder.seal()
