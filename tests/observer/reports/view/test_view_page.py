import base64
import hashlib
import json

import pytest
from playwright.sync_api import expect

from fixtures.log_builder import (
    NOON,
    SHOP,
    chain_by_hand,
    cli,
    found,
    not_judged,
    poll,
    record_run,
    request,
    step,
    transcribed_run,
    typescript_log,
    write,
)
from truefact.log.records import AgentClaim, ClaimRecord, Digest, GapRecord, timestamp
from truefact_rules.base.verdict import Reason

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
SELECTED = '.row[aria-selected="true"]'


@pytest.fixture(scope="module")
def context(browser):
    with browser.new_context() as shared:
        shared.set_default_timeout(60_000)
        yield shared


@pytest.fixture
def show(context, tmp_path):
    """Opens a log's page. A script error, a refusal by its policy or any request fails the test."""
    expect.set_options(timeout=30_000)
    page, trouble, out = context.new_page(), [], tmp_path / "page.html"
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda sent: sent.url.startswith((out.as_uri(), "data:")) or trouble.append(sent.url))

    def open_log(log, link="", exit_code=0):
        assert cli("view", log, "--out", out).exit_code == exit_code
        page.goto("about:blank")
        page.goto(out.as_uri() + link)
        page.locator("#verdict h1").wait_for()
        return page

    yield open_log
    page.close()
    assert trouble == []


@pytest.fixture
def log(tmp_path):
    (tmp_path / "shot.png").write_bytes(PIXEL)
    order = request(status=500, at=30)
    order["attempts"].insert(
        0, {"status": 503, "durationMs": 61, "redirects": [{"status": 307, "url": f"{SHOP}/v2"}]}
    )
    page = {
        "treeAdded": ["Order placed"],
        "treeRemoved": ["Place order"],
        "formsBefore": {"qty": "2"},
        "formsAfter": {"qty": ""},
        "screenshot": {"path": "shot.png", "sha256": Digest(hashlib.sha256(PIXEL).hexdigest())},
    }
    mismatches = [{"path": "status", "expected": "placed", "actual": "draft"}]
    return record_run(
        tmp_path / "run.jsonl",
        write("/coupon", 500, at=0),
        write("/address", 422, at=10),
        write("/address", at=20, corrects=2),
        write("/coupon", at=0, supersedes=1),
        step(
            "click Buy",
            Reason.SERVER_ERROR,
            order,
            at=30,
            page=page,
            claim={"success": True, "message": "Bought"},
        ),
        GapRecord(reason="target-silent", why="a frame did not answer", timestamp=timestamp(NOON + 35)),
        step(
            "read back",
            Reason.READ_BACK_MISMATCH,
            at=40,
            record={"mismatches": mismatches},
            novel={"a": "unheard of"},
        ),
        ClaimRecord(AgentClaim(True, "All done"), timestamp=timestamp(NOON + 60)),
    )


def test_it_opens_on_the_first_standing_failure_with_all_its_evidence(show, log):
    page = show(log)
    expect(page.locator("#verdict")).to_contain_text(
        "Did not land2 of 5 writes landed, 3 did not (1 corrected later). "
        "Read back: 0 of 2 landed writes. 1 gap"
    )
    expect(page.locator("#chain h2")).to_have_text("Chain intact · sealed · unsigned")
    expect(page.locator(SELECTED)).to_contain_text("click Buy")
    expect(page.locator(".why")).to_contain_text("may have applied")
    expect(page.locator(".attempt")).to_have_text(
        [f"Attempt 150361 ms↳ 307 {SHOP}/v2", "Attempt 2500server-error84 ms"]
    )
    expect(page.locator(".diff li")).to_have_text(["Place order", "Order placed"])
    expect(page.locator("td")).to_have_text(["qty", '"2"', '""'])
    expect(page.locator("figure img")).to_have_js_property("naturalWidth", 1)
    expect(page.locator(".untrusted")).to_contain_text(
        "untrustedIt claimed success: BoughtThe evidence says otherwise"
    )


def test_keys_links_filters_search_and_the_timeline_all_select_steps(show, log):
    page = show(log, "#step-7")
    title = page.locator("#detail h2")
    expect(page.locator("td")).to_have_text(["status", '"placed"', '"draft"'])
    page.get_by_text("Other evidence").click()
    expect(page.locator("#detail pre")).to_contain_text("unheard of")
    for key, name in [
        ("ArrowUp", "Not observed"),
        ("Home", "POST /coupon"),
        ("n", "click Buy"),
        ("Home", "POST /coupon"),
    ]:
        page.keyboard.press(key)
        expect(title).to_have_text(name)
    assert page.url.endswith("#step-4")
    page.get_by_role("link", name="step 1").click()
    expect(page.locator(".notices")).to_contain_text("no longer counts")

    page.get_by_role("button", name="Did not land 3").click()
    expect(page.locator(".row .name")).to_have_text(["POST /address", "click Buy", "read back"])
    page.keyboard.press("/")
    page.keyboard.type("DRAFT")
    expect(page.locator(".row .name")).to_have_text(["read back"])
    page.locator("canvas").click(position={"x": 20, "y": 46})
    expect(title).to_have_text("POST /coupon")
    expect(page.locator(".row")).to_have_count(7)


def test_it_fits_a_phone_and_has_a_dark_side(show, log):
    page = show(record_run(log, write("/" + "long" * 100, 500), actor={"task": "wide" * 100}), "#step-11")
    page.set_viewport_size({"width": 320, "height": 640})
    for link in ("#step-11", "#step-5"):
        page.evaluate("link => { location.hash = link }", link)
        expect(page.locator(".topline a")).to_have_attribute("href", link)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 320
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 22)")


def test_a_folder_of_workers_logs_is_one_run_grouped_by_test(show, tmp_path):
    (logs := tmp_path / "logs").mkdir()
    record_run(logs / "a.jsonl", write("/login", test="pay"), write("/pay", at=3, test="pay"), suite="one")
    failed = write("/rename", 500, at=2, test="rename", step="test_books.py:9: click")
    retried = write("/login", 500, at=1, test="rename"), write("/login", at=1, test="rename", supersedes=1)
    record_run(logs / "b.jsonl", *retried, failed, suite="one")
    page = show(logs)
    expect(page.locator(".row").locator("b, .name")).to_have_text(
        ["pay", "POST /login", "POST /pay", "rename", "POST /login", "POST /rename"]
    )
    expect(page.locator("#verdict")).to_contain_text("3 of 4 writes landed, 1 did not")
    expect(page.locator("#detail")).to_contain_text("TestrenameSteptest_books.py:9: click")
    expect(page.locator("#run")).to_be_hidden()

    (logs / "a.jsonl").write_text((logs / "a.jsonl").read_text().replace("/pay", "/yap"))
    expect(show(logs, exit_code=1).locator("#chain")).to_contain_text("a.jsonl, line 3 does not match")
    assert page.locator(".notices").count() == 0


def test_a_broken_log_is_never_shown_as_landed(show, tmp_path):
    log = record_run(tmp_path / "run.jsonl", write("/a"), write("/b", 500))
    log.write_text(log.read_text().replace('"verdict":"did-not-land"', '"verdict":"landed"'))
    page = show(log, "#step-2", exit_code=1)
    expect(page.locator("#verdict h1")).to_have_text("Cannot be trusted")
    expect(page.locator("#chain")).to_contain_text("Chain brokenLine 3 does not match its hash")
    expect(page.locator(".notices")).to_contain_text("Unverified")


def test_a_run_with_no_writes_and_a_log_of_the_typescript_tool_say_what_they_lack(show, tmp_path):
    expect(show(record_run(tmp_path / "idle.jsonl")).locator("#verdict")).to_contain_text(
        "InconclusiveNo writes"
    )
    page = show(typescript_log(tmp_path / "ts.jsonl"))
    expect(page.locator("#chain")).to_contain_text("a cut tail would not show")
    expect(page.locator(".attempt")).to_contain_text("500")


def test_whatever_the_log_holds_stays_text(show, tmp_path):
    markup = '</script><!--<script><img src=x onerror="document.title=1"> $data a.b \u202e'
    records = [{"kind": "run", "actor": {markup: markup}, "browser": markup}]
    for odd in (markup, "__proto__", None, 1e300, [[markup], None], {"toString": 1, "length": 1}):
        sent = dict.fromkeys(
            ["method", "url", "status", "durationMs", "startedAt", "why", "verdict", "redirects", "page"], odd
        )
        page = dict.fromkeys(["treeAdded", "formsAfter", "expectations", "urlAfter"], odd)
        evidence = {
            "network": {**sent, "attempts": [sent, odd]},
            "page": {**page, "screenshot": {"path": odd, "sha256": odd}},
            **dict.fromkeys(["transactions", "record", "contract", "claim"], odd),
        }
        fields = dict.fromkeys(
            ["action", "why", "reason", "verdict", "timestamp", "until", "agent_claim", "supersedes"], odd
        )
        records += [{"kind": kind, **fields, "evidence": evidence} for kind in ("write", "gap", odd)]
    log = chain_by_hand(
        tmp_path / "<i>.jsonl", [{**record, "seq": seq} for seq, record in enumerate(records)]
    )
    page = show(log, "#step-1")
    expect(page.locator("#detail h2")).to_have_text(markup.replace("\u202e", "\\u202e"))
    for _ in records:
        assert page.locator("img, i").count() == 0
        page.keyboard.press("ArrowDown")
    page.locator("#search").fill("onerror")
    assert page.title() == "<i>.jsonl: inconclusive · TrueFact"


def test_fifty_thousand_steps_open_on_the_failure_with_only_a_screenful_of_rows(show, tmp_path):
    log, previous = tmp_path / "long.jsonl", ""
    with log.open("w") as file:
        for seq in range(50_000):
            verdict = "did-not-land" if seq == 41_234 else "landed"
            record = {
                "action": f"save {seq}",
                "kind": "write",
                "prevHash": previous,
                "timestamp": timestamp(NOON + seq),
                "verdict": verdict,
            }
            body = json.dumps(record, separators=(",", ":"))
            previous = hashlib.sha256(body.encode()).hexdigest()
            file.write(f'{body[:-1]},"hash":"{previous}"}}\n')
    page = show(log)
    expect(page.locator(SELECTED)).to_contain_text("save 41234")
    expect(page.locator(SELECTED)).to_be_in_viewport()
    assert page.locator(".row").count() < 60
    page.keyboard.press("End")
    expect(page.locator(SELECTED)).to_contain_text("save 49999")
    page.locator("#search").fill("save 12345")
    expect(page.locator(".row .name")).to_have_text(["save 12345"])
    assert (tmp_path / "page.html").stat().st_size < log.stat().st_size / 2


def test_a_write_that_was_not_judged_and_a_failed_background_call_are_listed(show, tmp_path):
    polls = [poll(number, "/api/presence") for number in range(1, 40)]
    failing = [poll(number, status=500) for number in range(40, 65)]
    page = show(
        transcribed_run(tmp_path / "run.jsonl", found(0, "/api/orders"), not_judged(), *polls, *failing)
    )
    expect(page.locator("#verdict")).to_contain_text("unjudged: POST forms.example/submit")
    expect(page.locator("#verdict")).to_contain_text("25 background calls failed")
    expect(page.locator("#detail")).to_contain_text(not_judged().why)
    expect(page.locator(".row")).to_have_count(3)
    page.get_by_role("button", name="Background").click()
    expect(page.locator(".row")).to_contain_text(["× 39", "× 25"])


def test_a_step_shows_its_evidence_and_the_lines_that_would_change_it(show, tmp_path):
    found = [{"id": "page-says-failed", "element": "<b>.toast"}, {"id": "status-ok"}]
    evidence = {"network": request(), "outcome": {"row": "page-says-failed", "found": found}}
    failed = write(evidence=evidence, verdict="did-not-land", reason="page-error")
    page = show(record_run(tmp_path / "run.jsonl", failed))

    expect(page.locator(".decided")).to_contain_text("page-says-failed, a sign that decidedin <b>.toast")
    page.get_by_text("To change it").click()
    expect(page.locator(".change pre").nth(2)).to_have_text("page-messages = false")
