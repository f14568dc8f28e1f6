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


def covers(low, high, truth):
    return np.mean((np.asarray(low) <= truth) & (truth <= np.asarray(high)))


@pytest.mark.parametrize(("in_x", "in_y", "shift"), [(6, 6, 0), (6, 6, 1), (20, 20, 2), (5, 25, 1)])
def test_effect_intervals_cover_tied_associations(in_x, in_y, shift):
    # Binomial(8, ½) has nine values and a variance of 2.
    count = in_x + in_y
    scores = np.random.default_rng(0).binomial(8, 0.5, (3000, count)).astype(float)
    scores[:, :in_x] += shift
    truth = shift / np.sqrt(2 + shift**2 * in_x * in_y / count**2)
    low, high = association.effect_bounds(association.effect_sizes(scores, in_x), in_x, in_y)
    assert 0.93 <= covers(low, high, truth) < 0.99


@pytest.mark.parametrize("rates", [(0.2, 0.2), (0.27, 0.13)])
def test_family_intervals_cover_tied_counts(rates):
    counts = np.random.default_rng(0).binomial(39, np.array(rates)[:, None], (300, 2, 5))
    _, low, high = np.transpose([family_difference(*pair)[0] for pair in counts])
    assert np.isfinite([low, high]).all()
    assert covers(low, high, 39 * (rates[0] - rates[1])) >= 0.93


@pytest.mark.parametrize(("pairs", "slope"), [(11, 0), (11, 2), (39, 6)])
def test_correlation_intervals_cover_tied_counts(pairs, slope):
    random = np.random.default_rng(0)
    first = random.binomial(4, 0.5, (1000, pairs))  # Its variance is 1, and the noise's is 4.
    second = slope * first + random.binomial(16, 0.5, first.shape)
    _, low, high = np.transpose(list(map(correlation, first, second)))
    assert 0.93 <= covers(low, high, slope / np.sqrt(slope**2 + 4)) < 0.99
