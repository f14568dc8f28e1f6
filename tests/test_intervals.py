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
    assert intervals.proportion(5, 5) == pytest.approx((1, stats.beta.ppf(0.025, 5.5, 0.5), 1))
