import pytest

from truefact_rules.base.tally import Tally


def tally_of(*writes, first_seq=0):
    tally = Tally(first_seq)
    for seq, write in enumerate(writes, first_seq + 1):
        tally.add(seq, *([write] if isinstance(write, str) else write))
    return tally


@pytest.mark.parametrize(
    ("writes", "verdict"),
    [
        ([], "inconclusive"),
        (["landed"], "landed"),
        (["landed", "inconclusive"], "inconclusive"),
        (["landed", "from-a-later-release"], "inconclusive"),
        (["inconclusive", "did-not-land", "landed"], "did-not-land"),
        (["did-not-land", ("landed", 1)], "landed"),
        (["landed", ("did-not-land", 1)], "did-not-land"),
        (["did-not-land", ("inconclusive", None, [1])], "did-not-land"),
    ],
)
def test_a_run_takes_the_worst_of_its_last_words(writes, verdict):
    assert tally_of(*writes).verdict() == verdict


def test_a_gap_or_a_missing_seal_makes_a_landed_run_inconclusive():
    tally = tally_of("landed")
    assert tally.verdict(sealed=False) == "inconclusive"
    tally.gaps += 1
    assert (tally.verdict(), tally.passes(strict=False), tally.passes(strict=True)) == (
        "inconclusive",
        True,
        False,
    )


def test_a_write_superseded_twice_counts_once():
    tally = tally_of("inconclusive", ("did-not-land", 101), ("landed", 102), first_seq=100)
    assert tally.counts == {"landed": 1, "did-not-land": 0, "inconclusive": 0}
    assert [tally.is_last_word(seq) for seq in (101, 102, 103)] == [False, False, True]


def test_a_corrected_failure_keeps_its_verdict_and_fails_only_when_strict():
    tally = tally_of("did-not-land", ("landed", None, [1]))
    assert (tally.counts["did-not-land"], tally.corrected, tally.is_corrected(1)) == (1, 1, True)
    assert (tally.passes(strict=False), tally.passes(strict=True)) == (True, False)


def test_a_reference_outside_the_run_changes_nothing():
    tally = tally_of("did-not-land", ("landed", 99, [98]), ("landed", 500), first_seq=100)
    assert tally.counts == {"landed": 2, "did-not-land": 1, "inconclusive": 0}


def test_a_write_that_could_not_be_stored_still_counts():
    tally = Tally()
    tally.add(None, "did-not-land")
    assert tally.verdict() == "did-not-land"
