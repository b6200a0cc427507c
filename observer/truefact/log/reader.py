"""The one reader. It streams a log, checks the chain as it goes, and groups the records into runs.

It yields an `Entry` for each record, a `Flaw` ahead of a line that breaks the chain, and each `Run` once it
is over. It picks the chain up again after a flaw, so that a damaged log can still be looked at. A write may
be superseded until its run is over; from then on `run.tally.is_last_word(entry.seq)` is final.
"""

import os
from collections.abc import Iterator
from typing import Any

import msgspec

from truefact.base.errors import TrueFactError
from truefact.log.block import Stretch, check_block, signer_after
from truefact.log.fields import count_of, list_at, mapping_at, verdict_of
from truefact.log.line import NOT_JSON, OverLimit, check_line, decode_plain, signature_holds
from truefact.log.records import ASIDE_KINDS, FORMAT, Record
from truefact.log.source import file_chunks, line_blocks, log_name
from truefact.log.typescript import in_our_shape
from truefact_rules.base.tally import Tally
from truefact_rules.base.verdict import Verdict

# Starting workers takes about as long as checking this much. A signature costs as much as ten plain lines.
_BYTES_BEFORE_WORKERS = 8 << 20
_SIGNATURE_AS_BYTES = 8 << 10
_RUN_KINDS = ("write", "nav", "read", "gap", "observer", "claim", "seal", *ASIDE_KINDS)


class Flaw(msgspec.Struct, frozen=True):
    """`torn` marks half a last line, which is what a killed writer leaves."""

    line: int
    problem: str
    torn: bool = False

    def __str__(self) -> str:
        return f"line {self.line} {self.problem}"


class Run(msgspec.Struct):
    """`header` is empty for records that no `run` record opened, as the TypeScript tool writes them."""

    line: int
    header: Record
    tally: Tally
    typescript: bool = False
    seal: Record | None = None

    @property
    def is_open(self) -> bool:
        return self.seal is None and not self.typescript

    @property
    def lost_a_failure(self) -> bool:
        """The seal counts a failed write whose record is not there, as after a full disk."""
        sealed_as_failed = self.seal is not None and self.seal.get("verdict") == Verdict.DID_NOT_LAND
        return sealed_as_failed and not self.tally.counts[Verdict.DID_NOT_LAND]

    @property
    def verdict(self) -> Verdict:
        return Verdict.DID_NOT_LAND if self.lost_a_failure else self.tally.verdict(sealed=not self.is_open)

    @property
    def actor(self) -> Record:
        return mapping_at(self.header, "actor")


class Entry(msgspec.Struct, frozen=True, gc=False):
    """`seq` is the record's place among those read, which in a sound log is its own `seq`."""

    line: int
    seq: int
    record: Record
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

    def __iter__(self) -> Iterator[Entry | Flaw | Run]:
        return self._read(skim=False)

    def skim(self) -> Iterator[Entry | Flaw | Run]:
        """The same flaws, faster. No write is tallied, and entries in the middle of a run may be missed."""
        return self._read(skim=True)

    def _read(self, *, skim: bool) -> Iterator[Entry | Flaw | Run]:
        for block, vouched in self._blocks():
            if skim and isinstance(vouched, Stretch) and self._pass_over(vouched):
                continue
            lines = block.splitlines()
            unended = 0 if block.endswith((b"\n", b"\r")) else self._line + len(lines)
            for line in lines:
                self._line += 1
                try:
                    record, problem = (decode_plain(line), None) if vouched else self._check(line)
                except (msgspec.DecodeError, ValueError):
                    record, problem = self._check(line)
                if record is None:
                    if problem:
                        self._lost_the_thread = True
                        torn = self._line == unended and problem != "is not a JSON object"
                        yield Flaw(self._line, "is cut off in the middle" if torn else problem, torn)
                    continue
                run = self._run
                kind = record.get("kind")
                if run is None or kind == "run" or run.seal is not None or run.typescript:
                    run = self._run_for(record)
                    if run is not self._run:
                        if self._run:
                            yield self._run
                        self._run = run
                seq = self.records
                if not problem and (record.get("prevHash") != self.head or record.get("seq") != seq):
                    problem = self._link_problem(record, run)
                if self._run_is_signed or "sig" in record:
                    problem = problem or self._signature_problem(record, bool(vouched))
                    self.signed += "sig" in record
                if problem:
                    yield self._flaw(record, problem)
                self.head = record.get("hash", "")
                self.records = seq + 1
                if run.typescript:
                    record = in_our_shape(record)
                    kind = record.get("kind")
                if kind == "write":
                    if not skim:
                        self._count(run.tally, seq, record)
                elif kind in ASIDE_KINDS:
                    if not skim:
                        self._count_aside(run.tally, seq, record)
                elif kind == "gap":
                    run.tally.gaps += 1
                elif kind == "seal":
                    run.seal = record
                yield Entry(self._line, seq, record, run)
        if self._run:
            yield self._run

    def _blocks(self) -> Iterator[tuple[bytes, Stretch | bool]]:
        """Each block, and whether a worker has found all its hashes and signatures sound."""
        blocks = line_blocks(self._chunks, self.name)
        done = 0
        for block in blocks:
            yield block, False
            done += len(block)
            if self._parallel and done + self.signed * _SIGNATURE_AS_BYTES > _BYTES_BEFORE_WORKERS:
                from truefact.base.workers import core_count, on_all_cores

                if core_count() == 1:
                    self._parallel = False
                    continue
                # Workers run ahead with the key of the moment. Where a run brings another, we check again.
                tasks = ((ahead, self._signer, self.public_key is not None) for ahead in blocks)
                for (ahead, signer, _), sound in on_all_cores(check_block, tasks):
                    yield ahead, signer == self._signer and sound

    def _pass_over(self, stretch: Stretch) -> bool:
        """False if its lines must be read one by one, because something about them may need saying."""
        follows = (stretch.previous, stretch.first_seq) == (self.head, self.records)
        unsigned = self._run_is_signed and stretch.signed < stretch.records
        if not follows or unsigned or self._lost_the_thread or not (self._run and self._run.is_open):
            return False
        self.head = stretch.head
        self.records += stretch.records
        self.signed += stretch.signed
        self._line += stretch.lines
        return True

    def _check(self, line: bytes) -> tuple[Record | None, str | None]:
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
            raise TrueFactError(
                f"{self.name} is not a TrueFact log: line {self._line} {problem}",
                "Give a file that --jsonl wrote. For a HAR file, use `truefact replay`.",
            )
        return record, problem

    def _run_for(self, record: Record) -> Run:
        kind, current = record.get("kind"), self._run
        typescript = kind != "run" and "seq" not in record
        if current and kind != "run" and (kind not in _RUN_KINDS or (typescript and current.typescript)):
            return current
        if kind == "run":
            written = record.get("format", FORMAT)
            if type(written) is not int or written > FORMAT:
                raise TrueFactError(
                    f"line {self._line} of {self.name} opens a run in log format {str(written)[:20]}, "
                    f"and this release reads up to format {FORMAT}",
                    "Upgrade TrueFact.",
                )
        self._signer = self.public_key or signer_after(record, self._signer)
        self._run_is_signed = bool(self.public_key) or (
            kind == "run" and (bool(self._signer) or "sig" in record)
        )
        return Run(self._line, record if kind == "run" else {}, Tally(self.records), typescript)

    def _link_problem(self, record: Record, run: Run) -> str | None:
        previous, seq, due = record.get("prevHash"), record.get("seq"), self.records + self._seq_drift
        if self._lost_the_thread:
            self._lost_the_thread = False
            self._seq_drift = seq - self.records if type(seq) is int else self._seq_drift
            return None
        if previous == self.head:
            if seq == due or (seq is None and (run.typescript or record.get("kind") not in _RUN_KINDS)):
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

    def _signature_problem(self, record: Record, vouched: bool) -> str | None:
        if "sig" not in record:
            in_signed_run = self._run and self._run.header.get("publicKey")
            stripped = in_signed_run or not self.public_key
            return "has no signature" + (", though its run is signed: it was stripped" if stripped else "")
        if vouched or not self._signer or signature_holds(record, self._signer):
            return None
        if not self.public_key:
            return "has a signature that does not match the key its run names"
        named = record.get("publicKey")
        if named and named != self.public_key:
            return "is signed by another key than the one given"
        return "has a signature that does not match the key given"

    def _flaw(self, record: Record, problem: str) -> Flaw:
        if type(seq := record.get("seq")) is int:
            self._seq_drift = seq - self.records
        return Flaw(self._line, problem)

    def _count(self, tally: Tally, seq: int, record: Record) -> None:
        verdict = record.get("verdict")
        if type(verdict) is not str:
            verdict = ""
        if "supersedes" not in record and "corrects" not in record:
            tally.add(seq, verdict)
            return
        superseded = self.places([record.get("supersedes")])
        corrected = self.places([record.get("corrects"), *list_at(record, "alsoCorrects")])
        tally.add(seq, verdict, superseded[0] if superseded else None, corrected)

    def _count_aside(self, tally: Tally, seq: int, record: Record) -> None:
        verdict = verdict_of(record) if record["kind"] == "background" else None
        superseded = self.places([record.get("supersedes")])
        tally.add_aside(seq, verdict, count_of(record), superseded[0] if superseded else None)

    def places(self, references: list[Any]) -> list[int]:
        """The `Entry.seq` of each `seq` that the latest record refers to."""
        return [seq - self._seq_drift for seq in references if type(seq) is int]


def read_records(path: str | os.PathLike[str]) -> list[Record]:
    """Every record of a short log whose chain is sound."""
    records = []
    for item in LogReader(path):
        if isinstance(item, Flaw):
            raise TrueFactError(f"the chain of {path} is broken: {item}", "See `truefact verify`.")
        if isinstance(item, Entry):
            records.append(item.record)
    return records


def _resembles_a_record(line: bytes) -> bool:
    return b'"prevHash"' in line or b'{"actor":'.startswith(line[:9]) or line.startswith(b'{"kind":')
