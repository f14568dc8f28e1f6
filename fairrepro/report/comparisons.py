"""Estimates over seeds, from a tidy table with a row for each method and seed."""

import pandas as pd

from fairrepro.intervals import Estimate, over_seeds, share_over_seeds


def mean_of(shares: pd.Series) -> Estimate | None:
    """The mean of one share a seed. None if there is no seed, or one lacks it."""
    if shares.empty or shares.isna().any():
        return None
    return share_over_seeds(shares)


def paired(table: pd.DataFrame, column: str, first: str, second: str) -> Estimate | None:
    """The method named `first` minus `second`, seed by seed. None unless they share a seed."""
    by_seed = table.pivot(index="seed", columns="name", values=column)
    both = by_seed.reindex(columns=[first, second]).dropna()
    if both.empty:
        return None
    return over_seeds(both[first] - both[second])
