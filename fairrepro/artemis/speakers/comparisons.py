"""Comparing speakers seed by seed, in a table of their scores."""

import numpy as np
import pandas as pd

from fairrepro.intervals import Estimate, over_seeds

#: The columns that pick one score a seed.
CONDITIONS = ["kind", "trained_on", "test", "references"]


def by_seed(
    scores: pd.DataFrame,
    metric: str,
    kind: str,
    trained_on: str,
    test: str = "Combined",
    references: str = "all",
) -> pd.Series:
    """One speaker's score for each seed. It is empty if that speaker wasn't run."""
    chosen = scores[CONDITIONS].eq([kind, trained_on, test, references]).all(axis=1)
    return scores[chosen].set_index("seed")[metric]


def estimate(values: pd.Series) -> Estimate | None:
    """The mean over seeds. None if there is no seed, or one lacks the value."""
    return over_seeds(values) if len(values) and np.isfinite(values).all() else None


def relative_gain(
    scores: pd.DataFrame, metric: str, over: str = "v1", test: str = "Combined"
) -> pd.Series:
    """What SAT gains from training on Combined, as a share of its score when trained on `over`."""
    new, old = (by_seed(scores, metric, "SAT", mix, test) for mix in ("Combined", over))
    return new / old - 1


def lead(scores: pd.DataFrame, mix: str, references: str = "all") -> pd.Series:
    """SAT's lead over the nearest neighbour, as a share of its own ROUGE-L.

    The nearest neighbour is scored against `references`, and SAT against them all.
    """
    borrowed = by_seed(scores, "ROUGE-L", "nearest neighbour", mix, mix, references)
    return 1 - borrowed / by_seed(scores, "ROUGE-L", "SAT", mix, mix)
