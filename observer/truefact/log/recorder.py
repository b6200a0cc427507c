"""One run on the chain. Every source of verdicts writes through this, and nothing else writes a log."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import TypeVar, cast

from truefact.base.errors import TrueFactError
from truefact.base.version import VERSION
from truefact.log.file import LogFile
from truefact.log.keeper import Keeper
from truefact.log.keys import KeySource, load_signing_key, public_key_text, signed_line
from truefact.log.outcome import Outcome, attach_outcome
from truefact.log.records import (
    FORMAT,
    GapRecord,
    Json,
    JudgedRecord,
    LogRecord,
    RunRecord,
    SealRecord,
    timestamp,
)
from truefact.log.redact import Redactor
from truefact.log.standing import count
from truefact.log.storable import storable
from truefact.log.typed import typed_record
from truefact_rules.base.tally import Tally
from truefact_rules.base.verdict import Verdict

SomeRecord = TypeVar("SomeRecord", bound=LogRecord)


class Recorder:
    """Construct it to check the key and claim the log, then `begin`, `append` and `seal`. Thread-safe.

    With no `jsonl` the chain exists only in the records handed back. When the disk refuses a record, it is
    still counted and handed back, without `seq` or `hash`; `lost` counts those and `write_error` says why.
    `on_remark` hears what was done about a log that was moved, deleted or rotated.
    One that is not `chained` only redacts: it is for a check that was given no run.
    """

    def __init__(
        self,
        jsonl: str | os.PathLike[str] | None = None,
        *,
        signing_key: KeySource | None = None,
        actor: Mapping[str, str] | None = None,
        redact_fields: Iterable[str | re.Pattern[str]] = (),
        wait_s: float = 0,
        on_record: Callable[[LogRecord], None] | None = None,
        on_remark: Callable[[str], None] = lambda _: None,
        chained: bool = True,
    ) -> None:
        self.redactor = Redactor(redact_fields)
        self._key = load_signing_key(signing_key) if chained else None
        self._chained = chained
        self._unfinished = 0
        self._file = LogFile(jsonl, wait_s=wait_s) if jsonl is not None else None
        self._keeper = Keeper(self._file, self._key, on_remark) if self._file else None
        self._actor = dict(actor or {})
        self._on_record = on_record
        self._lock = threading.RLock()
        self._next_seq = self._file.next_seq if self._file else 0
        self._unreported_losses = 0
        self._refused = 0
        self._refusal: str | None = None
        self._head = self._keeper.head if self._keeper else ""
        self.run_id = os.urandom(8).hex()
        self.tally = Tally(self._next_seq)
        self.closed = False

    @property
    def path(self) -> str | None:
        """Where the log is now."""
        return self._keeper.path if self._keeper else None

    @property
    def head(self) -> str:
        return self._keeper.head if self._keeper else self._head

    @property
    def lost(self) -> int:
        return self._refused + (self._keeper.lost if self._keeper else 0)

    @property
    def write_error(self) -> str | None:
        return self._keeper.problem if self._keeper and self._keeper.lost else self._refusal

    def look_after_log(self) -> None:
        """Each `append` does this too. Between them, it is what notices a log that has gone."""
        with self._lock:
            if self._keeper and not self.closed:
                self._keeper.look()

    @property
    def verdict(self) -> Verdict:
        """The run's so far."""
        return self.tally.verdict(sealed=not self.lost)

    @property
    def changes_signing(self) -> bool:
        """Whether this run would leave a log that is signed only in part."""
        last = self._file.last if self._file else None
        return last is not None and ("sig" in last.json) != (self._key is not None)

    def begin(self, source: str, *, settings: Json | None = None, browser: str | None = None) -> None:
        """Open the run. `source` names the command or function behind it."""
        log = self._file
        try:
            aside = log.set_torn_aside() if log and log.torn else None
        except OSError as error:
            self._refusal = error.strerror or str(error)
        self.refuse_if_incomplete()
        self.append(
            RunRecord(
                format=FORMAT,
                run=self.run_id,
                tool={"name": "truefact", "version": VERSION},
                source=source,
                browser=browser,
                settings=settings or {},
                actor=self._actor,
                public_key=public_key_text(self._key.public_key()) if self._key else None,
            )
        )
        self.refuse_if_incomplete()
        if aside:
            name = os.path.basename(aside)
            self.append(GapRecord.of("torn-log", f"the run before ended in half a line, now kept in {name}"))
        elif log and log.last and log.last.seq is not None and not isinstance(log.last, SealRecord):
            self.append(GapRecord.of("unsealed-run", "the run before was cut short without a seal"))

    def append(self, record: SomeRecord) -> SomeRecord:
        """Redact, chain, sign and store a record, and give it back as stored."""
        with self._lock:
            self.refuse_if_sealed()
            if self._unreported_losses:
                self._report_losses()
            stored = self._store(record)
            if not stored.hash:
                self._refused += 1
                self._unreported_losses += 1
            self._count(stored)
            return cast(SomeRecord, stored)

    def refuse_if_sealed(self) -> None:
        if self.closed:
            raise TrueFactError("this run is already sealed", "Open a new run.")

    def refuse_if_incomplete(self) -> None:
        """For a caller that has no use for a log with a hole in it."""
        if self.write_error:
            self.close()
            raise TrueFactError(
                f"cannot write the log {self.path}: {self.write_error}", "Free some space, or log elsewhere."
            )

    @contextmanager
    def writing(self, record_interruption: Callable[[str], Outcome]) -> Iterator[None]:
        """Held from before an action until `conclude`, so that no seal or interruption passes over it."""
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

    def conclude(self, record: JudgedRecord) -> Outcome:
        """Append it. After the seal, which then has a gap for it, the caller is still owed the verdict."""
        with self._lock:
            if self.closed or not self._chained:
                return Outcome(cast(JudgedRecord, typed_record(storable(record, {}, self.redactor)[0])))
            return Outcome(self.append(record))

    def seal(
        self, excluded: dict[str, int] | None = None, out_of_scope: dict[str, int] | None = None
    ) -> None:
        """Close the run and the log, unless they are closed. The counts are by rule, and by host."""
        with self._lock, closing(self):
            if self.closed:
                return
            if self._unfinished:
                why = f"the run was closed with {self._unfinished} of its writes still being checked"
                self.append(GapRecord.of("unfinished-write", why))
            self.look_after_log()
            tally = self.tally
            self.append(
                SealRecord(
                    format=FORMAT,
                    run=self.run_id,
                    verdict=self.verdict,
                    counts=tally.counts,
                    corrected=tally.corrected,
                    gaps=tally.gaps + bool(self._unreported_losses),
                    excluded=excluded or {},
                    background=tally.background if any(tally.background.values()) else None,
                    out_of_scope=out_of_scope,
                )
            )

    def close(self) -> None:
        """Let go of the log without sealing. Harmless after `seal`."""
        with self._lock:
            if self.closed:
                return
            self.closed = True
            if self._keeper:
                try:
                    self._keeper.close()
                except OSError as error:
                    self._refusal = error.strerror or str(error)

    def _report_losses(self) -> None:
        why = f"{self._unreported_losses} records could not be written: {self.write_error}"
        gap = self._store(GapRecord.of("log-write-failed", why))
        if gap.hash:
            self._unreported_losses = 0
            self._count(gap)

    def _store(self, record: LogRecord) -> LogRecord:
        chain = {"timestamp": record.timestamp or timestamp(), "seq": self._next_seq, "prevHash": self._head}
        stored, body = storable(record, chain, self.redactor)
        line, digest, signature = signed_line(body, self._key)
        # A record that slipped in behind a loss not yet on record would hide that loss.
        blocked = self._unreported_losses and stored.get("reason") != "log-write-failed"
        if blocked or not self._write(line, digest):
            del stored["seq"], stored["prevHash"]
            return typed_record(stored)
        stored["hash"] = self._head = digest
        if signature:
            stored["sig"] = signature
        self._next_seq += 1
        return typed_record(stored)

    def _write(self, line: bytes, digest: str) -> bool:
        try:
            if self._keeper:
                self._keeper.append(line, self._head, digest)
        except OSError as error:
            self._refusal = error.strerror or str(error)
            return False
        return True

    def _count(self, record: LogRecord) -> None:
        count(self.tally, record.seq, record)
        if self._on_record:
            self._on_record(record)
