"""What the page shows of some logs, as JSON."""

import gzip
import io
import os
from collections import Counter

from msgspec import Struct

from truefact.base.errors import TrueFactError
from truefact.base.printable import json_line
from truefact.base.version import VERSION
from truefact.log.explanation import explain
from truefact.log.integrity import Integrity
from truefact.log.reader import Entry, Flaw, LogReader, Run
from truefact.log.records import Json, JudgedRecord, LogRecord, ObservedRecord, ScreenshotEvidence
from truefact.reports.runs import Totals, suite_of, worst
from truefact.reports.view.screenshots import embedded_screenshots
from truefact_rules.base.verdict import Verdict

# Past these, browsers run out of scroll height and of string length.
MAX_STEPS = 250_000
MAX_CHARACTERS = 300 << 20


class ViewContent(Struct, frozen=True):
    name: str
    verdict: str
    chain: Json
    gzipped_json: bytes
    json_size: int
    totals: Totals


def read_content(name: str, paths: list[str], public_key: str | None) -> ViewContent:
    logs = [Integrity(LogReader(path, public_key=public_key, parallel=True)) for path in paths]
    explanations, steps, first_id, packed = _Explanations(), 0, 0, io.BytesIO()
    text = gzip.open(packed, "wb", 5)  # noqa: SIM115
    text.write(b'{"steps":[')
    places: dict[object, int] = {}
    workers: dict[int, list[Run]] = {}
    screenshots: list[tuple[bool, ScreenshotEvidence, str]] = []
    for number, integrity in enumerate(logs):
        reader, flaw = integrity.reader, None
        for item in reader:
            integrity.note(item)
            if isinstance(item, Flaw):
                flaw = item
                continue
            run = item if isinstance(item, Run) else item.run
            place = places.setdefault(suite_of(run) or (number, run.line), len(places))
            if isinstance(item, Run):
                workers.setdefault(place, []).append(run)
            elif (record := item.record).kind not in ("run", "seal", "unjudged"):
                step = _step(item, first_id, explanations) | {"run": place, "log": number}
                if broken := integrity.flaw:
                    step["unverified"] = str(flaw if flaw and flaw.line == item.line else broken)
                text.write(b"," * bool(steps) + json_line(step).encode())
                steps += 1
                if steps > MAX_STEPS or text.tell() + explanations.size > MAX_CHARACTERS:
                    raise TrueFactError(
                        f"{reader.name} passes {MAX_STEPS:,} steps or {MAX_CHARACTERS >> 20} MiB at line "
                        f"{item.line}, which is more than one page can hold",
                        "Use `truefact fleet` or `truefact tail --only did-not-land` on it.",
                    )
                if isinstance(record, JudgedRecord) and (page := record.evidence.page) and page.screenshot:
                    screenshots.append((record.verdict is Verdict.LANDED, page.screenshot, reader.name))
        first_id += reader.records

    runs, totals = [_run(each) for each in workers.values()], Totals()
    for each in runs:
        totals.update(each["totals"])
    verdict = worst([run["verdict"] for run in runs] + [Verdict.INCONCLUSIVE for log in logs if log.torn])
    screenshots.sort(key=lambda each: each[0])
    about = {
        "name": name,
        "version": VERSION,
        "verdict": verdict,
        "totals": totals,
        "chain": (chain := _chain(logs)),
        "logs": [{"name": os.path.basename(log.reader.name), "head": log.reader.head} for log in logs],
        "runs": runs,
        "images": embedded_screenshots(each[1:] for each in screenshots),
    }
    text.write(f'],"explanations":[{",".join(explanations.places)}],{json_line(about)[1:]}'.encode())
    size = text.tell()
    text.close()
    return ViewContent(name, verdict, chain, packed.getvalue(), size, totals)


class _Explanations:
    """Most steps share theirs with others, so each is in the page once."""

    def __init__(self) -> None:
        self.size = 0
        self.places: dict[str, int] = {}

    def place_of(self, record: ObservedRecord) -> int:
        text = json_line(explain(record))
        self.size += 0 if text in self.places else len(text)
        return self.places.setdefault(text, len(self.places))


def _step(entry: Entry[LogRecord], first_id: int, explanations: _Explanations) -> Json:
    """Ids go on from one log to the next. In the first, each is its record's `seq`."""
    record = entry.record
    shown = {key: value for key, value in record.json.items() if key not in ("prevHash", "sig")}
    step = {"id": first_id + entry.seq, "seq": entry.seq, "line": entry.line, "record": shown}
    if isinstance(record, ObservedRecord):
        step["explanation"] = explanations.place_of(record)
    if record.supersedes is not None:
        step["supersedes"] = [first_id + record.supersedes]
    if isinstance(record, JudgedRecord) and (corrects := record.corrected_seqs):
        step["corrects"] = [first_id + seq for seq in corrects]
    return step


def _run(workers: list[Run]) -> Json:
    totals, background, excluded, out_of_scope = Totals(), Counter[str](), Counter[str](), Counter[str]()
    for run in workers:
        totals.update(Totals.of(run))
        background.update(run.tally.background)
        if run.seal:
            excluded.update(run.seal.excluded)
            out_of_scope.update(run.seal.out_of_scope)
    header = workers[0].header
    return {
        "verdict": totals.verdict,
        "totals": totals,
        "background": +background,
        "started": min((run.header.timestamp for run in workers if run.header), default=None),
        "ended": max((run.seal.timestamp for run in workers if run.seal), default=None),
        **{key: getattr(header, key, None) for key in ("run", "source", "browser", "actor", "settings")},
        "excluded": excluded,
        "outOfScope": out_of_scope,
    }


def _chain(logs: list[Integrity]) -> Json:
    def first(flaws: list[tuple[Integrity, Flaw | None]]) -> str | None:
        said = (f"in {log.reader.name}, " * (len(logs) > 1) + str(flaw) for log, flaw in flaws if flaw)
        return next(said, None)

    signings = {log.signing for log in logs}
    return {
        "problem": first([(log, log.flaw) for log in logs]),
        "unsealed": first([(log, log.unsealed) for log in logs]),
        "sealed": all(log.is_sealed for log in logs),
        "signing": signings.pop() if len(signings) == 1 else "signed in part",
        "records": sum(log.reader.records for log in logs),
        "remarks": list(dict.fromkeys(remark for log in logs for remark in log.remarks)),
    }
