"""Which differences are real: each group against everyone else, overall and class by class.

Fisher's exact test makes each comparison. Half of the 5% chance of any false finding about a model
goes to its groups and half to their classes, and each half is shared equally, as by Bonferroni.
"""

from typing import TypeAlias

import numpy as np
import pandas as pd
import scipy  # Loads scipy.stats, which is slow to import, when it is first used.
from scipy import special

from fairrepro.intervals import TAIL, proportion_bounds
from fairrepro.tools.audit.groupings import Grouping

Numbers: TypeAlias = pd.Series | np.ndarray

WORSE, BETTER, CLOSE, OPEN = "worse", "better", "close", "open"
REAL = [WORSE, BETTER]
_FALSE_FINDINGS = 0.05
_POWER = 0.8
#: The sizes that a group is tried at, when asking how many more images it needs.
_ROUND_NUMBERS = np.outer(10 ** np.arange(7), [10, 15, 20, 30, 50, 70]).ravel()


def compare_groups(groupings: list[Grouping], correct: np.ndarray, margin: float) -> pd.DataFrame:
    """A row for each group. It is `close` if shown to be within `margin` of everyone else."""
    counts = [by.table().assign(images=by.count(), correct=by.count(correct)) for by in groupings]
    rows, tail = _against_the_rest(pd.concat(counts, ignore_index=True), ["by"], margin)
    for end, chance in {"luck_low": tail, "luck_high": 1 - tail}.items():
        right = scipy.stats.hypergeom.ppf(chance, len(correct), correct.sum(), rows["images"])
        rows[end] = right / rows["images"]
    rows["more_images"] = _more_images(rows[rows["finding"] == OPEN], tail, margin)
    return rows.astype({"more_images": "Int64"})


def compare_classes(
    groupings: list[Grouping], truth: pd.Series, predicted: pd.Series, correct: np.ndarray
) -> pd.DataFrame:
    """A row for each class in each group, which is compared with that class in the others."""
    counts = [_count_classes(by, truth, predicted, correct) for by in groupings]
    rows, _ = _against_the_rest(pd.concat(counts, ignore_index=True), ["by", "class"], margin=0)
    return rows


def expected_from_classes(classes: pd.DataFrame) -> pd.Series:
    """Each group's accuracy, if each of its classes went as it does for everyone else."""
    hits = (classes["images"] * classes["others"]).fillna(classes["correct"])
    compared = classes["others"].notna()
    sums = classes.assign(hits=hits, compared=compared).groupby("who")
    sums = sums[["hits", "images", "compared"]].sum()
    return (sums["hits"] / sums["images"]).where(sums["compared"] > 0).rename("expected")


def _count_comparisons(sizes: pd.Series) -> int:
    """For sets of groups of these sizes. Two groups make one comparison, and one makes none."""
    return int(sizes.where(sizes > 2, sizes - 1).sum())


def _count_classes(
    by: Grouping, truth: pd.Series, predicted: pd.Series, correct: np.ndarray
) -> pd.DataFrame:
    classes = truth.cat.categories
    cell = by.codes * len(classes) + truth.cat.codes.to_numpy()
    cells = pd.Series(correct).groupby(cell).agg(images="size", correct="sum")
    errors = pd.DataFrame({"cell": cell, "guess": predicted.array})[~correct]
    mistakes = errors.groupby(["cell", "guess"], observed=True).size()
    commonest = mistakes.sort_values(ascending=False, kind="stable").reset_index()
    cells["mistaken_for"] = commonest.drop_duplicates("cell").set_index("cell")["guess"].astype(str)
    group, label = np.divmod(cells.index, len(classes))
    names = by.table().take(group).reset_index(drop=True)
    names["class"] = classes[label]
    return names.join(cells.reset_index(drop=True))


def _against_the_rest(
    counts: pd.DataFrame, within: list[str], margin: float
) -> tuple[pd.DataFrame, float]:
    """Compare each row with the others that share its `within`. Also return the tests' tail."""
    sets = counts.groupby(within)
    tail = _FALSE_FINDINGS / 4 / max(_count_comparisons(sets.size()), 1)  # Two halves, two sides.
    correct, images = counts["correct"], counts["images"]
    all_correct, all_images = sets["correct"].transform("sum"), sets["images"].transform("sum")
    # Where a class lies in one group only, all that rests on the others is left blank.
    other_images = (all_images - images).where(all_images > images)
    accuracy, others = correct / images, (all_correct - correct) / other_images
    low, high = proportion_bounds(correct, images)
    margins = _margins(accuracy, images, others, other_images, TAIL)
    below, above = accuracy - others - margins[0], accuracy - others + margins[1]

    # The chance of so few right, or for a group above the others, of so few wrong.
    lower = accuracy <= others
    chance = scipy.stats.hypergeom.cdf(
        correct.where(lower, images - correct),
        all_images,
        all_correct.where(lower, all_images - all_correct),
        images,
    )
    real, close = chance < tail, (below > -margin) & (above < margin)
    finding = np.select([real & lower, real, close], [WORSE, BETTER, CLOSE], OPEN)
    rows = counts.assign(
        accuracy=accuracy,
        low=low,
        high=high,
        other_images=other_images,
        others=others,
        difference=accuracy - others,
        difference_low=below,
        difference_high=above,
        p=pd.Series(np.minimum(2 * chance, 1)).where(others.notna()),
        finding=finding,
    )
    return rows, tail


def _margins(
    accuracy: Numbers, images: Numbers, others: Numbers, other_images: Numbers, tail: float
) -> tuple[Numbers, Numbers]:
    """How far `intervals.difference` reaches below and above its value, for many pairs at once."""
    low, high = proportion_bounds(np.round(accuracy * images, 6), images, tail)
    other_low, other_high = proportion_bounds(
        np.round(others * other_images, 6), other_images, tail
    )
    below = np.hypot(accuracy - low, other_high - others)
    return below, np.hypot(high - accuracy, others - other_low)


def _more_images(rows: pd.DataFrame, tail: float, margin: float) -> pd.Series:
    """How many more of each group would show it to be different, or else close, 4 times in 5.

    It supposes that the accuracies are as measured, and that everyone else is brought up to the
    group's new size.
    """
    columns = ["accuracy", "images", "others", "other_images"]
    accuracy, images, others, other_images = rows[columns].to_numpy(float).T[..., None]
    images = images + _ROUND_NUMBERS
    grown = accuracy, images, others, np.maximum(other_images, images)
    below, above = _margins(*grown, TAIL)
    better_over, worse_under = _margins(*grown, tail)
    error = (below + above) / -(2 * special.ndtri(TAIL))

    def chance_under(difference: np.ndarray) -> np.ndarray:
        return np.asarray(special.ndtr((difference - (accuracy - others)) / error))

    close_from = np.maximum(below - margin, -worse_under)
    close_to = np.minimum(margin - above, better_over)
    close = (chance_under(close_to) - chance_under(close_from)).clip(min=0)
    enough = chance_under(-worse_under) + close + 1 - chance_under(better_over) >= _POWER
    return pd.Series(_ROUND_NUMBERS[enough.argmax(axis=1)], rows.index).where(enough.any(axis=1))
