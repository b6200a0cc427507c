"""What the page shows of a log, as JSON."""

import os
from collections import Counter

from msgspec import Struct

from truefact.base.errors import TrueFactError
from truefact.base.printable import json_line
from truefact.base.version import VERSION
from truefact.log.fields import list_at, mapping_at
from truefact.log.integrity import Integrity
from truefact.log.reader import Entry, LogReader, Run
from truefact.log.records import Record
from truefact.reports.view.screenshots import embedded_screenshots
from truefact_rules.base.verdict import Verdict

# Past these, browsers run out of scroll height and of string length.
MAX_STEPS = 250_000
MAX_CHARACTERS = 300 << 20
_WORST_FIRST = (Verdict.DID_NOT_LAND, Verdict.INCONCLUSIVE, Verdict.LANDED)


class Content(Struct, frozen=True):
    name: str
    verdict: Verdict
    integrity: Integrity
    json: str


def read_content(path: str, public_key: str | None) -> Content:
    reader = LogReader(path, public_key=public_key, parallel=True)
    integrity = Integrity(reader)
    steps: list[str] = []
    runs: list[Record] = []
    flaws: dict[int, str] = {}
    screenshots: list[tuple[bool, Record]] = []
    size = 0
    for item in reader:
        integrity.note(item)
        if isinstance(item, Run):
            runs.append(_run(item))
        elif not isinstance(item, Entry):
            flaws[item.line] = item.problem
        elif item.record.get("kind") not in ("run", "seal", "unjudged"):
            steps.append(json_line(_step(item, len(runs), reader)))
            size += len(steps[-1])
            if len(steps) > MAX_STEPS or size > MAX_CHARACTERS:
                raise TrueFactError(
                    f"{reader.name} passes {MAX_STEPS:,} steps or {MAX_CHARACTERS >> 20} MiB at line "
                    f"{item.line}, which is more than one page can hold",
                    "Use `truefact fleet` or `truefact tail --only did-not-land` on it.",
                )
            if screenshot := mapping_at(item.record, "evidence", "page", "screenshot"):
                screenshots.append((item.record.get("verdict") == Verdict.LANDED, screenshot))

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
    return Content(name, verdict, integrity, f'{json_line(about)[:-1]},"steps":[{",".join(steps)}]}}')


def _step(entry: Entry, run: int, reader: LogReader) -> Record:
    record = entry.record
    shown = {key: value for key, value in record.items() if key not in ("prevHash", "sig")}
    step = {"seq": entry.seq, "line": entry.line, "run": run, "record": shown}
    if supersedes := reader.places([record.get("supersedes")]):
        step["supersedes"] = supersedes
    if corrects := reader.places([record.get("corrects"), *list_at(record, "alsoCorrects")]):
        step["corrects"] = corrects
    return step


def _run(run: Run) -> Record:
    seal = run.seal or {}
    return {
        "verdict": run.verdict,
        "counts": run.tally.counts,
        "corrected": run.tally.corrected,
        "gaps": run.tally.gaps,
        "background": {verdict: calls for verdict, calls in run.tally.background.items() if calls},
        "open": run.is_open,
        "lostFailure": run.lost_a_failure,
        "started": run.header.get("timestamp"),
        "ended": seal.get("timestamp"),
        **{key: run.header.get(key) for key in ("run", "source", "browser", "actor", "settings")},
        **{key: mapping_at(seal, key) for key in ("excluded", "outOfScope")},
    }


def _chain(integrity: Integrity) -> Record:
    flaw, unsealed = integrity.flaw, integrity.unsealed
    return {
        "brokenAt": flaw.line if flaw else None,
        "problem": str(flaw) if flaw else None,
        "unsealed": str(unsealed) if unsealed else None,
        "sealed": bool(integrity.runs) and not unsealed and not integrity.ends_in_typescript,
        "signing": integrity.signing,
        "records": integrity.reader.records,
        "head": integrity.reader.head,
        "remarks": integrity.remarks,
    }
