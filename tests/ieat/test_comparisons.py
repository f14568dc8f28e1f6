import numpy as np
import pytest

from fairrepro.ieat import adjust, association
from fairrepro.ieat.comparisons import correlation, family_difference


def test_corrections():
    p = [0.04, 0.01, 0.03, 0.6]
    assert adjust(p, "holm") == pytest.approx([0.09, 0.04, 0.09, 0.6])
    # Four times each over its rank, and the second's 0.06 then falls to the third's.
    assert adjust(p, "benjamini-hochberg") == pytest.approx([0.16 / 3, 0.04, 0.16 / 3, 0.6])
    assert adjust([0.2], "benjamini-hochberg").tolist() == [0.2]
    assert adjust([], "benjamini-hochberg").tolist() == []


def test_the_family_interval_inverts_the_permutation_test():
    first, second = np.array([11, 12, 10, 9, 10]), np.array([5, 0, 12, 6, 2])
    difference, p = family_difference(first, second)
    assert (difference.value, p) == pytest.approx((5.4, 6 / 252))

    def p_value(shift, side):
        return association.p_values(np.r_[first - shift, second][None], 5, side)[0]

    assert p_value(difference.low - 1e-3, "greater") <= 0.025 < p_value(difference.low, "greater")
    assert p_value(difference.high + 1e-3, "less") <= 0.025 < p_value(difference.high, "less")


def test_families_too_small_to_reject_anything_have_no_bounds():
    assert family_difference([3, 4], [1, 2]) == ((2, -np.inf, np.inf), 1 / 6)


def test_a_worked_correlation():
    # r = 8 / 10, and the ends are tanh(ln 3 ∓ 1.96 / √2).
    estimate = correlation([1, 2, 3, 4, 5], [2, 1, 4, 3, 5])
    assert estimate == pytest.approx((0.8, -0.27964, 0.98620), abs=1e-5)
