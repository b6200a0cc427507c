"""The one reader. It streams a log, checks the chain as it goes, and groups the records into runs.

It yields an `Entry` for each record, a `Flaw` ahead of a line that breaks the chain, and each `Run` once it
is over. It picks the chain up again after a flaw, so that a damaged log can still be looked at. A write may
be superseded until its run is over; from then on `run.tally.is_last_word(entry.seq)` is final.
"""

import os
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import msgspec
from msgspec.structs import replace

from truefact.base.errors import TrueFactError
from truefact.base.textfile import NUL_BYTES
from truefact.log import typescript
from truefact.log.line import (
    NOT_JSON,
    OverLimit,
    Stretch,
    check_block,
    check_line,
    opens_a_log,
    signature_holds,
)
from truefact.log.records import FORMAT, Json, JudgedRecord, LogRecord, RunRecord, SealRecord
from truefact.log.source import file_chunks, line_blocks, log_name
from truefact.log.standing import count
from truefact.log.typed import KINDS, typed_record, vouched_record
from truefact_rules.base.tally import Tally
from truefact_rules.base.verdict import Verdict

# Starting workers takes about as long as checking this much. A signature costs as much as ten plain lines.
_BYTES_BEFORE_WORKERS = 8 << 20
_SIGNATURE_AS_BYTES = 8 << 10
_RUN_KINDS = (*KINDS, "observer")
_SKIMMED = LogRecord()
# A small gzip file can hold billions of such lines. A long one counts once for each KiB.
MAX_USELESS_LINES = 10_000

Kind = TypeVar("Kind", bound=LogRecord)


class Flaw(msgspec.Struct, frozen=True):
    """`torn` marks half a last line, which is what a killed writer leaves."""

    line: int
    problem: str
    torn: bool = False

    def __str__(self) -> str:
        return f"line {self.line} {self.problem}"


class Run(msgspec.Struct):
    """One in a foreign format has no `header`, and its `caveat` says why it needs no seal."""

    line: int
    tally: Tally
    caveat: str = ""
    header: RunRecord | None = None
    seal: SealRecord | None = None

    @property
    def is_open(self) -> bool:
        return self.seal is None and not self.caveat

    @property
    def lost_a_failure(self) -> bool:
        """The seal counts a failed write whose record is not there, as after a full disk."""
        sealed_as_failed = self.seal is not None and self.seal.verdict is Verdict.DID_NOT_LAND
        return sealed_as_failed and not self.tally.counts[Verdict.DID_NOT_LAND]

    @property
    def verdict(self) -> Verdict:
        return Verdict.DID_NOT_LAND if self.lost_a_failure else self.tally.verdict(sealed=not self.is_open)

    @property
    def actor(self) -> Json:
        return self.header.actor if self.header else {}


class Entry(msgspec.Struct, Generic[Kind], frozen=True, gc=False):
    """`seq` is the record's place among those read, and in a sound log its own. References are to places."""

    line: int
    seq: int
    record: Kind
    run: Run


class LogReader:
    """Iterate once. With `public_key` (as a `run` record names one), every record must be signed by it;
    otherwise each run's signatures are checked against the key that the run itself names.

    `parallel` lets a long log be checked by worker processes, and is for commands, not for library code.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        public_key: str | None = None,
        parallel: bool = False,
        chunks: Iterator[bytes] | None = None,
    ) -> None:
        self.name = log_name(os.fspath(path))
        self.public_key = public_key
        self.records = 0
        self.signed = 0
        self.head = ""
        self._chunks = chunks or file_chunks(os.fspath(path))
        self._parallel = parallel
        self._signer = public_key
        self._run: Run | None = None
        self._run_is_signed = False
        self._line = 0
        self._seq_drift = 0
        self._lost_the_thread = False
        self._useless = 0
        self._unsound = 0

    def __iter__(self) -> Iterator[Entry[Any] | Flaw | Run]:
        return self._read(skim=False)

    def skim(self) -> Iterator[Entry[Any] | Flaw | Run]:
        """The same flaws, faster. Nothing is tallied, and entries are empty or, within a run, missing."""
        return self._read(skim=True)

    def resume(self, chunks: Iterator[bytes]) -> Iterator[Entry[Any] | Flaw | Run]:
        """In place of iterating, for a log that grows: the items in the whole lines that come next."""
        for block in line_blocks(chunks, self.name):
            yield from self._line_by_line(block, skim=False)

    def _read(self, *, skim: bool) -> Iterator[Entry[Any] | Flaw | Run]:
        for block, stretch in self._blocks():
            if stretch and (run := self._continued_by(stretch)):
                yield from () if skim else self._entries_of(block, run)
                self.head = stretch.head
                self.records += stretch.records
                self.signed += stretch.signed
                self._line += stretch.records
            else:
                yield from self._line_by_line(block, skim=skim)
        if self._run:
            yield self._run

    def _entries_of(self, stretch: bytes, run: Run) -> Iterator[Entry[Any]]:
        for place, record in enumerate(map(vouched_record, stretch.splitlines())):
            count(run.tally, self.records + place, record)
            yield Entry(self._line + place + 1, self.records + place, record, run)

    def _line_by_line(self, block: bytes, *, skim: bool) -> Iterator[Entry[Any] | Flaw | Run]:
        """The chain is checked on each line's JSON, which holds all that its hash covers."""
        lines = block.splitlines()
        unended = 0 if block.endswith((b"\n", b"\r")) else self._line + len(lines)
        for line in lines:
            self._line += 1
            json, problem = self._check(line)
            if json is None:
                self._note_useless(line)
                if problem:
                    self._lost_the_thread = True
                    torn = self._line == unended and problem != "is not a JSON object"
                    yield Flaw(self._line, "is cut off in the middle" if torn else problem, torn)
                continue
            run, kind, seq = self._run, json.get("kind"), self.records
            if run is None or kind == "run" or run.seal is not None or run.caveat:
                run = self._run_for(json)
                if self._run and run is not self._run:
                    yield self._run
                self._run = run
            if not problem and (json.get("prevHash") != self.head or json.get("seq") != seq):
                problem = self._link_problem(json, run)
            if problem:
                self._unsound += 1
                self._note_useless(line)
            if self._run_is_signed or "sig" in json:
                problem = problem or self._signature_problem(json)
                self.signed += "sig" in json
            if problem:
                yield self._flaw(json, problem)
            self.head = json.get("hash", "")
            self.records = seq + 1
            record = _SKIMMED if skim and kind != "seal" else self._record(json, run)
            if type(record) is SealRecord:
                run.seal = record
            elif not skim:
                count(run.tally, seq, record)
            yield Entry(self._line, seq, record, run)

    def _note_useless(self, line: bytes) -> None:
        self._useless += 1 + (len(line) >> 10 if line.isspace() else 0)
        if self._useless > MAX_USELESS_LINES + self.records - self._unsound:
            raise TrueFactError(
                f"by line {self._line}, {self.name} has {MAX_USELESS_LINES:,} more blank or broken lines "
                "than sound records",
                "TrueFact writes no such log. Check that it is the right file.",
            )

    def _record(self, json: Json, run: Run) -> LogRecord:
        record = typed_record(typescript.in_our_shape(json) if run.caveat else json)
        if drift := self._seq_drift:  # Lines were lost or added, so what it refers to now lies elsewhere.
            if record.supersedes is not None:
                record = replace(record, supersedes=record.supersedes - drift)
            if isinstance(record, JudgedRecord):
                record = record.correcting([seq - drift for seq in record.corrected_seqs])
        return record

    def _blocks(self) -> Iterator[tuple[bytes, Stretch | None]]:
        """Each block, and what a worker has found of it."""
        blocks = line_blocks(self._chunks, self.name)
        done = 0
        for block in blocks:
            yield block, None
            done += len(block)
            if self._parallel and done + self.signed * _SIGNATURE_AS_BYTES > _BYTES_BEFORE_WORKERS:
                from truefact.base.workers import core_count, on_all_cores

                if core_count() == 1:
                    self._parallel = False
                    continue
                # Workers run ahead with the key of the moment. Where a run brings another, we check again.
                tasks = ((ahead, self._signer) for ahead in blocks)
                for (ahead, signer), stretch in on_all_cores(check_block, tasks):
                    yield ahead, stretch if signer == self._signer else None

    def _continued_by(self, stretch: Stretch) -> Run | None:
        """None if its lines must be read one by one, because something about them may need saying."""
        follows = (stretch.previous, stretch.first_seq) == (self.head, self.records) and not self._seq_drift
        unsigned = self._run_is_signed and stretch.signed < stretch.records
        if not follows or unsigned or self._lost_the_thread or not (self._run and self._run.is_open):
            return None
        return self._run

    def _check(self, line: bytes) -> tuple[Json | None, str | None]:
        """Neither a record nor a problem for a blank line."""
        try:
            record, problem = check_line(line)
        except OverLimit as error:
            raise TrueFactError(
                f"line {self._line} of {self.name} {error}",
                "TrueFact writes no such line. Check that it is the right file.",
            ) from None
        if problem == NOT_JSON and not line.strip():
            return None, None
        if problem and not self.records and not self._lost_the_thread and not _resembles_a_record(line):
            if b"\0" in line:
                raise TrueFactError(f"{self.name} {NUL_BYTES}", "If it is a log, save it as UTF-8.")
            raise TrueFactError(
                f"{self.name} is not a TrueFact log: line {self._line} {problem}",
                "Give a file that --jsonl wrote. For a HAR file, use `truefact replay`.",
            )
        return record, problem

    def _run_for(self, record: Json) -> Run:
        kind, current = record.get("kind"), self._run
        is_foreign = kind != "run" and "seq" not in record
        if current and kind != "run" and (kind not in _RUN_KINDS or (is_foreign and current.caveat)):
            return current
        if kind == "run":
            written = record.get("format", FORMAT)
            if type(written) is not int or written > FORMAT:
                raise TrueFactError(
                    f"line {self._line} of {self.name} opens a run in log format {str(written)[:20]}, "
                    f"and this release reads up to format {FORMAT}",
                    "Upgrade TrueFact.",
                )
        named = record.get("publicKey") if kind == "run" else self._signer
        self._signer = self.public_key or (named if named and isinstance(named, str) else None)
        self._run_is_signed = bool(self.public_key) or (
            kind == "run" and (bool(self._signer) or "sig" in record)
        )
        header = typed_record(record) if kind == "run" else None
        caveat = typescript.CAVEAT if is_foreign else ""
        return Run(self._line, Tally(self.records), caveat, header if isinstance(header, RunRecord) else None)

    def _link_problem(self, record: Json, run: Run) -> str | None:
        previous, seq, due = record.get("prevHash"), record.get("seq"), self.records + self._seq_drift
        if self._lost_the_thread:
            self._lost_the_thread = False
            self._seq_drift = seq - self.records if type(seq) is int else self._seq_drift
            return None
        if previous == self.head:
            if seq == due or (seq is None and (run.caveat or record.get("kind") not in _RUN_KINDS)):
                return None
            return f"has seq {str(seq)[:20]} where {due} is due"
        if not self.records:
            return "is not the start of a chain: the lines before it were removed or moved"
        if previous == "":
            return "starts a new chain: two logs were joined, or the first line was moved or repeated"
        if record["hash"] == self.head:
            return "repeats the line before it"
        if type(seq) is int and seq != due:
            cause = "lines were removed or reordered" if seq > due else "lines were repeated or reordered"
            return f"does not follow the line before it (seq {seq} where {due} is due): {cause}"
        return "does not follow the line before it: a line was replaced, removed or reordered"

    def _signature_problem(self, record: Json) -> str | None:
        if "sig" not in record:
            in_signed_run = self._run and self._run.header and self._run.header.public_key
            stripped = in_signed_run or not self.public_key
            return "has no signature" + (", though its run is signed: it was stripped" if stripped else "")
        if not self._signer or signature_holds(record, self._signer):
            return None
        if not self.public_key:
            return "has a signature that does not match the key its run names"
        named = record.get("publicKey")
        if named and named != self.public_key:
            return "is signed by another key than the one given"
        return "has a signature that does not match the key given"

    def _flaw(self, record: Json, problem: str) -> Flaw:
        if type(seq := record.get("seq")) is int:
            self._seq_drift = seq - self.records
        return Flaw(self._line, problem)


def read_records(path: str | os.PathLike[str]) -> list[Json]:
    """The JSON of every record of a short log whose chain is sound."""
    records = []
    for item in LogReader(path):
        if isinstance(item, Flaw):
            raise TrueFactError(f"the chain of {path} is broken: {item}", "See `truefact verify`.")
        if isinstance(item, Entry):
            records.append(item.record.json)
    return records


def _resembles_a_record(line: bytes) -> bool:
    return b'"prevHash"' in line or opens_a_log(line) or line.startswith(b'{"kind":')
