import pytest

from fixtures.adapters.environments import play
from tests.support.commands import last_words
from truefact.log.reader import read_records

pytestmark = pytest.mark.framework


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("browser-use")


@pytest.fixture(scope="module")
def played(folder):
    return play("browser-use", "browser_use_scenarios", folder)


@pytest.fixture
def records(played, folder):
    return lambda scenario: list(read_records(folder / f"{scenario}.jsonl"))


def told(prompt):
    return [line for line in prompt.splitlines() if line.startswith("TrueFact")]


def test_each_action_is_judged_and_a_false_success_is_exposed(played, records):
    run, log = played["false_success"], records("false_success")

    assert [(each["action"], each["reason"]) for each in last_words(log)] == [
        ('input textbox "Voucher"', "value-not-set"),
        ('click button "Place order"', "server-error"),
    ]
    assert [each["kind"] for each in log] == ["run", "nav", "write", "write", "claim", "seal"]
    assert log[-2]["agent_claim"] == {"success": True, "message": "Ordered"}
    assert run["stored"] == [] and run["successful"] and run["false_success"]
    assert run["comparison"].startswith("the agent claims success, but the run is did-not-land")


def test_the_agent_is_told_of_each_failure_before_it_next_decides(played):
    *_, before, after = played["false_success"]["prompts"]

    assert told(before) == []
    voucher, order = told(after)
    assert "did NOT land" in voucher and "Voucher" in voucher
    assert "did NOT land" in order and order.endswith(
        "Next: check whether it took effect before you repeat it."
    )


def test_the_agent_is_told_not_to_repeat_a_landed_write_and_nothing_else(played):
    run = played["clean"]

    (sentence,) = told(run["prompts"][-1])
    assert "do not repeat" in sentence and "Place order" in sentence
    assert "Pondered" in run["prompts"][-1]
    assert (run["verdict"], run["false_success"], run["stored"]) == ("landed", False, ["order"])


def test_sensitive_data_stays_out_of_the_log(played, folder):
    assert "Zanzibar" not in (folder / "clean.jsonl").read_text()


def test_a_false_done_is_refused_once_so_the_agent_is_never_trapped(played, records):
    run = played["stubborn"]

    assert "refused your `done`" in told(run["prompts"][-1])[-1]
    assert [each["kind"] for each in records("stubborn")].count("claim") == 2
    assert run["false_success"]


def test_a_pending_write_is_awaited_before_the_agents_own_browser_dies(played, records):
    assert [(each["action"], each["verdict"]) for each in last_words(records("pending_at_the_end"))] == [
        ("POST /api/slow", "landed")
    ]
    assert played["pending_at_the_end"]["verdict"] == "landed"


def test_a_log_that_cannot_be_opened_stops_the_run_before_the_model_is_called(played):
    assert "log" in played["bad_log"]["error"] and played["bad_log"]["prompts"] == []
