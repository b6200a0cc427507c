import tomllib
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fixtures.log_builder import cli, found, poll, record_run, request, step, transcribed_run, write
from truefact_rules.base.verdict import Reason

_NUMBERS = count()


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def log_of(*records):
    return record_run(f"{next(_NUMBERS)}.jsonl", *records)


def learn(*logs):
    """Each log must pass the file that comes of them."""
    result = cli("learn", *logs)
    assert result.exit_code == 0, result.output
    Path("rules.toml").write_text(result.stdout, encoding="utf-8")
    assert passes(*logs), result.stdout
    return tomllib.loads(result.stdout)["expect"]


def passes(*logs):
    result = cli("assert", *logs, "--with", "rules.toml")
    assert result.exit_code in (0, 1), result.output
    return result.exit_code == 0


def shop(order=17, times=(1, 2, 3), adds=1):
    return [
        *(write("/api/cart", at=times[0] + n / 10) for n in range(adds)),
        write(f"/api/orders/{order}", method="PUT", at=times[1]),
        write(f"/api/orders/{order}/pay?attempt={order}", at=times[2]),
    ]


def test_the_file_passes_another_good_run_and_fails_a_dead_button_a_double_submit_or_a_new_order():
    assert learn(log_of(*shop())) == [
        {"name": "post-api-cart", "method": "POST", "url": "/api/cart", "count": 1},
        {
            "name": "put-api-orders",
            "method": "PUT",
            "url": "/api/orders/*",
            "count": 1,
            "after": "post-api-cart",
        },
        {"method": "POST", "url": "/api/orders/*/pay", "count": 1, "after": "put-api-orders"},
    ]
    other = shop("0b8f6c1e-52d3-4f6b-9a51-7c1d2e3f4a5b")
    assert passes(log_of(*other))
    assert not any(passes(log_of(*run)) for run in (other[:2], [*other, other[2]], shop(times=(1, 3, 2))))


def test_counts_and_order_are_kept_only_where_the_runs_agree():
    rules = learn(log_of(*shop()), log_of(*shop(18, (1, 3, 2), adds=3), write("/api/coupon", at=9)))
    assert [(rule.get("count"), rule.get("min"), rule.get("after")) for rule in rules] == [
        (None, 1, None),
        (1, None, "post-api-cart"),
        (1, None, "post-api-cart"),
        (None, 0, None),
    ]


def test_writes_that_overlap_or_belong_to_different_tests_have_no_order():
    overlapping = log_of(write("/a", at=1), write("/b", at=1.01))
    in_tests = log_of(write("/a", at=1, test="one"), write("/b", at=2, test="two"))
    assert not any("after" in rule for log in (overlapping, in_tests) for rule in learn(log))


def test_a_slug_that_differs_in_every_run_is_an_id():
    logs = [log_of(write(f"/posts/{slug}/edit")) for slug in ("tea", "mugs")]
    assert [(rule["url"], rule["count"]) for rule in learn(*logs)] == [("/posts/*/edit", 1)]


@pytest.mark.parametrize(
    ("records", "selects"),
    [
        ([write("/ajax.php?id=4&action=save")], [{"url": "/ajax.php?*action=save*"}]),
        ([write("/users/bob@example.com/name")], [{"url": "/users/*/name"}]),
        (
            [write("/graphql", network={"operation": "Add, Pay"})],
            [{"operation": "Add"}, {"operation": "Pay"}],
        ),
        ([write("/notes", network={"operation": "action 7f3a9c01"})], [{"operation": "action *"}]),
        ([write(status=None)], [{"verdict": ["landed", "inconclusive"]}]),
        ([write(status=500), write(supersedes=1)], [{"count": 1}]),
        ([write(status=422), write(corrects=1)], [{"count": 1}]),
        ([write("/a/1"), write("/a/1/b")], [{"url": "/a/*", "count": 2}, {"url": "/a/*/b", "count": 1}]),
        ([step("click Buy", Reason.ACCEPTED, request(), request())], [{"url": "/api/orders", "count": 2}]),
        ([step("click Buy", Reason.PAGE_CONFIRMED)], [{"action": "click Buy"}]),
    ],
)
def test_what_each_rule_selects(records, selects):
    rules = learn(log_of(*records))
    assert [{key: rule[key] for key in keys} for rule, keys in zip(rules, selects, strict=True)] == selects


def test_the_pages_own_calls_get_no_rule_and_loosen_a_count_that_they_share():
    log = transcribed_run("run.jsonl", found(0, "/sync"), poll(1, "/sync"), poll(2))
    assert learn(log) == [{"method": "POST", "url": "/sync", "min": 1}]


def test_a_failure_is_never_learnt_as_wanted_without_the_users_word():
    log = log_of(write(), write("/api/contacts", 422))
    result = cli("learn", log)
    Path("rules.toml").write_text(result.stdout)
    assert "1 kind of write failed" in result.stderr and not passes(log)
    head, _, wanted = result.stdout.partition("uncomment the rule.\n")
    Path("rules.toml").write_text(head + "\n" + wanted.replace("# ", ""))
    assert passes(log)


def test_a_log_that_is_open_or_holds_no_write_is_refused():
    assert "no seal" in cli("learn", record_run("open.jsonl", write(), seal=False)).stderr
    assert "no write to learn from" in cli("learn", log_of()).stderr


_TEXT = st.text(st.sampled_from("\"'\\\n\r\t\x00\x1b\x7f\x85\u202e#=[]*?%/ ,é😀a1…"), max_size=12)


@settings(max_examples=60)
@given(_TEXT, _TEXT, _TEXT)
def test_any_text_gives_a_valid_file_that_its_own_run_passes(path, operation, method):
    learn(log_of(write(f"/{path}", method=method or "POST", network={"operation": operation}), write(at=1)))
    assert Path("rules.toml").read_text(encoding="utf-8").replace("\n", "").isprintable()
