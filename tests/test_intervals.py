import numpy as np
import pytest
from scipy import stats

from fairrepro import intervals


def test_seed_interval_equals_scipys():
    values = [0.71, 0.74, 0.69, 0.75]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert intervals.over_seeds(values)[1:] == pytest.approx(tuple(expected))


def test_one_seed_bounds_nothing():
    assert intervals.over_seeds([0.5]) == (0.5, -np.inf, np.inf)


def test_a_perfect_small_group_is_not_certain():
    assert intervals.proportion(5, 5) == pytest.approx((1, 0.025 ** (1 / 5), 1))


def test_a_share_of_many_images_has_jeffreys_interval():
    assert intervals.proportion(80, 100)[1:] == pytest.approx(stats.beta.interval(0.95, 80.5, 20.5))


@pytest.mark.parametrize("total", [1, 10, 25, 50, 200, 1000])
def test_shares_are_covered_at_every_rate(total):
    hits, rates = np.arange(total + 1), np.linspace(0, 1, 1001)[:, None]
    low, high = intervals.proportion_bounds(hits, total)
    covered = stats.binom.pmf(hits, total, rates) * ((low <= rates) & (rates <= high))
    assert covered.sum(axis=1).min() >= 0.93
    assert low.min() == 0 and high.max() == 1


@pytest.mark.parametrize("count", [2, 5, 1000])
def test_the_extreme_of_ties_is_covered(count):
    random = np.random.default_rng(0)
    errors = random.normal(size=(400, count))
    covered = []
    for values in random.normal(size=(200, count)):
        estimates = [
            intervals.largest(np.vstack([values, values + errors])),
            intervals.smallest_of(intervals.Estimate(v, v - 1.96, v + 1.96) for v in values),
        ]
        covered.append([low <= 0 <= high for _, low, high in estimates])
    assert np.mean(covered, axis=0).min() >= 0.93


def test_a_share_over_seeds_stays_between_0_and_1():
    assert intervals.share_over_seeds([0.1, 0.9]) == (0.5, 0, 1)


def test_a_figure_that_rounds_to_zero_has_no_minus():
    assert intervals.Estimate(-0.0, -0.0004, 0.001).percent() == "0.0 [0.0, 0.1]"
