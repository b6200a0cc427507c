import hashlib
import json
import re
from pathlib import Path

import psutil
import pytest

import truefact
from fixtures.ladder.rung import button, form
from fixtures.ladder.site import Ladder
from tests.support import commands
from truefact.chrome.launch import launch_chrome
from truefact.log.reader import read_records
from truefact_rules.steps import waits

CLICK = {"selector": "#go", "method": "click"}


@pytest.fixture
def tab(context):
    return context.new_page()


@pytest.fixture
def tr(chrome, tab, log):
    with truefact.attach(port=chrome.port, jsonl=log) as session:
        yield session


def kinds(log):
    return [(each["kind"], each.get("verdict")) for each in read_records(log)]


def test_steps_read_backs_and_claims_share_one_signed_chain(chrome, tab, host, log, tmp_path):
    key, stock = tmp_path / "key", {"lamps": 3}
    commands.truefact("keygen", key)
    with truefact.attach(port=chrome.port, jsonl=log, signing_key=key, actor={"agent": "buyer"}) as tr:
        assert tr.verdict == "inconclusive"
        with tr.step("open the shop", kind="nav"):
            tab.goto(host(button("await post('save'); say('The order number is 4821.')")))
        with tr.step(
            "place order", expect=[{"kind": "text", "matches": re.compile("ORDER NUMBER", re.I)}]
        ) as step:
            tab.click("#go")
        written = tr.write("reserve", lambda: stock.update(lamps=2), read=lambda: stock, expect={"lamps": 2})
        claims = tr.check_claims(["The order number is 4821.", "The order number is 9999."])
        assert (step.verdict, written.truefact.verdict, tr.verdict) == ("landed",) * 3
    assert [each["verdict"] for each in claims["claimOutcomes"]] == ["evidence-supported", "contradicted"]
    assert [kind for kind, _ in kinds(log)] == ["run", "nav", "write", "write", "read", "read", "seal"]
    assert next(iter(read_records(log)))["actor"] == {"agent": "buyer"}
    assert commands.truefact("verify", log, "--pubkey", f"{key}.pub", "--head", tr.head).returncode == 0


def test_every_reader_shows_a_step_and_its_screenshot_matches_its_hash(chrome, tab, host, log, tmp_path):
    tab.goto(host(form("<input name=street required>")))
    with truefact.attach(port=chrome.port, jsonl=log, screenshots=tmp_path / "shots") as tr:
        shot = tr.act(CLICK).evidence["page"]["screenshot"]
    image = Path(shot["path"]).read_bytes()
    assert (image[1:4], hashlib.sha256(image).hexdigest()) == (b"PNG", shot["sha256"])
    gate = commands.truefact("assert", log)
    assert gate.returncode == 1 and 'the browser refused field "street"' in gate.stdout
    assert "validation-error" in commands.truefact("fleet", log, "--json").stdout
    commands.truefact("view", log, "--out", tmp_path / "run.html")
    tab.goto((tmp_path / "run.html").as_uri())
    assert (
        tab.get_by_alt_text("The page after this step").evaluate(
            "img => img.decode().then(() => img.naturalWidth)"
        )
        > 0
    )


def test_a_block_that_raises_is_judged_all_the_same_and_the_error_is_only_its_claim(tr, tab, host):
    tab.goto(host(button("post('save')")))
    with pytest.raises(TimeoutError) as raised, tr.step("order"):
        tab.click("#go")
        raise TimeoutError("no receipt\ncall log")
    outcome = raised.value.truefact
    assert (outcome.verdict, outcome.agent_claim) == (
        "landed",
        {"success": False, "message": "TimeoutError: no receipt"},
    )


def test_acts_within_a_step_are_parts_of_it_and_a_resubmitted_form_corrects_its_refusal(tr, tab, host, log):
    tab.goto(host(form("<input name=street required>")))
    refused = tr.act(CLICK)
    assert tr.verdict == "did-not-land"
    with tr.step("fill and send") as step:
        tr.act({"selector": "[name=street]", "method": "fill", "arguments": ["1 Elm Row"]})
        tr.act(CLICK)
    assert (step.reason, step["corrects"], tr.verdict) == ("redirected", refused.seq, "landed")
    assert kinds(log)[1:] == [("write", "did-not-land"), ("write", "landed")]


def test_a_write_between_steps_gets_a_record_of_its_own(tr, tab, host, log):
    tab.goto(host(button("")))
    tab.evaluate("post('refuse').then((reply) => reply.text())")
    tr.close()
    assert kinds(log)[1:] == [("write", "did-not-land"), ("seal", "did-not-land")]


def test_an_answer_after_an_interrupted_step_supersedes_it(tr, tab, host, ladder, log):
    tab.goto(host(button("post('save?wait=600')")))
    with pytest.raises(KeyboardInterrupt) as raised, tr.step("order"):
        tab.click("#go")
        commands.wait_until(lambda: not tr.settle(0.05).result())
        raise KeyboardInterrupt
    ladder.release.set()
    commands.wait_until(lambda: tr.verdict == "landed")
    first, second = list(read_records(log))[1:]
    assert (raised.value.truefact.reason, second["action"], second["supersedes"]) == (
        "no-answer",
        "order",
        first["seq"],
    )


def test_a_probe_reaches_a_named_origin(chrome, tab, host, ladder):
    url = host(button("post('save')"))
    tab.goto(url)
    probe = {"kind": "probe", "get": url.replace("127.0.0.1", "localhost") + "state", "text": "true"}
    with truefact.attach(port=chrome.port, api_origins=["localhost"]) as tr:
        assert tr.act(CLICK, expect=[probe]).reason == "expectation-met"


def test_a_probe_that_cannot_connect_is_inconclusive(chrome, tab, host, monkeypatch):
    monkeypatch.setattr(waits, "EXPECT_S", 0)
    tab.goto(host(button("post('save')")))
    with Ladder() as closed:
        pass
    with truefact.attach(port=chrome.port, api_origins=closed.origin) as tr:
        outcome = tr.act(CLICK, expect=[{"kind": "probe", "get": closed.origin}])
    assert outcome.reason == "probe-failed" and "ERR_CONNECTION_REFUSED" in outcome.why


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda tr: tr.step("x", expect=[{"kind": "text"}]), "lacks 'matches'"),
        (lambda tr: tr.step("x").verdict, "no verdict yet"),
        (lambda tr: tr.act({"selector": "#go", "method": "clik"}), "Did you mean 'click'"),
        (lambda tr: tr.act({"selector": "#go", "method": "fill"}), "needs a value"),
        (lambda tr: tr.act("click pay"), "must be an object"),
        (lambda tr: (tr.close(), tr.act(CLICK)), "session is closed"),
    ],
)
def test_misuse_is_refused_with_its_cause_and_records_nothing(chrome, log, misuse, message):
    with (
        truefact.attach(port=chrome.port, jsonl=log) as tr,
        pytest.raises(truefact.TrueFactError, match=message),
    ):
        misuse(tr)
    assert [kind for kind, _ in kinds(log)] == ["run", "seal"]


def test_with_no_browser_there_is_an_error_and_no_run(log):
    with pytest.raises(truefact.TrueFactError, match="remote-debugging-port"):
        truefact.attach(port=commands.free_port(), jsonl=log)
    with pytest.raises(TypeError, match="Did you mean 'jsonl'"):
        truefact.attach(jsnl=log)
    assert not log.exists() or not log.read_bytes()


def test_launch_gives_a_page_beside_the_callers_playwright_and_ends_its_chrome(driver, host):
    before = set(psutil.Process().children())
    with truefact.launch() as tr:
        tr.page.goto(host(button("if (confirm('Sure?')) post('save')")))
        tr.page.on("dialog", lambda dialog: dialog.accept())
        outcome = tr.act(CLICK)
    assert (outcome.verdict, outcome.evidence["page"]["dialogs"]) == (
        "landed",
        [{"type": "confirm", "message": "Sure?", "accepted": True}],
    )
    assert set(psutil.Process().children()) <= before


def test_a_browser_that_dies_mid_step_leaves_an_inconclusive_sealed_run(driver, host, ladder, log):
    with launch_chrome() as doomed, truefact.attach(port=doomed.port, jsonl=log) as tr:
        tr.page.goto(host(button("say('Order placed'); post('save?wait=600')")))
        with tr.step("order") as step:
            tr.page.click("#go")
            commands.wait_until(lambda: not tr.settle(0.05).result())
            doomed.process.kill()
        assert step.verdict == "inconclusive"
        with pytest.raises(truefact.TrueFactError, match="the browser is gone"):
            tr.act(CLICK)
    records = [json.loads(line) for line in log.read_text().splitlines()]
    assert [(each["action"], each["verdict"]) for each in commands.last_words(records)] == [
        ("order", "inconclusive")
    ]
    assert kinds(log)[-1] == ("seal", "inconclusive")
