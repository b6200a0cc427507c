"""The whole of `truefact replay`: read, judge, then log and report as `watch` does."""

import os
from contextlib import closing
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from truefact.base.printable import printable
from truefact.log.recorder import SomeRecord
from truefact.log.records import ObservedRecord, WriteRecord
from truefact.watch.replay.formats import read_captures
from truefact.watch.replay.player import Capture, Player
from truefact.watch.report import Report, reporting_transcriber
from truefact.watch.settings import settings_record
from truefact.watch.transcriber import FindingSink, Transcriber
from truefact_rules.traffic.outputs import Finding, Write
from truefact_rules.traffic.settings import Settings


class RunGate(Protocol):
    """The user's rules, which have the last word on the exit status."""

    def attach(self, transcriber: Transcriber) -> None: ...
    def conclude(self, report: Report) -> bool: ...


class _Played(Struct, frozen=True):
    """All that is kept of a capture, so that a folder of them is never held at once."""

    format: str
    browser: str
    test: str | None
    findings: list[tuple[Finding, str | None]]
    """Each with the step that led to it."""
    bodies_wanted: int
    bodies_missing: int
    caveats: list[str]


def replay(
    path: str,
    settings: Settings,
    report: Report,
    *,
    strict: bool,
    gate: RunGate | None = None,
    **log_options: Any,
) -> int:
    """Gives the exit status."""
    played = [_play(capture, settings) for capture in read_captures(path)]
    transcriber = reporting_transcriber(report, **log_options)
    if gate:
        gate.attach(transcriber)
    with closing(transcriber.recorder) as recorder:
        recorded = settings_record(settings, keep_messages=transcriber.keep_messages)
        name, kind = os.path.basename(os.path.normpath(path)), played[0].format if played else "trace"
        recorded.update(strict=strict, capture={"name": name, "format": kind})
        recorder.begin(
            "replay", settings=recorded, browser=next((each.browser or None for each in played), None)
        )
        _transcribe(played, transcriber)
        transcriber.seal()
    for caveat in _caveats(played, settings):
        report.remark(f"note: {printable(caveat)}")
    report.summarise(transcriber)
    passes = gate.conclude(report) if gate else recorder.tally.passes(strict=strict)
    return int(bool(recorder.lost) or not passes)


def _play(capture: Capture, settings: Settings) -> _Played:
    player = Player(capture, settings)
    player.play()
    findings = [
        (each, capture.step_at(each.sent.began) if isinstance(each, Write) else None)
        for each in player.findings
    ]
    bodies = player.bodies_wanted, player.bodies_missing
    return _Played(capture.format, capture.browser, capture.test, findings, *bodies, capture.caveats)


def _transcribe(played: list[_Played], transcriber: Transcriber) -> None:
    prepare = transcriber.before_storing
    test = step = None

    def named(record: SomeRecord) -> SomeRecord:
        # A record that counts repeats may stand for the calls of several tests.
        if isinstance(record, ObservedRecord) and record.times == 1:
            record = replace(record, test=test, step=step if isinstance(record, WriteRecord) else None)
        prepared: SomeRecord = prepare(record)
        return prepared

    transcriber.before_storing = named
    for capture in played:
        sink, test = FindingSink(transcriber), capture.test
        for finding, step in capture.findings:  # noqa: B007
            sink(finding)


def _caveats(played: list[_Played], settings: Settings) -> list[str]:
    caveats = [caveat for each in played for caveat in each.caveats]
    if missing := sum(each.bodies_missing for each in played):
        wanted = sum(each.bodies_wanted for each in played)
        caveats.append(
            f"the capture lacks {missing:,} of the {wanted:,} reply bodies"
            " that the rules wanted to read, so a 200 among them is inconclusive;"
            " --no-body-errors lets statuses decide"
        )
    if settings.only_user_actions and any(each.format == "har" for each in played):
        caveats.append("a HAR shows user actions on forms only, so --only-user-actions excludes every fetch")
    return caveats
