"""Models compared two at a time, on the same images."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from fairrepro import metrics
from fairrepro.intervals import TAIL
from fairrepro.tools.audit.groupings import Grouping

_COLUMNS = ["first", "second", "measure", "by", "group", "who", "change", "low", "high", "real"]


def compare_models(groupings: list[Grouping], correct: dict[str, np.ndarray]) -> pd.DataFrame:
    """For each pair, the second minus the first: in accuracy, each gap, and each group's accuracy.

    A change in accuracy is `real` by McNemar's exact test, allowing for the number of pairs, or of
    pairs and groups. A change in a gap is if its interval leaves out zero.
    """
    pairs = list(combinations(correct, 2))
    tables = [
        table.assign(first=first, second=second)
        for first, second in pairs
        for table in _compare(groupings, correct[first], correct[second], TAIL / len(pairs))
    ]
    return pd.concat(tables or [pd.DataFrame()], ignore_index=True).reindex(columns=_COLUMNS)


def _compare(
    groupings: list[Grouping], first: np.ndarray, second: np.ndarray, tail: float
) -> list[pd.DataFrame]:
    # Only whether an image is right counts, so every one is of the class True.
    columns = np.ones(len(first), bool), first, second
    won, lost = second & ~first, first & ~second
    change, low, high = metrics.accuracy_change(*columns)
    real = _mcnemar(won.sum(keepdims=True), lost.sum(keepdims=True)) < tail
    overall = {"measure": "accuracy", "change": change, "low": low, "high": high, "real": real}
    gaps, groups = [], []
    for by in groupings:
        change, low, high = metrics.gap_change(*columns, by.codes)
        gap = {"change": change, "low": low, "high": high, "real": low > 0 or high < 0}
        gaps.append({"measure": "gap", "by": by.name, **gap})
        chance = _mcnemar(by.count(won), by.count(lost))
        real = chance < tail / sum(len(each.groups) for each in groupings)
        changes = metrics.group_changes(*columns, by.codes)[["change", "low", "high"]]
        groups.append(by.table().join(changes).assign(measure="group", real=real))
    return [pd.DataFrame(overall), pd.DataFrame(gaps), *groups]


def _mcnemar(won: np.ndarray, lost: np.ndarray) -> np.ndarray:
    """The chance that the images on which two equal models disagree split so far to one side."""
    return np.asarray(special.bdtr(np.minimum(won, lost), won + lost, 0.5))
