"""One series of findings, as each reader tells it."""

import json
from xml.etree import ElementTree

import pytest
import trio

from fixtures.log_builder import cli, found, not_judged, poll, transcribed_run
from truefact.cli.mcp.answers import RunAnswers
from truefact.cli.mcp.history import WriteHistory
from truefact.log.reader import read_records
from truefact.log.recorder import Recorder
from truefact.log.typed import typed_record
from truefact.steps.adapters.briefing import Briefing
from truefact.watch.report import Report, reporting_transcriber
from truefact.watch.transcriber import FindingSink, Transcriber
from truefact.watch.watcher import Watcher
from truefact_rules.base import blanks
from truefact_rules.traffic.settings import Settings

ORDER = found(0, "/api/orders")


class Readers:
    def __init__(self, folder, *findings, show_excluded=False):
        self.log, lines = folder / "run.jsonl", []
        report = Report(lines.append, lines.append, colour=False, show_excluded=show_excluded)
        transcriber = reporting_transcriber(report, jsonl=self.log)
        transcriber.recorder.begin("watch")
        sink = FindingSink(transcriber)
        for finding in findings:
            sink(finding)
        transcriber.seal()
        self.live, self.tally = "\n".join(lines), transcriber.recorder.tally
        lines.clear()
        report.summarise(transcriber)
        self.summary = "\n".join(lines)
        self.records, self.briefing, self.history = read_records(self.log), Briefing(), WriteHistory()
        self.seal = self.records[-1]
        for record in map(typed_record, self.records):
            self.briefing.hear(record)
            self.history.add(record)

    def __call__(self, command, *flags):
        return cli(command, self.log, *flags)

    def hook(self, name="PostToolUse"):
        event = {"hook_event_name": name, "session_id": "s", "tool_name": "Read", "tool_input": {}}
        return cli("hook", "claude-code", "--watch-log", self.log, input=json.dumps(event)).output

    def standing(self):
        """Whether the hook, the adapter, MCP and the gate each hold a failure against the run."""
        said = (self.hook("Stop"), self.briefing.objection(), self.history.failures())
        return {*map(bool, said), "did-not-land" in self("fleet").stdout.partition("need review")[2]}


def test_a_write_that_was_not_judged_is_named_by_every_reader(tmp_path):
    read, why = Readers(tmp_path, ORDER, not_judged()), not_judged().why
    junit = tmp_path / "junit.xml"
    lenient, strict = read("assert", "--junit", junit), read("assert", "--strict")
    told = {
        "watch": read.live,
        "summary": read.summary,
        "tail": read("tail", "--no-follow", "--only", "did-not-land").stdout,
        "assert": lenient.stdout,
        "strict": strict.stdout,
        "json": read("assert", "--json").stdout,
        "junit": ElementTree.parse(junit).find(".//skipped").text,
        "fleet": read("fleet").stdout,
        "hook": read.hook(),
        "stop": read.hook("Stop"),
        "adapter": read.briefing.news(),
        "done": read.briefing.objection(),
        "recent_writes": read.history.news()[-1],
        "run_verdict": read.history.failures()[0].line,
    }
    assert [name for name, text in told.items() if why not in text] == []
    assert (read.seal["verdict"], lenient.exit_code, strict.exit_code) == ("inconclusive", 0, 1)
    assert read.tally.passes(strict=False) and not read.tally.passes(strict=True)
    assert read.hook("Stop") == read.briefing.objection() == ""


def test_mcp_neither_calls_the_run_landed_nor_invites_a_repeat():
    history = WriteHistory()
    transcriber = Transcriber(Recorder(None), listener=lambda _, record: record and history.add(record))
    sink = FindingSink(transcriber)
    for finding in (ORDER, not_judged(), poll(1, "/api/seen")):
        sink(finding)
    answers = RunAnswers(Watcher(Settings(), transcriber), history)
    verdict = trio.run(answers.run_verdict, 0).splitlines()
    assert verdict[:2] == [
        "inconclusive: 1 landed, 1 failed out of scope",
        f"not judged: {not_judged().why}. Next: check whether it took effect before you repeat it.",
    ]
    for like in ("/submit", "/api/seen"):
        assert trio.run(answers.already_landed, like, "", 0).startswith("maybe: check before repeating")


def test_a_failed_background_call_is_shown_to_people_and_fails_only_strict(tmp_path):
    read = Readers(tmp_path, ORDER, *(poll(number, status=500) for number in range(1, 31)))
    assert read.seal["verdict"] == "landed" and read.seal["background"]["did-not-land"] == 30
    assert read.live.count("/api/poll") == 1
    for text in (read.summary, read("tail", "--no-follow").stdout, read("assert").stdout):
        assert text.count("times]") == 1 and "[30 times]" in text
    endpoints = json.loads(read("fleet", "--json").stdout)["background"]["endpoints"]
    assert endpoints == [{"endpoint": "POST shop.example/api/poll", "count": 30}]
    assert (read("assert").exit_code, read("assert", "--strict").exit_code) == (0, 1)
    assert read.tally.passes(strict=False) and not read.tally.passes(strict=True)
    assert read.standing() == {False}
    assert "poll" not in read.briefing.news() + "".join(read.history.news())


@pytest.mark.parametrize("show_excluded", [False, True])
def test_good_background_calls_are_quiet_and_few_and_no_writes(tmp_path, show_excluded):
    polls = (poll(number, f"/api/poll?t={1790078400000 + number}") for number in range(5000))
    read = Readers(tmp_path, *polls, show_excluded=show_excluded)
    assert ("/api/poll" in read.live) is show_excluded
    assert "No writes seen" in read.summary and "5,000 landed" in read.summary
    assert len(read.records) == 10 and read("tail", "--no-follow").stdout == ""
    assert "holds no writes" in read("assert").stdout


def test_a_change_of_verdict_is_recorded_at_once(tmp_path):
    polls = (poll(number, status=status) for number, status in enumerate((200, 200, 500, 500, 200)))
    records = read_records(transcribed_run(tmp_path / "run.jsonl", *polls, seal=False))[1:]
    assert [(each["verdict"], each["count"]) for each in records] == [
        ("landed", 1),
        ("did-not-land", 1),
        ("landed", 3),
    ]


@pytest.mark.parametrize(
    ("findings", "verdict", "background"),
    [
        ([found(1, "/a", 500), found(2, "/a", corrects=(1,))], "landed", {}),
        ([found(1, "/a", 500), found(1, "/a")], "landed", {}),
        ([found(1, "/a"), found(1, "/a", 422)], "did-not-land", {}),
        ([found(1, "/a", 422), found(2, "/a", corrects=(1,)), found(2, "/a", 422)], "did-not-land", {}),
        ([found(1, "/a", 500), poll(1, "/a", 500)], "landed", {"did-not-land": 1}),
        ([poll(1, "/a", 500), found(1, "/a", 500)], "did-not-land", {}),
        ([poll(1, "/a"), poll(2, "/a"), found(2, "/a", 500)], "did-not-land", {"landed": 1}),
        ([poll(1), poll(2, status=500), poll(2), poll(3)], "landed", {"landed": 3}),
        ([poll(1, status=500), poll(2, status=500), poll(1), poll(2)], "landed", {"landed": 2}),
        ([found(1, "/a", 500), found(2, "/a", corrects=(1,)), poll(2, "/a")], "did-not-land", {"landed": 1}),
    ],
)
def test_all_readers_agree_on_the_last_word(tmp_path, findings, verdict, background):
    read, failed = Readers(tmp_path, ORDER, *findings), verdict == "did-not-land"
    assert read.seal["verdict"] == verdict
    assert {name: calls for name, calls in read.seal.get("background", {}).items() if calls} == background
    assert read.standing() == {failed} and read("assert").exit_code == failed
    assert failed or "NOT" not in read.briefing.news()
    assert ("WARN" in read("assert").stdout) is ("did-not-land" in background)


def test_past_all_room_a_background_record_names_no_method_that_it_does_not_cover(tmp_path, monkeypatch):
    monkeypatch.setattr(blanks, "MAX_IN_ALL", 0)
    polls = (poll(number, method=method) for number, method in enumerate(("LOCK", "UNLOCK")))
    last = read_records(transcribed_run(tmp_path / "run.jsonl", *polls))[-2]
    assert (last["evidence"]["network"]["method"], last["count"]) == ("[omitted]", 2)
