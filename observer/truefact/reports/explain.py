"""Which records of a log `truefact explain` tells of."""

from collections.abc import Iterator
from typing import Any

from truefact.base.errors import TrueFactError
from truefact.base.printable import counted, printable
from truefact.log.explanation_text import explanation_text
from truefact.log.integrity import Integrity
from truefact.log.reader import Entry, Run
from truefact.log.records import GapRecord, ObservedRecord, WriteRecord
from truefact_rules.base.verdict import Verdict


def explain_unlanded(integrity: Integrity, colour: bool) -> Iterator[str]:
    """Each write whose last word is not landed, and each that failed out of scope."""
    waiting: list[Entry[Any]] = []
    writes = explained = unobserved = 0
    for item in integrity.reader:
        integrity.note(item)
        if isinstance(item, Run):  # Only now can none of them be superseded.
            for entry in waiting:
                if isinstance(entry.record, GapRecord) or item.tally.is_last_word(entry.seq):
                    explained += 1
                    yield _text(entry, colour)
            waiting.clear()
            writes += item.tally.writes
        elif isinstance(item, Entry):
            record = item.record
            if isinstance(record, GapRecord) and not record.not_judged:
                unobserved += 1
            elif isinstance(record, WriteRecord | GapRecord) and record.verdict is not Verdict.LANDED:
                waiting.append(item)
    if not explained:
        landed = f"Every write landed ({writes:,}). Give a record's seq to have it explained."
        yield landed if writes else "The log holds no writes."
    if unobserved:
        yield f"It has {counted(unobserved, 'gap')} too, where writes may be missing. `view` lists them."


def explain_one(integrity: Integrity, seq: int, colour: bool) -> Iterator[str]:
    """That record, and its last word if it was superseded."""
    asked = last = None
    for item in integrity.reader:
        integrity.note(item)
        if isinstance(item, Entry) and item.seq == seq:
            asked = last = item
        elif isinstance(item, Entry) and last and item.run is last.run and item.record.supersedes == last.seq:
            last = item
    name, fix = integrity.reader.name, "Leave SEQ out to see each write that is not landed."
    if not asked or not last:
        raise TrueFactError(
            f"{name} has {counted(integrity.reader.records, 'record')}, and none is {seq}", fix
        )
    if not isinstance(asked.record, ObservedRecord) or not isinstance(last.record, ObservedRecord):
        kind = printable(last.record.json.get("kind"), 40)
        raise TrueFactError(f"record {last.seq} of {name} is of the kind {kind}, which has no evidence", fix)
    if last is not asked:
        said = f" said {asked.record.verdict.value} ({printable(asked.record.reason, 40)}), and"
        yield f"#{seq}{said if asked.record.reason else ''} was superseded. The last word is #{last.seq}."
    yield _text(last, colour)


def _text(entry: Entry[ObservedRecord], colour: bool) -> str:
    settings = entry.run.header.settings if entry.run.header else {}
    switches = [f"{key} {settings[key]}" for key in ("ignoreEvidence", "ignoreElement") if settings.get(key)]
    switches += [f"{key} off" for key in ("pageMessages", "bodyErrors") if settings.get(key) is False]
    remarks = [f"Its run left evidence out: {', '.join(switches)}."] if switches else []
    if entry.run.tally.is_corrected(entry.seq):
        remarks.append("A later write corrected it, so it does not fail the run.")
    return explanation_text(entry.seq, entry.record, *remarks, colour=colour)
