"""Intervals for comparisons between models."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fairrepro.ieat.association import splits
from fairrepro.intervals import TAIL, Estimate


def family_difference(first: ArrayLike, second: ArrayLike) -> tuple[Estimate, float]:
    """One family's mean minus another's, and the authors' one-sided permutation p-value.

    The interval holds every shift that the same test doesn't reject on either side.
    """
    values, count = np.concatenate([first, second]).astype(float), np.size(first)
    members = np.concatenate(list(splits(len(values), count)))
    moved = members[0] - members
    swaps = np.abs(moved).sum(axis=1) / 2
    # Each other split ties with the true one at one shift: the mean difference of what it swaps.
    shifts = np.sort((moved @ values)[swaps > 0] / swaps[swaps > 0])
    unmoved = np.count_nonzero(swaps == 0)
    p_value = (unmoved + np.count_nonzero(shifts <= 1e-12)) / len(members)
    rank = int(TAIL * len(members)) - unmoved
    low, high = (shifts[rank], shifts[-1 - rank]) if rank >= 0 else (-np.inf, np.inf)
    return Estimate(values[:count].mean() - values[count:].mean(), low, high), p_value


def correlation(first: ArrayLike, second: ArrayLike) -> Estimate:
    """Pearson's correlation, with Fisher's interval. It treats the pairs as independent."""
    r = float(np.corrcoef(np.asarray(first), np.asarray(second))[0, 1])
    centre = np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12))
    margin = special.ndtri(1 - TAIL) / np.sqrt(np.size(first) - 3)
    return Estimate(r, float(np.tanh(centre - margin)), float(np.tanh(centre + margin)))
