"""Counting and balancing images by cell: one class in one group."""

import numpy as np
import pandas as pd


def count_cells(images: pd.DataFrame, **values: np.ndarray) -> pd.DataFrame:
    """For each `label` and `group`: `images`, and the sum of each other column and of `values`."""
    table = images.assign(images=1, **values)
    return table.groupby(["label", "group"], observed=True).sum().reset_index()


def balancing_weights(cells: np.ndarray, total: float) -> np.ndarray:
    """A weight for each image, such that the numbered cells share `total` equally."""
    sizes = np.bincount(cells)
    return np.asarray(total / (np.count_nonzero(sizes) * sizes[cells]))
