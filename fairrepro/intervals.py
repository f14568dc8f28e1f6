"""Estimates with 95% intervals."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

#: The chance of missing the truth on each side.
TAIL = 0.025
_FEW = 5
#: A quantile of resamples is trusted if this many lie beyond it.
_DRAWS_IN_TAIL = 10


class Estimate(NamedTuple):
    """A value and the ends of its interval."""

    value: float
    low: float
    high: float

    def percent(self, *, signed: bool = False) -> str:
        """Format a fraction as `95.0 [94.6, 95.4]`."""
        value, low, high = (format_percent(end, signed=signed) for end in self)
        return f"{value} [{low}, {high}]" if np.isfinite(self.low) else value


def format_percent(fraction: float, *, signed: bool = False) -> str:
    """Format a fraction in percent or points, to one decimal."""
    # Rounded first, or one mean summed in two orders could print as both 73.1 and 73.2.
    number = round(float(round(100 * fraction, 9)), 1) + 0.0  # Adding 0 drops the sign of -0.
    return f"{number:{'+' if signed else ''}.1f}".replace("-", "\N{MINUS SIGN}")


def proportion_bounds(
    hits: ArrayLike, total: ArrayLike, tail: float = TAIL
) -> tuple[np.ndarray, np.ndarray]:
    """Jeffreys intervals, or Clopper and Pearson's where there are at most five hits or misses.

    Jeffreys's alone covers as little as 87% of samples when either is rare.
    """
    hits, misses = np.asarray(hits), np.subtract(total, hits)
    against = np.where(np.minimum(hits, misses) <= _FEW, 1.0, 0.5)
    low = special.betaincinv(hits + 1 - against, misses + against, tail)
    high = special.betaincinv(hits + against, misses + 1 - against, 1 - tail)
    return np.where(hits == 0, 0.0, low), np.where(misses == 0, 1.0, high)


def proportion(hits: int, total: int) -> Estimate:
    """A share of images, with its interval over images."""
    low, high = proportion_bounds(hits, total)
    return Estimate(hits / total, float(low), float(high))


def smallest_proportion(hits: np.ndarray, total: np.ndarray) -> Estimate:
    """The smallest of several shares, from their counts. It allows for ties as `largest` does."""
    return _smallest(
        hits / total,
        proportion_bounds(hits, total)[0],
        lambda tail: proportion_bounds(hits, total, tail)[1],
    )


def difference(first: Estimate, second: Estimate) -> Estimate:
    """One estimate minus an independent one, by Newcombe's method: margins add in squares."""
    value = first.value - second.value
    below = np.hypot(first.value - first.low, second.high - second.value)
    above = np.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, float(value - below), float(value + above))


def over_seeds(values: ArrayLike) -> Estimate:
    """The mean of one value a seed, with Student's t-interval. One seed bounds nothing.

    To compare two methods, pass their differences seed by seed.
    """
    values = np.asarray(values, dtype=float)
    mean, count = float(values.mean()), len(values)
    if count < 2:
        return Estimate(mean, -np.inf, np.inf)
    margin = float(special.stdtrit(count - 1, 1 - TAIL) * values.std(ddof=1) / np.sqrt(count))
    return Estimate(mean, mean - margin, mean + margin)


def share_over_seeds(values: ArrayLike) -> Estimate:
    """`over_seeds` for a quantity between 0 and 1, with its interval cut off there."""
    mean, low, high = over_seeds(values)
    return (
        Estimate(mean, low, high)
        if np.isinf(low)
        else Estimate(mean, max(low, 0.0), min(high, 1.0))
    )


def from_draws(draws: np.ndarray) -> Estimate:
    """A percentile interval. `draws[0]` is the observed value and the rest are its resamples."""
    low, high = np.quantile(draws[1:], [TAIL, 1 - TAIL])
    return Estimate(float(draws[0]), float(min(low, draws[0])), float(max(high, draws[0])))


def largest(draws: np.ndarray) -> Estimate:
    """The largest of several quantities, from draws of shape (1 + resamples, quantities).

    The largest of near ties is too high on average, so a plain percentile interval would miss the
    truth. The lower end therefore shares its tail among all that could be the largest.
    """
    value = draws[0].max()
    contenders = _contenders(draws)
    low = _lower_ends(contenders).max()
    high = np.quantile(contenders, 1 - TAIL, axis=0).max()
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def smallest(draws: np.ndarray) -> Estimate:
    """The smallest of several quantities: see `largest`."""
    value, low, high = largest(-draws)
    return Estimate(-value + 0.0, -high + 0.0, -low + 0.0)


def smallest_of(estimates: Iterable[Estimate]) -> Estimate:
    """`smallest` for estimates that have no draws. Their upper margins are widened as if normal."""
    values, lows, highs = np.transpose(list(estimates))
    errors = (values - highs) / special.ndtri(TAIL)
    return _smallest(values, lows, lambda tail: values - special.ndtri(tail) * errors)


def change_in_largest(before: np.ndarray, after: np.ndarray) -> Estimate:
    """The largest of `after` minus the largest of `before`, from draws shaped as for `largest`.

    Which quantity is truly the largest is unknown on both sides. So the lower end is the lowest
    that `largest` would give for `after` minus any one contender of `before`, and the upper end
    is its mirror image. Each pair's difference is taken as normal, which spares sorting its draws.
    """
    value = after[0].max() - before[0].max()
    old, new = _contenders(before), _contenders(after)
    # A row is a contender before, and a column is one after.
    means = new.mean(axis=0) - old.mean(axis=0)[:, None]
    covariances = (old - old.mean(axis=0)).T @ (new - new.mean(axis=0)) / len(old)
    errors = np.sqrt((new.var(axis=0) + old.var(axis=0)[:, None] - 2 * covariances).clip(min=0))
    low = (means + special.ndtri(TAIL / new.shape[1]) * errors).max(axis=1).min()
    high = (means - special.ndtri(TAIL / old.shape[1]) * errors).min(axis=0).max()
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def _smallest(
    values: np.ndarray, lows: np.ndarray, highs_at: Callable[[float], np.ndarray]
) -> Estimate:
    """`smallest` in closed form. `highs_at` gives the upper ends that leave a tail of any size."""
    contenders = np.count_nonzero(lows <= highs_at(TAIL / len(values)).min())
    high = highs_at(TAIL / contenders).min()
    return Estimate(float(values.min()), float(lows.min()), float(high))


def _contenders(draws: np.ndarray) -> np.ndarray:
    """The resamples of the quantities whose intervals reach what the largest is sure to exceed."""
    highs = np.quantile(draws[1:], 1 - TAIL, axis=0)
    return np.asarray(draws[1:, highs >= _lower_ends(draws[1:]).max()])


def _lower_ends(resamples: np.ndarray) -> np.ndarray:
    """A lower end for each column, with one tail shared among them all."""
    tail = TAIL / resamples.shape[1]
    resolved = max(tail, _DRAWS_IN_TAIL / len(resamples))
    # Many columns need a tail too thin for the draws to reach, so extend it as a normal one.
    beyond = resamples.std(axis=0) * (special.ndtri(tail) - special.ndtri(resolved))
    return np.asarray(np.quantile(resamples, resolved, axis=0) + beyond)
