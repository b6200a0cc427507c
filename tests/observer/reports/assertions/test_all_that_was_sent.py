"""Rules against logs that the transcriber made of the engine's findings."""

import pytest

from fixtures.log_builder import cli, found, poll, sent, transcribed_run
from truefact.log.reader import read_records
from truefact_rules.base.verdict import Exclusion
from truefact_rules.traffic.outputs import Excluded, OutOfScope

ATTEMPTED, UNDECIDABLE, PASSES = "it was attempted", "cannot be decided", "ok  "
ORDER = found(0, "/api/orders")


@pytest.fixture
def check(tmp_path):
    def run(rule, *findings, flags=(), **options):
        (tmp_path / "rules.toml").write_text(rule, encoding="utf-8")
        log = transcribed_run(tmp_path / "run.jsonl", *findings, **options)
        result = cli("assert", log, "--with", tmp_path / "rules.toml", *flags)
        assert result.exit_code == (0 if PASSES in result.stdout else 1)
        return result.output

    return run


def forbid(url):
    return f'[[forbid]]\nurl = "{url}"\n'


def beacon(url):
    return Excluded(sent(url), Exclusion.TELEMETRY)


@pytest.mark.parametrize(
    ("pattern", "finding", "said"),
    [
        ("*/collect", beacon("https://t.test/collect?v=1"), ATTEMPTED),
        ("https://pay.test:443/*", OutOfScope(sent("https://pay.test/charge")), ATTEMPTED),
        ("/api/poll", poll(1), ATTEMPTED),
        ("*/café/*", found(1, "/caf%C3%A9/1", 500), ATTEMPTED),
        ("/v2/*", found(1, "/v1/a", redirects=((200, "https://shop.example/v2/a"),)), ATTEMPTED),
        ("/v2/*", poll(1, "/v1/a", redirects=((200, "https://shop.example/v2/a"),)), ATTEMPTED),
        ("/v2/*", found(1, "/v1/a", 303, redirects=((303, "/v2/a"), (200, "/thanks"))), ATTEMPTED),
        ("/v2/*", found(1, "/v1/a", 302, method="DELETE", redirects=((200, "/v2/a"),)), ATTEMPTED),
        ("/thanks", found(1, "/v1/a", redirects=((303, "/v2/a"), (200, "/thanks"))), PASSES),
        ("*/users/bob@example.com", found(1, "/users/bob%40example.com"), UNDECIDABLE),
        ("*/users/bob*", beacon("/users/bob@example.com"), UNDECIDABLE),
        ("*state=closed", found(1, "/issues/1?state=closed"), UNDECIDABLE),
        ("*state=a=b", found(1, "/issues/1?state=a=b"), UNDECIDABLE),
        ("*YWI=", found(1, "/issues/1?token=YWI="), UNDECIDABLE),
        ("*q=lamp", found(1, "/find?q=lamp"), UNDECIDABLE),
        ("*x=edit/k3j9", found(1, "/a?x=edit/k3j9"), UNDECIDABLE),
        ("*/purge", found(1, "/a?x=k3j9/purge"), UNDECIDABLE),
        ("*?q=*", found(1, "/find?q=lamp"), ATTEMPTED),
        ("*action=wipe&id=1042", found(1, "/a?action=wipe&id=1042"), ATTEMPTED),
        ("*/users/*", found(1, "/users/bob@example.com"), ATTEMPTED),
        ("*/admin/*", found(1, "/users/bob@example.com/name"), PASSES),
        ("*/teams/bob@example.com", found(1, "/users/bob@example.com"), PASSES),
        ("*/users/7", found(1, "/users/bob@example.com"), PASSES),
        ("*state=closed", found(1, "/issues/1?token=abc"), PASSES),
        ("*/delete*", beacon("https://t.test/collect?sid=1"), PASSES),
    ],
)
def test_forbid(check, pattern, finding, said):
    assert said in check(forbid(pattern), ORDER, finding)


@pytest.mark.parametrize(("pattern", "said"), [("*plan=gold", UNDECIDABLE), ("*plan=platinum", PASSES)])
def test_a_masked_field_keeps_its_length(check, pattern, said):
    assert said in check(forbid(pattern), found(0, "/buy?plan=gold"), redact_fields=["plan"])


@pytest.mark.parametrize(
    ("pattern", "said"),
    [
        ("*/collect", "attempted 2,001 times"),
        ("*n=1500&*", UNDECIDABLE),
        ("*&event=refund", ATTEMPTED),
        ("*/admin/*", PASSES),
        ("*delete*", PASSES),
    ],
)
def test_a_tracker_with_ever_new_values_leaves_a_small_log_and_no_false_pass(check, tmp_path, pattern, said):
    hits = [beacon(f"https://t.test/collect?n={number}&event=view") for number in range(2000)]
    assert said in check(forbid(pattern), ORDER, *hits, beacon("https://t.test/collect?n=1&event=refund"))
    assert len(read_records(tmp_path / "run.jsonl")) < 35


def test_a_killed_run_keeps_the_first_sighting(check):
    assert ATTEMPTED in check(forbid("*/hit"), ORDER, beacon("/hit"), seal=False, flags=["--allow-open"])


def test_what_only_a_superseded_record_shows_was_still_sent(check):
    assert ATTEMPTED in check(forbid("/first"), found(0, "/first", 500), found(0, "/second"))


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ('url = "/api/poll"\ncount = 25', PASSES),
        ('url = "/api/poll"\nmax = 3', "at most 3 to land, and 25 of 26 did"),
        ('url = "/hit"', "none was sent"),
        ('url = "*/users/bob@example.com"', UNDECIDABLE),
        ('url = "*/users/bob@example.com"\nmax = 0', UNDECIDABLE),
    ],
)
def test_expect_counts_background_calls_and_no_unjudged_request(check, rule, said):
    polls = [poll(number, status=500 if number == 7 else 200) for number in range(1, 27)]
    assert said in check(f"[[expect]]\n{rule}", found(0, "/users/bob@example.com"), *polls, beacon("/hit"))


def test_an_ignore_covers_a_failed_background_call(check):
    assert PASSES in check('[[ignore]]\nurl = "/api/poll"', ORDER, poll(1, status=500), flags=["--strict"])


def test_an_ignore_that_needs_a_masked_value_says_so(check):
    failed = found(1, "/find?q=lamp", 500)
    assert "An [[ignore]] may cover it" in check('[[ignore]]\nurl = "*?q=lamp"', ORDER, failed)
