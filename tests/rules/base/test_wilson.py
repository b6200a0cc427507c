import pytest

from truefact_rules.base.wilson import rate_text, wilson_bounds


@pytest.mark.parametrize(("hits", "total"), [(1, 29), (15, 148), (81, 263), (0, 20), (20, 20)])
def test_each_bound_is_where_the_score_test_just_rejects(hits, total):
    low, high = wilson_bounds(hits, total)
    assert 0 <= low <= hits / total <= high <= 1
    assert low < high
    for bound in (low, high):
        assert (hits / total - bound) ** 2 == pytest.approx(1.959964**2 * bound * (1 - bound) / total)


def test_a_rate_reads_as_x_of_n_with_its_bounds():
    assert rate_text(3, 40) == "3/40 (7.5%, 2.6-19.9%)"
    assert (rate_text(0, 0), wilson_bounds(0, 0)) == ("0/0", (0, 1))
