"""`truefact replay`: judge every capture, and only then log them as `watch` does."""

import os
from contextlib import closing

from msgspec import Struct
from msgspec.structs import replace

from truefact.log.recorder import SomeRecord
from truefact.log.records import ObservedRecord, WriteRecord
from truefact.watch.replay.formats import read_captures
from truefact.watch.replay.player import Capture, Player
from truefact.watch.settings import settings_record
from truefact.watch.transcriber import FindingSink, Transcriber
from truefact_rules.traffic.outputs import Finding, Write
from truefact_rules.traffic.settings import Settings


class Played(Struct, frozen=True):
    """All that is kept of a capture, so that a folder of them is never held at once."""

    format: str
    browser: str
    test: str | None
    findings: list[tuple[Finding, str | None]]
    """Each with the step that led to it."""
    bodies_wanted: int
    bodies_missing: int
    caveats: list[str]


def play_all(path: str, settings: Settings) -> list[Played]:
    return [_play(capture, settings) for capture in read_captures(path)]


def log_all(
    played: list[Played], path: str, settings: Settings, transcriber: Transcriber, *, strict: bool
) -> None:
    with closing(transcriber.recorder) as recorder:
        recorded = settings_record(settings, keep_messages=transcriber.keep_messages)
        name, kind = os.path.basename(os.path.normpath(path)), played[0].format if played else "trace"
        recorded.update(strict=strict, capture={"name": name, "format": kind})
        recorder.begin(
            "replay", settings=recorded, browser=next((each.browser or None for each in played), None)
        )
        _transcribe(played, transcriber)
        transcriber.seal()


def _play(capture: Capture, settings: Settings) -> Played:
    player = Player(capture, settings)
    player.play()
    findings = [
        (each, capture.step_at(each.sent.began) if isinstance(each, Write) else None)
        for each in player.findings
    ]
    bodies = player.bodies_wanted, player.bodies_missing
    return Played(capture.format, capture.browser, capture.test, findings, *bodies, capture.caveats)


def _transcribe(played: list[Played], transcriber: Transcriber) -> None:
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


def caveats_of(played: list[Played], settings: Settings) -> list[str]:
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
