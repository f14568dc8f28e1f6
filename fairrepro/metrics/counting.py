"""From columns of labels to counts by group, and from counts to their resamples.

An image matters only through its group and whether it was classified correctly, so the bootstrap
reweights the counts of those cells and never touches the images. It is Rubin's Bayesian bootstrap
with one extra image a group, spread over its cells, which keeps small and error-free groups from
getting intervals of no width.
"""

from typing import Any

import numpy as np
import pandas as pd

from fairrepro.errors import InputError
from fairrepro.io.columns import Column, check_same_rows, first_fraction, read_classes, read_labels
from fairrepro.metrics.matching import is_correct

RESAMPLES = 4000
#: The resamples of this many groups take about a gigabyte.
MOST_GROUPS = 10_000


def mark(
    y_true: Column, sensitive: Column = None, **predictions: Column
) -> tuple[pd.Categorical, list[np.ndarray]]:
    """The true classes, and for each column of predictions a 1 where it is right.

    `sensitive` is only checked to describe the same rows.
    """
    check_same_rows({"y_true": y_true, **predictions, "sensitive": sensitive})
    truth = read_classes(y_true, "y_true")
    return truth, [
        is_correct(truth, read_classes(column, name), name) for name, column in predictions.items()
    ]


def count_cells(
    sensitive: Column, outcome: np.ndarray, outcomes: int = 2
) -> tuple[list[Any], np.ndarray]:
    """The groups that occur, in order, and their counts of each outcome."""
    is_table = isinstance(sensitive, pd.DataFrame) and not sensitive.empty
    columns = [column for _, column in sensitive.items()] if is_table else [sensitive]
    factors = [_read_groups(column, len(outcome)) for column in columns]
    shape = [len(factor.categories) for factor in factors]
    codes, present = pd.factorize(
        np.ravel_multi_index([factor.codes for factor in factors], shape), sort=True
    )
    parts = [
        factor.categories[index].tolist()
        for factor, index in zip(factors, np.unravel_index(present, shape), strict=True)
    ]
    names = parts[0] if len(parts) == 1 else list(map(printed, zip(*parts, strict=True)))
    counts = np.bincount(codes * outcomes + outcome, minlength=len(names) * outcomes)
    return names, counts.reshape(-1, outcomes)


def printed(group: object) -> str:
    """A group's name as a table shows it. A tuple is an intersection."""
    return ", ".join(map(str, group)) if isinstance(group, tuple) else str(group)


def check_several(groups: list[Any], measure: str) -> None:
    """Refuse to compare one group with itself, which would look perfectly fair."""
    if len(groups) < 2:
        raise InputError(f"{measure} needs two groups, but every image is in {groups[0]!r}.")


def resample_cells(counts: np.ndarray, extra: np.ndarray | None = None) -> np.ndarray:
    """From counts of shape (groups, cells) to each cell's share of its group, observed first.

    `extra` is the images to add to each cell, in place of one image spread over them all.
    """
    if len(counts) > MOST_GROUPS:
        raise InputError(f"{len(counts):,} groups are too many: the limit is {MOST_GROUPS:,}.")
    prior = 1 / counts.shape[1] if extra is None else extra
    weights = np.random.default_rng(0).standard_gamma(counts + prior, (RESAMPLES, *counts.shape))
    weights = np.concatenate([counts[None], weights])
    return np.asarray(weights / weights.sum(axis=2, keepdims=True))


def _read_groups(column: Column, images: int) -> pd.Categorical:
    groups = read_labels(column, "sensitive")
    if len(groups) != images:
        raise InputError(f"sensitive has {len(groups)} values for {images} images.")
    if len(groups.categories) > images / 2 and first_fraction(groups) is not None:
        raise InputError("sensitive holds measurements, not groups. Band them with pd.cut.")
    return groups
