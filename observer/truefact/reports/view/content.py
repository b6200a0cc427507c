"""What the page shows of a log, as JSON."""

import os
import zlib
from collections import Counter

from msgspec import Struct

from truefact.base.errors import TrueFactError
from truefact.base.printable import json_line
from truefact.base.version import VERSION
from truefact.log.explanation import explain
from truefact.log.integrity import Integrity
from truefact.log.reader import Entry, LogReader, Run
from truefact.log.records import Json, JudgedRecord, LogRecord, ObservedRecord, ScreenshotEvidence
from truefact.reports.view.screenshots import embedded_screenshots
from truefact_rules.base.verdict import Verdict

# Past these, browsers run out of scroll height and of string length.
MAX_STEPS = 250_000
MAX_CHARACTERS = 300 << 20
_WORST_FIRST = (Verdict.DID_NOT_LAND, Verdict.INCONCLUSIVE, Verdict.LANDED)


class ViewContent(Struct, frozen=True):
    name: str
    verdict: Verdict
    integrity: Integrity
    gzipped_json: bytearray
    json_size: int
    landed: int
    read_back: int


def read_content(path: str, public_key: str | None) -> ViewContent:
    reader = LogReader(path, public_key=public_key, parallel=True)
    integrity = Integrity(reader)
    packer, steps = _Packer(), 0
    packer.add('{"steps":[')
    runs: list[Json] = []
    flaws: dict[int, str] = {}
    explanations = _Explanations()
    screenshots: list[tuple[bool, ScreenshotEvidence]] = []
    for item in reader:
        integrity.note(item)
        if isinstance(item, Run):
            runs.append(_run(item))
        elif not isinstance(item, Entry):
            flaws[item.line] = item.problem
        elif (record := item.record).kind not in ("run", "seal", "unjudged"):
            packer.add("," * bool(steps) + json_line(_step(item, len(runs), explanations)))
            steps += 1
            if steps > MAX_STEPS or packer.size + explanations.size > MAX_CHARACTERS:
                raise TrueFactError(
                    f"{reader.name} passes {MAX_STEPS:,} steps or {MAX_CHARACTERS >> 20} MiB at line "
                    f"{item.line}, which is more than one page can hold",
                    "Use `truefact fleet` or `truefact tail --only did-not-land` on it.",
                )
            if isinstance(record, JudgedRecord) and (page := record.evidence.page) and page.screenshot:
                screenshots.append((record.verdict is Verdict.LANDED, page.screenshot))

    verdicts = Counter(run["verdict"] for run in runs)
    verdict = next((verdict for verdict in _WORST_FIRST if verdicts[verdict]), Verdict.INCONCLUSIVE)
    if integrity.torn and verdict is Verdict.LANDED:
        verdict = Verdict.INCONCLUSIVE
    failures_first = [screenshot for _, screenshot in sorted(screenshots, key=lambda pair: pair[0])]
    name = os.path.basename(reader.name)
    about = {
        "name": name,
        "version": VERSION,
        "verdict": verdict,
        "chain": _chain(integrity),
        "flaws": flaws,
        "runs": runs,
        "images": embedded_screenshots(failures_first, path),
    }
    packer.add('],"explanations":[' + ",".join(explanations.places))
    packer.add(f"],{json_line(about)[1:]}")
    landed = sum(run["counts"][Verdict.LANDED] for run in runs)
    read_back = sum(run["readBack"] for run in runs)
    return ViewContent(name, verdict, integrity, packer.finish(), packer.size, landed, read_back)


class _Packer:
    """Text is compressed as it comes, since a long log's is many times the size of its page."""

    def __init__(self) -> None:
        self.size = 0
        self._packed = bytearray()
        self._gzip = zlib.compressobj(5, wbits=31)

    def add(self, text: str) -> None:
        self.size += len(text)
        self._packed += self._gzip.compress(text.encode())

    def finish(self) -> bytearray:
        self._packed += self._gzip.flush()
        return self._packed


class _Explanations:
    """Most steps share theirs with others, so each is in the page once."""

    def __init__(self) -> None:
        self.size = 0
        self.places: dict[str, int] = {}

    def place_of(self, record: ObservedRecord) -> int:
        text = json_line(explain(record))
        self.size += 0 if text in self.places else len(text)
        return self.places.setdefault(text, len(self.places))


def _step(entry: Entry[LogRecord], run: int, explanations: _Explanations) -> Json:
    record = entry.record
    shown = {key: value for key, value in record.json.items() if key not in ("prevHash", "sig")}
    step = {"seq": entry.seq, "line": entry.line, "run": run, "record": shown}
    if isinstance(record, ObservedRecord):
        step["explanation"] = explanations.place_of(record)
    if record.supersedes is not None:
        step["supersedes"] = [record.supersedes]
    if isinstance(record, JudgedRecord) and (corrects := record.corrected_seqs):
        step["corrects"] = corrects
    return step


def _run(run: Run) -> Json:
    header, seal = run.header, run.seal
    return {
        "verdict": run.verdict,
        "counts": run.tally.counts,
        "corrected": run.tally.corrected,
        "readBack": run.tally.read_back,
        "gaps": run.tally.gaps,
        "background": {verdict: calls for verdict, calls in run.tally.background.items() if calls},
        "open": run.is_open,
        "lostFailure": run.lost_a_failure,
        "started": header and header.timestamp,
        "ended": seal and seal.timestamp,
        **{key: getattr(header, key, None) for key in ("run", "source", "browser", "actor", "settings")},
        "excluded": seal.excluded if seal else {},
        "outOfScope": (seal and seal.out_of_scope) or {},
    }


def _chain(integrity: Integrity) -> Json:
    flaw, unsealed = integrity.flaw, integrity.unsealed
    return {
        "brokenAt": flaw.line if flaw else None,
        "problem": str(flaw) if flaw else None,
        "unsealed": str(unsealed) if unsealed else None,
        "sealed": integrity.is_sealed,
        "signing": integrity.signing,
        "records": integrity.reader.records,
        "head": integrity.reader.head,
        "remarks": integrity.remarks,
    }
