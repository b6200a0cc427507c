import pytest

import truefact
from truefact.log.reader import read_records
from truefact.log.recorder import Recorder


@pytest.mark.parametrize(
    ("module", "name", "has", "lacks"),
    [
        ("browser_use.agent.service", "Agent", ("run", "close", "tools"), "step"),  # As in 1.0.
        ("stagehand", "Stagehand", ("sessions", "close"), "initialized"),
        ("playwright.sync_api", "Page", ("goto", "close"), "context.new_cdp_session"),
    ],
)
def test_a_version_that_cannot_be_wrapped_is_refused_untouched(module, name, has, lacks):
    kind = type(name, (), {"__module__": module})
    vars(subject := kind()).update(before := {each: object() for each in has})

    with pytest.raises(truefact.TrueFactError, match=rf"has no {lacks}(?s:.*)truefact watch -- "):
        truefact.with_truefact(subject)
    assert (type(subject), vars(subject)) == (kind, before)


def test_the_config_files_rules_hold_and_standing_failures_are_listed(
    chrome, page, shop, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    rule = '[[rule]]\nurl = "*/api/order*"\nfailure = { status = 202 }'
    (tmp_path / "truefact.toml").write_text(f'jsonl = "run.jsonl"\nport = 1\n{rule}')
    truefact.with_truefact(page, port=chrome.port).goto(shop(202))
    assert repr(page.truefact) == "TrueFact(playwright, verdict='inconclusive')"
    page.click("#pay")
    page.truefact.close()

    (failure,) = page.truefact.failures
    assert failure.startswith("click #pay") and failure in repr(page.truefact)
    assert [each["reason"] for each in read_records("run.jsonl") if each["kind"] == "write"] == [
        "declared-failure"
    ]


def test_a_log_that_watch_has_taken_from_the_same_file_does_not_stop_the_agent(chrome, page, tmp_path):
    (config := tmp_path / "ci.toml").write_text('jsonl = "run.jsonl"')
    watchs = Recorder(tmp_path / "run.jsonl")

    with pytest.warns(UserWarning, match="keeps none"):
        truefact.with_truefact(page, port=chrome.port, config=config).truefact.close()
    with pytest.raises(truefact.TrueFactError, match="another process"):
        truefact.with_truefact(page, port=chrome.port, jsonl=tmp_path / "run.jsonl")
    watchs.close()
