"""The whole of `truefact replay`: read, judge, then log and report as `watch` does."""

import os
from contextlib import closing
from typing import Any, Protocol

from truefact.watch.replay.formats import read_capture
from truefact.watch.replay.player import Capture, Player
from truefact.watch.report import Report, reporting_transcriber
from truefact.watch.settings import settings_record
from truefact.watch.transcriber import FindingSink, Transcriber
from truefact_rules.network.settings import Settings


class RunGate(Protocol):
    """The user's rules, which have the last word on the exit status."""

    def attach(self, transcriber: Transcriber) -> None: ...
    def conclude(self, report: Report) -> bool: ...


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
    capture = read_capture(path)
    player = Player(capture, settings)
    player.play()
    transcriber = reporting_transcriber(report, **log_options)
    if gate:
        gate.attach(transcriber)
    with closing(transcriber.recorder) as recorder:
        recorded = settings_record(settings, keep_messages=transcriber.keep_messages)
        recorded.update(strict=strict, capture={"name": os.path.basename(path), "format": capture.format})
        recorder.begin("replay", settings=recorded, browser=capture.browser or None)
        sink = FindingSink(transcriber)
        for finding in player.findings:
            sink(finding)
        transcriber.seal()
    for caveat in _caveats(capture, player, settings):
        report.remark(f"note: {caveat}")
    report.summarise(transcriber)
    passes = gate.conclude(report) if gate else recorder.tally.passes(strict=strict)
    return int(bool(recorder.lost) or not passes)


def _caveats(capture: Capture, player: Player, settings: Settings) -> list[str]:
    caveats = []
    if player.bodies_missing:
        caveats.append(
            f"the capture lacks {player.bodies_missing:,} of the {player.bodies_wanted:,} reply bodies"
            " that the rules wanted to read, so a 200 among them is inconclusive;"
            " --no-body-errors lets statuses decide"
        )
    if settings.only_user_actions and capture.format == "har":
        caveats.append("a HAR shows user actions on forms only, so --only-user-actions excludes every fetch")
    return caveats
