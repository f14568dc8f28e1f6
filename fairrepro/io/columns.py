"""Reading the columns of labels that a caller passes to a metric or a loss."""

from collections.abc import Mapping
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fairrepro.errors import InputError

#: A list, array, Series or tensor with one value an image.
Column = Any


def read_labels(column: Column, name: str) -> pd.Categorical:
    """The labels by position. A categorical keeps its categories, used or not, and their order."""
    if hasattr(column, "detach"):
        column = column.detach().cpu()
        column = (column.double() if column.is_floating_point() else column).numpy()
    if isinstance(column, list | tuple):
        column = pd.Series(column, dtype=object)
    if np.ndim(column) != 1 or not len(column):
        raise InputError(f"{name} must hold one value an image, not shape {np.shape(column)}.")
    values = pd.Series(column)
    if values.dtype == np.float16:
        values = values.astype(float)  # pandas has no categories of half precision.
    if values.dtype == object:
        values = _unwrap(values, name)
    labels = pd.Categorical(values)
    if (labels.codes < 0).any():
        raise InputError(f"{name} has no value at position {labels.codes.argmin()}.")
    return labels


def read_classes(column: Column, name: str) -> pd.Categorical:
    """`read_labels` for classes, which a number with a fraction can't be."""
    classes = read_labels(column, name)
    if (score := first_fraction(classes)) is not None:
        raise InputError(f"{name} holds scores, such as {score:.3g}. Pass the classes.")
    return classes


def first_fraction(labels: pd.Categorical) -> float | None:
    """A label that is a number but not a whole one, if there is any."""
    if labels.categories.dtype.kind in "iub":
        return None
    numbers = (float(label) for label in labels.categories if isinstance(label, Real))
    return next((number for number in numbers if not number.is_integer()), None)


def check_same_rows(columns: Mapping[str, Column]) -> None:
    """Refuse pandas columns whose indexes say that equal positions aren't the same image.

    Aligning them would be a guess: `pd.Series(predictions)` beside a shuffled table is in the
    right order, though its index disagrees.
    """
    indexes = {
        name: column.index
        for name, column in columns.items()
        if isinstance(column, pd.Series | pd.DataFrame)
    }
    for (name, index), (other_name, other) in combinations(indexes.items(), 2):
        if len(index) != len(other) or index.equals(other):
            continue
        shared = index.to_flat_index().isin(other.to_flat_index())
        # An index of 0, 1, 2... beside a filtered table's is only a count of the rows.
        counts_rows = any(each.equals(pd.RangeIndex(len(each))) for each in (index, other))
        if shared.all() or (shared.any() and not counts_rows):
            raise InputError(
                f"The indexes of {name} and {other_name} put the same rows in different places. "
                "Pair them by index with .reindex(), or by position with .to_numpy()."
            )


def _unwrap(values: pd.Series, name: str) -> pd.Series:
    """Replace scalar tensors by their numbers: equal tensors would count as different labels."""
    kinds = set(map(type, values.to_numpy()))
    if any(hasattr(kind, "tolist") and not issubclass(kind, np.generic) for kind in kinds):
        plain = [value.tolist() if hasattr(value, "tolist") else value for value in values]
        values, kinds = pd.Series(plain, dtype=object), set(map(type, plain))
    if kinds & {list, tuple, set, dict}:
        raise InputError(f"{name} must hold one value an image, not a sequence for each.")
    return values.infer_objects()
