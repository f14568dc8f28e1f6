"""Accuracy overall and by group, the gap, and how each changes between two classifiers."""

from typing import Any

import numpy as np
import pandas as pd

from fairrepro.errors import InputError, unknown
from fairrepro.intervals import (
    Estimate,
    change_in_largest,
    difference,
    from_draws,
    largest,
    proportion,
    proportion_bounds,
    smallest_proportion,
)
from fairrepro.io.columns import Column
from fairrepro.io.spelling import respellings
from fairrepro.metrics.counting import check_several, count_cells, mark, printed, resample_cells

# A whole extra image changes each way, as Bonett and Price add. With less, a change that rests on
# a few images is covered in under 80% of samples.
_CHANGE_PRIOR = np.array([0.25, 1, 1, 0.25])


def accuracy(y_true: Column, y_pred: Column) -> Estimate:
    """The share of all images that are classified correctly."""
    _, [correct] = mark(y_true, y_pred=y_pred)
    return proportion(int(correct.sum()), len(correct))


def group_table(y_true: Column, y_pred: Column, sensitive: Column) -> pd.DataFrame:
    """One row a group: `group, images, correct, accuracy, low, high`."""
    names, counts = _counts(y_true, y_pred, sensitive)
    images, correct = counts.sum(axis=1), counts[:, 1]
    low, high = proportion_bounds(correct, images)
    columns = {"images": images, "correct": correct, "accuracy": correct / images}
    return pd.DataFrame({"group": names, **columns, "low": low, "high": high})


def worst_group(y_true: Column, y_pred: Column, sensitive: Column) -> Estimate:
    """The lowest accuracy of any group. `find_worst` says whose it is, if that can be told."""
    _, counts = _counts(y_true, y_pred, sensitive)
    return smallest_proportion(counts[:, 1], counts.sum(axis=1))


def gap(y_true: Column, y_pred: Column, sensitive: Column) -> Estimate:
    """The unweighted mean of the groups' accuracies, minus the worst group's."""
    names, rates = _draws(y_true, y_pred, sensitive)
    check_several(names, "The gap")
    return largest_shortfall(shortfalls(rates))


def largest_shortfall(draws: np.ndarray) -> Estimate:
    """The gap from the result of `shortfalls`, or the largest gap from several side by side."""
    value, low, high = largest(draws)
    return Estimate(max(0.0, value), max(0.0, low), min(high, 1.0))


def group_difference(
    y_true: Column, y_pred: Column, sensitive: Column, first: object, second: object
) -> Estimate:
    """Accuracy on one group minus accuracy on another. GDif is Male minus Female.

    Name a group by its value, or as `group_table` prints it: `"(18, 40]"`, `"Black, Female"`.
    """
    names, counts = _counts(y_true, y_pred, sensitive)
    one, other = _position(first, names), _position(second, names)
    if one == other:
        raise InputError(f"A difference needs two groups, but both are {names[one]!r}.")
    shares = (proportion(int(row[1]), int(row.sum())) for row in counts[[one, other]])
    return difference(*shares)


def accuracy_change(y_true: Column, before: Column, after: Column) -> Estimate:
    """Accuracy of `after` minus that of `before`, paired on the same images."""
    _, marks = mark(y_true, before=before, after=after)
    counts = np.bincount(marks[0] + 2 * marks[1], minlength=4)
    old, new = _paired_draws(counts[None], _CHANGE_PRIOR)
    return from_draws(new[:, 0] - old[:, 0])


def gap_change(y_true: Column, before: Column, after: Column, sensitive: Column) -> Estimate:
    """The gap of `after` minus that of `before`, paired on the same images."""
    names, counts = _paired_counts(y_true, before, after, sensitive)
    check_several(names, "The gap")
    old, new = _paired_draws(counts)
    return change_in_largest(shortfalls(old), shortfalls(new))


def group_changes(y_true: Column, before: Column, after: Column, sensitive: Column) -> pd.DataFrame:
    """One row a group: `group, images, before, after`, and the paired `change, low, high`."""
    names, counts = _paired_counts(y_true, before, after, sensitive)
    old, new = _paired_draws(counts, _CHANGE_PRIOR)
    groups = pd.DataFrame({"group": names, "images": counts.sum(axis=1)})
    changes = pd.DataFrame(map(from_draws, (new - old).T)).rename(columns={"value": "change"})
    return groups.assign(before=old[0], after=new[0]).join(changes)


def group_draws(y_true: Column, y_pred: Column, sensitive: Column) -> pd.DataFrame:
    """A column of accuracies for each group: the observed one, then its resamples."""
    names, rates = _draws(y_true, y_pred, sensitive)
    return pd.DataFrame(rates, columns=names)


def gap_of(rates: np.ndarray) -> np.ndarray:
    """Mean minus worst, over the last axis. For an interval, start from `shortfalls`."""
    return np.asarray(rates.mean(axis=-1) - rates.min(axis=-1))


def shortfalls(rates: np.ndarray) -> np.ndarray:
    """How far each group is below the groups' mean, for draws of shape (1 + resamples, groups).

    The largest is the gap.
    """
    mean = rates.mean(axis=1, keepdims=True)
    # Each group's extra image pulls the mean towards a half, which unlike noise never averages out.
    # A pull upwards stays, as the worst group is then pulled up still more.
    mean[1:] += max(0.0, mean[0, 0] - mean[1:].mean())
    return np.asarray(mean - rates)


def _position(group: object, names: list[Any]) -> int:
    if group in names:
        return names.index(group)
    shown, written = list(map(printed, names)), printed(group)
    spelt = respellings([written], shown)[written]
    if spelt not in shown:
        raise unknown("group", written, shown)
    return shown.index(spelt)


def _counts(y_true: Column, y_pred: Column, sensitive: Column) -> tuple[list[Any], np.ndarray]:
    _, [correct] = mark(y_true, sensitive, y_pred=y_pred)
    return count_cells(sensitive, correct)


def _draws(y_true: Column, y_pred: Column, sensitive: Column) -> tuple[list[Any], np.ndarray]:
    names, counts = _counts(y_true, y_pred, sensitive)
    return names, resample_cells(counts)[..., 1]


def _paired_counts(
    y_true: Column, before: Column, after: Column, sensitive: Column
) -> tuple[list[Any], np.ndarray]:
    """Each group's images that are right in neither, only before, only after, and in both."""
    _, marks = mark(y_true, sensitive, before=before, after=after)
    return count_cells(sensitive, marks[0] + 2 * marks[1], 4)


def _paired_draws(
    counts: np.ndarray, extra: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    shares = resample_cells(counts, extra)
    return shares[..., 1] + shares[..., 3], shares[..., 2] + shares[..., 3]
