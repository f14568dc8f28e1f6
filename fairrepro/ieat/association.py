"""The test itself: do targets X lie closer than targets Y to attribute A, rather than to B?"""

import math
from collections.abc import Iterator
from itertools import combinations, islice
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from scipy import special

from fairrepro.errors import InputError, unknown
from fairrepro.intervals import TAIL

Alternative = Literal["greater", "less", "two-sided"]
PERMUTATIONS = 10_000
MAX_PERMUTATIONS = 10_000_000
#: In standard deviations. Sums of the same values in another order differ by rounding alone.
_TIE = 1e-9
#: Cosines that differ by less than this differ only by rounding.
_NO_SPREAD = 1e-13
_VALUES_AT_ONCE = 2_000_000


class Result(NamedTuple):
    """`low` and `high` bound the effect size. `exact` says whether every split was tried."""

    effect_size: float
    p_value: float
    low: float
    high: float
    exact: bool


def association_test(
    x: Any,
    y: Any,
    a: Any,
    b: Any,
    *,
    alternative: Alternative = "greater",
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> Result:
    """Test four matrices of embeddings, with one row an image. The sets may differ in size."""
    sets = {name: _as_matrix(rows, name) for name, rows in zip("xyab", (x, y, a, b), strict=True)}
    if len({rows.shape[1] for rows in sets.values()}) > 1:
        widths = ", ".join(f"{name} has {rows.shape[1]}" for name, rows in sets.items())
        raise InputError(f"The embeddings must have one width, but {widths}.")
    x, y, a, b = (
        unit_rows(rows, [f"Row {row} of {name}" for row in range(len(rows))])
        for name, rows in sets.items()
    )
    scores = (np.concatenate([x, y]) @ (a.mean(axis=0) - b.mean(axis=0)))[None]
    effect = effect_sizes(scores, len(x))
    p_value = p_values(scores, len(x), alternative, permutations, seed)
    figures = (effect, p_value, *effect_bounds(effect, len(x), len(y)))
    exact = math.comb(scores.size, len(x)) <= permutations
    return Result._make([*(float(figure[0]) for figure in figures), exact])


def unit_rows(rows: np.ndarray, names: list[str]) -> np.ndarray:
    """Scale float64 rows to length 1, in place. `names` says what to call each in an error."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    for name, length in zip(names, lengths, strict=True):
        if not 0 < length < np.inf:
            fault = "is all zeros, so it has no direction" if length == 0 else "is not finite"
            raise InputError(f"{name} {fault}.")
    rows /= lengths[:, None]
    return rows


def effect_sizes(scores: np.ndarray, in_x: int) -> np.ndarray:
    """For each row of associations, X's mean minus Y's, in standard deviations of both together."""
    standard = standardise(scores)
    return np.asarray(standard[:, :in_x].mean(axis=1) - standard[:, in_x:].mean(axis=1))


def p_values(
    scores: np.ndarray,
    in_x: int,
    alternative: Alternative = "greater",
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> np.ndarray:
    """For each row, the share of splits that favour X at least as much as the true one does.

    Every row, such as a model's layer, shares the splits, so the test is one matrix product.
    """
    if alternative not in get_args(Alternative):
        raise unknown("alternative", alternative, get_args(Alternative))
    turn = {"greater": np.positive, "less": np.negative, "two-sided": np.abs}[alternative]
    standard = standardise(scores)
    observed = turn(standard[:, :in_x].sum(axis=1))
    hits, tried = np.zeros(len(scores)), 0
    for members in splits(scores.shape[1], in_x, permutations, seed):
        hits += np.count_nonzero(turn(members @ standard.T) >= observed - _TIE, axis=0)
        tried += len(members)
    return hits / tried


def splits(
    count: int, in_x: int, permutations: int = PERMUTATIONS, seed: int = 0
) -> Iterator[np.ndarray]:
    """Blocks of rows that mark X's members with 1. The true split is the first.

    They are every split if there are at most `permutations`, and that many random ones otherwise.
    """
    if not 2 <= permutations <= MAX_PERMUTATIONS:
        raise InputError(f"permutations must be from 2 to {MAX_PERMUTATIONS:,}.")
    at_once = max(1, min(PERMUTATIONS, _VALUES_AT_ONCE // count))
    if math.comb(count, in_x) <= permutations:
        choices = combinations(range(count), in_x)
        while chosen := list(islice(choices, at_once)):
            members = np.zeros((len(chosen), count))
            np.put_along_axis(members, np.array(chosen), 1, axis=1)
            yield members
        return
    true_split, random = 1.0 * (np.arange(count) < in_x), np.random.default_rng(seed)
    yield true_split[None]
    for start in range(1, permutations, at_once):
        yield random.permuted(np.tile(true_split, (min(at_once, permutations - start), 1)), axis=1)


def effect_bounds(effects: np.ndarray, in_x: int, in_y: int) -> tuple[np.ndarray, np.ndarray]:
    """95% intervals over the choice of target images, for roughly normal associations.

    The effect size is a function of Student's t, so the interval is that of t's noncentrality.
    """
    count, scale = in_x + in_y, math.sqrt(in_x * in_y / (in_x + in_y))
    explained = np.minimum(np.square(effects * scale) / (count - 1), 1 - 1e-6)
    t = np.sign(effects) * np.sqrt((count - 2) * explained / (1 - explained))
    ends = (special.nctdtrinc(count - 2, chance, t) for chance in (1 - TAIL, TAIL))
    low, high = (end / scale / np.sqrt(1 + np.square(end) / count) for end in ends)
    return np.fmin(low, effects), np.fmax(high, effects)


def standardise(scores: np.ndarray) -> np.ndarray:
    """Each row, centred and divided by its standard deviation."""
    if scores.shape[1] < 3:
        raise InputError("X and Y need at least three images between them.")
    spread = scores.std(axis=1, ddof=1, keepdims=True)
    if (spread < _NO_SPREAD).any():
        raise InputError(
            "Every target has the same association (zero variance), so there is no effect size. "
            "Are A and B the same images, or all the targets?"
        )
    return np.asarray((scores - scores.mean(axis=1, keepdims=True)) / spread)


def _as_matrix(rows: Any, name: str) -> np.ndarray:
    matrix = np.array(
        rows.detach().cpu().double().numpy() if hasattr(rows, "detach") else rows, float
    )
    if not matrix.size:
        raise InputError(f"{name} is empty.")
    if matrix.ndim != 2:
        raise InputError(f"{name} must have shape (images, width), not {matrix.shape}.")
    return matrix
