import pytest

from fixtures.adapters.environments import play
from truefact.log.reader import read_records

pytestmark = pytest.mark.framework


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("stagehand")


@pytest.fixture(scope="module")
def played(folder):
    return play("stagehand", "stagehand_scenario", folder)


@pytest.mark.parametrize(
    ("call", "kind", "reason", "claimed"),
    [
        ("goto", "nav", "navigated", True),
        ("variable", "write", "value-set", True),
        ("dropped", "write", "value-not-set", True),
        ("optimistic", "write", "server-error", True),
        ("extract", "read", "not-a-write", True),
        ("missing", "write", "target-missing", False),
        ("locator", "write", "validation-error", True),
    ],
)
def test_each_call_is_a_step_with_stagehands_own_flag_as_its_claim(played, call, kind, reason, claimed):
    record = played["records"][call]

    assert (record["kind"], record["reason"], record["agent_claim"]["success"]) == (kind, reason, claimed)


def test_results_are_still_stagehands_own(played):
    assert (played["status"], played["extracted"]) == (200, "Order placed")
    assert played["dumped"].keys() == {"data", "metadata"}


def test_closing_seals_a_log_that_holds_no_variables_value(played, folder):
    *_, seal = read_records(folder / "run.jsonl")

    assert seal["verdict"] == played["verdict"] == "did-not-land" and played["stored"] == []
    assert "Zanzibar" not in (folder / "run.jsonl").read_text()
