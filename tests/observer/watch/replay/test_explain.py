"""`explain`, and the switches that it offers, from a capture to a changed verdict."""

import re
import tomllib
from pathlib import Path

import pytest

from fixtures.log_builder import cli, record_run, typescript_log, write
from tests.observer.watch.replay.captures import REFUSAL, SITE, entry, har
from tests.support.pages import api
from truefact import TrueFactError, attach
from truefact.log.recorder import Recorder
from truefact.log.records import Evidence as Stored
from truefact.log.records import WriteRecord
from truefact_rules.base.evidence import Evidence, Seen
from truefact_rules.outcome.table import decide_outcome

FROM_PAGE = {"Referer": SITE + "/new"}
OPENS = {"Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document", "Sec-Fetch-User": "?1", **FROM_PAGE}
PAGE = "<!doctype html><html><body><h1>Notes</h1>%s</body></html>"
REFUSED_NOTE = har(
    entry("GET", "/new", text=PAGE % "<form method=post action=/notes/17><input name=t></form>", asks=OPENS),
    entry(
        "POST",
        "/notes/17",
        at=10,
        sent={"mimeType": "application/x-www-form-urlencoded", "text": "t=Lamp"},
        asks=OPENS,
        text=PAGE % "<aside id=side><p class='alert alert-danger'>Could not save the note</p></aside>",
    ),
)
NO_WRITES = har(
    entry("POST", "https://www.google-analytics.com/g/collect", asks=FROM_PAGE),
    entry("POST", "https://forms.other.test/x", at=10, asks=FROM_PAGE),
    entry("POST", "/api/heartbeat", at=20, asks=FROM_PAGE),
)


def words(text):
    return " ".join(text.split())


def offers(text):
    """Each set of lines to paste, with its comment."""
    return re.findall(r"^(?:    #.*\n)+(?:    [^#].*\n)+", text + "\n", re.MULTILINE)


def verdicts_with(replay, capture, toml):
    Path("truefact.toml").write_text(toml)
    return [each["verdict"] for each in replay(capture).writes]


def page_error(element="div.toast"):
    found = [Evidence(Seen.STATUS_OK), Evidence(Seen.PAGE_SAYS_FAILED, element=element)]
    return WriteRecord.of("POST /x", decide_outcome(found), Stored())


def log_of(record, *hidden):
    recorder = Recorder("run.jsonl")
    recorder.redactor.hide(hidden)
    recorder.begin("watch")
    recorder.append(record)
    recorder.close()
    return "run.jsonl"


def test_it_gives_the_row_both_sides_and_the_element_without_the_pages_text(replay):
    replayed = replay(REFUSED_NOTE, "--no-keep-messages")
    said = words(cli("explain", replayed.log).stdout)

    assert f"truefact explain {replayed.log}" in replayed.out
    assert said.startswith("#1 did-not-land POST shop.test/notes/17 (200)")
    assert 'The row "says-failed" decided: The reply says that it failed' in said
    assert "[html-says-failed, a sign that decided] in p.alert.alert-danger; its words say" in said
    assert "For success: - the status is a success [status-ok, a proof]" in said
    assert "Could not save" not in replayed.log.read_text()


def test_each_change_that_it_offers_does_what_it_says(replay):
    pasted = offers(cli("explain", replay(REFUSED_NOTE).log).stdout)

    assert [next(iter(tomllib.loads(each))) for each in pasted] == [
        "ignore-element",
        "ignore-evidence",
        "rule",
        "rule",
    ]
    assert [verdicts_with(replay, REFUSED_NOTE, each) for each in pasted] == [["landed"]] * 3 + [[]]


def test_it_offers_no_way_to_land_what_a_proof_refused(replay):
    log = replay(har(entry("POST", "/api/orders", text=REFUSAL))).log

    assert [tomllib.loads(each) for each in offers(cli("explain", log).stdout)] == [
        {"rule": [{"url": "/api/orders", "method": "POST", "ignore": True}]}
    ]


def test_replay_says_why_a_request_is_no_write_and_how_to_have_it_judged(replay):
    out = replay(NO_WRITES, "--explain").out

    for why in ("excluded as telemetry", "excluded as out-of-scope", "the page's own call (presence)"):
        assert why in words(out)
    assert [len(verdicts_with(replay, NO_WRITES, each)) for each in offers(out)] == [1, 1, 1]


def test_a_pages_message_can_be_switched_off_three_ways_but_not_by_a_bare_tag(replay):
    assert [tomllib.loads(each) for each in offers(cli("explain", log_of(page_error())).stdout)] == [
        {"ignore-element": ["div.toast"]},
        {"ignore-evidence": ["page-says-failed"]},
        {"page-messages": False},
    ]
    Path("run.jsonl").unlink()
    assert len(offers(cli("explain", log_of(page_error("div"))).stdout)) == 2


def test_each_switch_silences_a_toast_in_a_trace(replay, context, site, tmp_path):
    toast = "<p class=toast role=alert>Could not save the note</p>"
    save = f"await fetch('{api('note', status=204)}', {{method: 'POST', body: 't=Lamp'}})"
    script = (
        f"go.onclick = async () => {{ {save}; document.body.insertAdjacentHTML('beforeend', '{toast}') }}"
    )
    context.tracing.start(snapshots=True)
    page = context.new_page()
    page.goto(site.page("/notes", f"<!doctype html><button id=go>Save</button><script>{script}</script>"))
    page.click("#go")
    page.wait_for_selector(".toast")
    context.tracing.stop(path=(trace := tmp_path / "trace.zip"))

    replayed = replay(trace, "--explain")
    assert replayed.reasons[-1] == "page-error" and "in p.toast[role=alert]" in replayed.out
    assert [verdicts_with(replay, trace, each) for each in offers(replayed.out)] == [["landed"]] * 4 + [[]]


def test_the_switches_are_flags_and_are_recorded(replay):
    flags = "--ignore-element", "#side > p", "--ignore-evidence", "mock,fault", "--no-page-messages"
    replayed = replay(REFUSED_NOTE, *flags)
    wanted = {"ignoreElement": ["#side > p"], "ignoreEvidence": ["fault", "mock"], "pageMessages": False}

    assert replayed.reasons == ["accepted"] and "explain" not in replayed.out.replace(str(replayed.log), "")
    assert replayed.records[0]["settings"].items() >= wanted.items()
    assert "Its run left evidence out" in cli("explain", replayed.log, "1").stdout
    assert "Every write landed (1)" in cli("explain", replayed.log).stdout


def test_without_the_pages_messages_replies_are_still_read(replay):
    assert replay(REFUSED_NOTE, "--no-page-messages").reasons == ["form-error"]


@pytest.mark.parametrize(
    ("option", "value", "told"),
    [
        ("ignore_evidence", "page-say-failed", "Did you mean 'page-says-failed'"),
        ("ignore_element", "div[", "is not a CSS selector"),
        ("ignore_element", "h1 + .alert", "only an element and its ancestors"),
        ("ignore_element", "li:nth-child(2)", "only an element and its ancestors"),
    ],
)
def test_a_switch_that_could_not_work_is_refused_with_its_fix(replay, option, value, told):
    refused = replay(REFUSED_NOTE, "--" + option.replace("_", "-"), value)

    assert refused.status == 2 and told in refused.err
    with pytest.raises(TrueFactError, match=told):
        attach(**{option: value})


def test_a_tilde_in_an_attribute_is_no_sibling_combinator(replay):
    assert replay(REFUSED_NOTE, "--ignore-element", "[class~=alert]").reasons == ["accepted"]


def test_redaction_masks_an_element_and_leaves_our_ids_whole(replay):
    log = log_of(page_error("div#hunter-two"), "hunter-two", "status")
    said = cli("explain", log).stdout

    assert "hunter-two" not in Path(log).read_text()
    assert "[status-ok, a proof]" in said and "ignore-element" not in said


def test_a_superseded_record_leads_to_the_last_word(replay):
    log = record_run("run.jsonl", write(status=None), write(status=500, supersedes=1), write(supersedes=2))

    said = words(cli("explain", log, "1").stdout)
    assert said.startswith(
        "#1 said inconclusive (no-answer), and was superseded. The last word is #3. #3 landed"
    )
    assert "Every write landed" in cli("explain", log).stdout
    assert [cli("explain", log, seq).exit_code for seq in ("0", "99")] == [2, 2]


def test_logs_of_other_releases_are_explained_as_far_as_they_can_be(replay):
    later = {"outcome": {"row": "new-row", "found": [{"id": "new-\x1b[2Jsign"}, {"id": "status-ok"}]}}
    log = record_run("run.jsonl", write(status=422), write(status=422, evidence=later))
    said = words(cli("explain", log).stdout)

    assert "only its reason is known: rejected" in said
    assert (
        'The row "new-row" decided. This release lacks it. Not known to this release: > new-\\x1b[2J' in said
    )
    assert "did-not-land" in cli("explain", typescript_log(Path("ts.jsonl"))).stdout
