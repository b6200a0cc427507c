"""For each piece of evidence: how often it was found, how often it decided, and how often it was wrong."""

import json
from collections import Counter
from datetime import datetime
from pathlib import Path

import click

from bench.corpus.run import Run
from bench.corpus.score import UNSEEN, Scored
from truefact_rules.base.evidence import Seen


def report_evidence(runs: list[Run], logs: Path) -> None:
    """It is wrong where it decided a false alarm, a failure called landed, a phantom or an unseen write."""
    found, decided, wrong = Counter[str](), Counter[str](), Counter[str]()
    for run in runs:
        records = [
            record for log in sorted((logs / run.source).glob("*.jsonl")) for record in _last_words(log)
        ]
        for ids in (_ids(record, table) for record in records for table in ("whose", "outcome")):
            found.update(ids)
            decided.update(ids[:1])
        for one in (one for one in run.scored if not (one.right or one.case.hidden)):
            wrong.update({each for record in records for each in _to_blame(one, record)})
    click.echo(f"  {'evidence':24}{'grade':7}{'found':>7}{'decided':>9}{'wrong':>7}")
    for seen in (seen for seen in Seen if found[seen.id]):
        click.echo(f"  {seen.id:24}{seen.grade:7}{found[seen.id]:7}{decided[seen.id]:9}{wrong[seen.id]:7}")
    click.echo(f"  Never found: {', '.join(seen.id for seen in Seen if not found[seen.id])}\n")


def _last_words(log: Path) -> list[dict]:
    records = [json.loads(line) for line in log.read_bytes().splitlines()]
    superseded = {record.get("supersedes") for record in records}
    return [record for record in records if "evidence" in record and record["seq"] not in superseded]


def _ids(record: dict, table: str) -> list[str]:
    """The first is the one that decided."""
    return [piece["id"] for piece in record["evidence"].get(table, {}).get("found", ())]


def _to_blame(one: Scored, record: dict) -> list[str]:
    if not one.case.t0 <= datetime.fromisoformat(record["timestamp"]).timestamp() <= one.case.t1:
        return []
    if one.verdict == UNSEEN:
        return _ids(record, "whose")[:1] if record["kind"] != "write" else []
    if record["kind"] != "write" or record["verdict"] != one.verdict:
        return []
    if one.truth == "no-write":
        return _ids(record, "whose")[:1]
    return [] if one.verdict == "inconclusive" else _ids(record, "outcome")[:1]
