"""Accuracy by group, and the gaps between groups, with intervals over images.

An image matters only through its group and whether it was classified correctly, so the bootstrap
reweights the counts of those cells and never touches the images. It is Rubin's Bayesian bootstrap
with one extra image a group, spread over its cells, which keeps small and error-free groups from
getting intervals of no width.

`sensitive` is one column, or a DataFrame of several for their intersections.
"""

from typing import Any

import numpy as np
import pandas as pd

from fairrepro.errors import InputError, unknown
from fairrepro.intervals import (
    Estimate,
    from_draws,
    largest,
    proportion,
    proportion_bounds,
    smallest,
)

RESAMPLES = 4000

#: A list, array, Series or tensor with one value an image.
Column = Any


def accuracy(y_true: Column, y_pred: Column) -> Estimate:
    """The share of all images that are classified correctly."""
    correct = _correct(y_true, y_pred)
    return proportion(int(correct.sum()), len(correct))


def group_table(y_true: Column, y_pred: Column, sensitive: Column) -> pd.DataFrame:
    """One row a group: `group, images, correct, accuracy, low, high`."""
    names, counts = _count_cells(sensitive, _correct(y_true, y_pred))
    images, correct = counts.sum(axis=1), counts[:, 1]
    low, high = proportion_bounds(correct, images)
    columns = {"images": images, "correct": correct, "accuracy": correct / images}
    return pd.DataFrame({"group": names, **columns, "low": low, "high": high})


def worst_group(y_true: Column, y_pred: Column, sensitive: Column) -> Estimate:
    """The lowest accuracy of any group."""
    return smallest(group_draws(y_true, y_pred, sensitive).to_numpy())


def gap(y_true: Column, y_pred: Column, sensitive: Column) -> Estimate:
    """The unweighted mean of the groups' accuracies, minus the worst group's."""
    rates = group_draws(y_true, y_pred, sensitive).to_numpy()
    value, low, high = largest(rates.mean(axis=1, keepdims=True) - rates)
    return Estimate(value, max(low, 0.0), high)


def group_difference(
    y_true: Column, y_pred: Column, sensitive: Column, first: object, second: object
) -> Estimate:
    """Accuracy on one group minus accuracy on another. GDif is Male minus Female."""
    rates = group_draws(y_true, y_pred, sensitive)
    for name in (first, second):
        if name not in rates:
            raise unknown("group", str(name), map(str, rates))
    return from_draws((rates[first] - rates[second]).to_numpy())


def accuracy_change(y_true: Column, before: Column, after: Column) -> Estimate:
    """Accuracy of `after` minus that of `before`, paired on the same images."""
    old, new = _paired_draws(y_true, before, after, np.zeros(len(y_true)))
    return from_draws(new[:, 0] - old[:, 0])


def gap_change(y_true: Column, before: Column, after: Column, sensitive: Column) -> Estimate:
    """The gap of `after` minus that of `before`, paired on the same images."""
    old, new = _paired_draws(y_true, before, after, sensitive)
    return from_draws(gap_of(new) - gap_of(old))


def group_changes(y_true: Column, before: Column, after: Column, sensitive: Column) -> pd.DataFrame:
    """One row a group: `group, images, before, after`, and the paired `change, low, high`."""
    groups = group_table(y_true, before, sensitive)[["group", "images"]]
    old, new = _paired_draws(y_true, before, after, sensitive)
    changes = pd.DataFrame(map(from_draws, (new - old).T)).rename(columns={"value": "change"})
    return groups.assign(before=old[0], after=new[0]).join(changes)


def equalized_odds(y_true: Column, y_pred: Column, sensitive: Column) -> float:
    """The mean, over classes and pairs of groups, of the absolute difference in class accuracy.

    For two classes and two groups this is `(|ΔTPR| + |ΔFPR|) / 2`, as a fraction.
    """
    correct = _correct(y_true, y_pred)
    classes = pd.Categorical(_values(y_true, "y_true"))
    names, counts = _count_cells(
        sensitive, 2 * classes.codes.astype(int) + correct, 2 * len(classes.categories)
    )
    if len(names) < 2:
        raise InputError(f"Equalized odds needs two groups, but every image is in {names[0]!r}.")
    counts = counts.reshape(len(names), -1, 2)
    for group, label in np.argwhere(counts.sum(axis=2) == 0):
        raise InputError(
            f"No image has class {classes.categories[label]} and group {names[group]}, "
            "so equalized odds is undefined."
        )
    return float(odds_gap((counts[..., 1] / counts.sum(axis=2)).T))


def odds_gap(recalls: np.ndarray) -> np.ndarray:
    """Equalized odds from accuracies of shape (..., classes, groups)."""
    first, second = np.triu_indices(recalls.shape[-1], 1)
    return np.asarray(np.abs(recalls[..., first] - recalls[..., second]).mean(axis=(-2, -1)))


def gap_of(rates: np.ndarray) -> np.ndarray:
    """Mean minus worst, over the last axis."""
    return np.asarray(rates.mean(axis=-1) - rates.min(axis=-1))


def group_draws(y_true: Column, y_pred: Column, sensitive: Column) -> pd.DataFrame:
    """A column of accuracies for each group: the observed one, then its resamples."""
    names, counts = _count_cells(sensitive, _correct(y_true, y_pred))
    return pd.DataFrame(resample_cells(counts)[..., 1], columns=names)


def resample_cells(counts: np.ndarray) -> np.ndarray:
    """From counts of shape (groups, cells) to each cell's share of its group, observed first."""
    prior = 1 / counts.shape[1]
    weights = np.random.default_rng(0).standard_gamma(counts + prior, (RESAMPLES, *counts.shape))
    weights = np.concatenate([counts[None], weights])
    return np.asarray(weights / weights.sum(axis=2, keepdims=True))


def _paired_draws(
    y_true: Column, before: Column, after: Column, sensitive: Column
) -> tuple[np.ndarray, np.ndarray]:
    outcome = _correct(y_true, before) + 2 * _correct(y_true, after)
    shares = resample_cells(_count_cells(sensitive, outcome, 4)[1])
    return shares[..., 1] + shares[..., 3], shares[..., 2] + shares[..., 3]


def _count_cells(
    sensitive: Column, outcome: np.ndarray, outcomes: int = 2
) -> tuple[list[Any], np.ndarray]:
    """The groups that occur, in order, and their counts of each outcome."""
    columns = (
        [sensitive[name] for name in sensitive]
        if isinstance(sensitive, pd.DataFrame)
        else [sensitive]
    )
    factors = [pd.Categorical(_values(column, "sensitive")) for column in columns]
    if len(factors[0]) != len(outcome):
        raise InputError(f"sensitive has {len(factors[0])} values for {len(outcome)} images.")
    shape = [len(factor.categories) for factor in factors]
    present, codes = np.unique(
        np.ravel_multi_index([factor.codes for factor in factors], shape), return_inverse=True
    )
    parts = [
        factor.categories[index].tolist()
        for factor, index in zip(factors, np.unravel_index(present, shape), strict=True)
    ]
    names = (
        parts[0]
        if len(parts) == 1
        else [", ".join(map(str, row)) for row in zip(*parts, strict=True)]
    )
    counts = np.bincount(codes * outcomes + outcome, minlength=len(names) * outcomes)
    return names, counts.reshape(-1, outcomes)


def _correct(y_true: Column, y_pred: Column) -> np.ndarray:
    truth, predicted = np.asarray(_values(y_true, "y_true")), np.asarray(_values(y_pred, "y_pred"))
    if len(truth) != len(predicted):
        raise InputError(f"y_pred has {len(predicted)} values for {len(truth)} in y_true.")
    if isinstance(truth[0], str) != isinstance(predicted[0], str):
        raise InputError("One of y_true and y_pred holds text and the other numbers.")
    if predicted.dtype.kind == "f" and (predicted % 1).any():
        raise InputError("y_pred holds scores. Pass the predicted classes.")
    return np.asarray(truth == predicted, dtype=int)


def _values(column: Column, name: str) -> Any:
    """The values by position. Categories keep their order, and tensors leave their device."""
    if hasattr(column, "detach"):
        column = column.detach().cpu().numpy()
    if np.ndim(column) != 1 or not len(column):
        raise InputError(f"{name} must hold one value an image, not shape {np.shape(column)}.")
    values = pd.Series(column)
    if values.isna().any():
        raise InputError(f"{name} has no value at position {values.isna().argmax()}.")
    return values.array
