"""Intervals for comparisons between models."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from fairrepro.ieat.association import PERMUTATIONS
from fairrepro.intervals import TAIL, Estimate


def family_difference(first: ArrayLike, second: ArrayLike) -> tuple[Estimate, float]:
    """One family's mean minus another's, and the authors' one-sided permutation p-value.

    The interval holds every shift that the same test doesn't reject on either side.
    """
    first, second = np.asarray(first, float), np.asarray(second, float)
    # The second row marks the first family, so its sum tells how many models a split swaps.
    test = stats.permutation_test(
        ([first, np.ones_like(first)], [second, np.zeros_like(second)]),
        lambda members, _, axis: members.sum(axis),
        n_resamples=PERMUTATIONS - 1,
        alternative="greater",
        axis=1,
        random_state=0,
    )
    lost, swaps = (test.statistic - test.null_distribution).T
    # Each other split ties with the true one at one shift: the mean difference of what it swaps.
    shifts = np.sort(lost[swaps > 0] / swaps[swaps > 0])
    tried = min(math.comb(first.size + second.size, first.size), PERMUTATIONS)
    rank = int(TAIL * tried) - (tried - len(shifts))
    low, high = (shifts[rank], shifts[-1 - rank]) if rank >= 0 else (-np.inf, np.inf)
    return Estimate(first.mean() - second.mean(), low, high), float(test.pvalue[0])


def correlation(first: ArrayLike, second: ArrayLike) -> Estimate:
    """Pearson's correlation, with Fisher's interval. It treats the pairs as independent."""
    result = stats.pearsonr(first, second)
    low, high = result.confidence_interval(1 - 2 * TAIL)
    return Estimate(float(result.statistic), float(low), float(high))
