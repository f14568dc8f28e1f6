"""How unequal a model is: the gap and equalized odds, beside what luck alone would give."""

from typing import Any

import numpy as np
import pandas as pd

from fairrepro.intervals import Estimate
from fairrepro.metrics import find_worst, gap_of, odds_gap, resample_cells, shortfalls
from fairrepro.metrics.groups import largest_shortfall
from fairrepro.metrics.odds import odds_from_counts
from fairrepro.tools.audit.differences import REAL, WORSE

#: A fair classifier stays under `luck` in this share of test sets.
_USUALLY = 0.95
_TEST_SETS = 2000
_NO_ESTIMATE = Estimate(np.nan, np.nan, np.nan)


def measure_gaps(groups: pd.DataFrame, classes: pd.DataFrame) -> tuple[pd.DataFrame, Estimate]:
    """A row for each grouping, and the largest gap of all, which allows for their number."""
    rows, draws = [], []
    for by, table in groups.groupby("by", sort=False):
        correct, images = table["correct"].to_numpy(), table["images"].to_numpy()
        counts = np.column_stack([images - correct, correct])
        draws.append(shortfalls(resample_cells(counts)[..., 1]))
        rows.append(
            {
                "by": by,
                "groups": len(table),
                "worst": _worst(table),
                **_columns("gap", largest_shortfall(draws[-1])),
                "gap_luck": np.quantile(gap_of(_if_fair(correct, images)), _USUALLY),
                "accuracy_range": np.ptp(correct / images),
                **_odds(classes[classes["by"] == by], len(table)),
            }
        )
    largest = largest_shortfall(np.hstack(draws))
    # Resampling makes too much of a tiny group's errors, so the exact tests must see a gap too.
    if not groups["finding"].isin(REAL).any():
        largest = largest._replace(low=0.0)
    return pd.DataFrame(rows), largest


def _worst(groups: pd.DataFrame) -> str | None:
    """The group that is shown to be below each of the others, if there is one."""
    worse = groups.loc[groups["finding"] == WORSE, "group"].tolist()
    return worst if worse and (worst := find_worst(groups).group) in worse else None


def _odds(classes: pd.DataFrame, groups: int) -> dict[str, Any]:
    """Equalized odds, over the classes that every group has."""
    shared = classes[classes.groupby("class")["group"].transform("size") == groups]
    if shared.empty:
        blank = dict.fromkeys(["odds_luck", "odds_range"], np.nan)
        return {**_columns("odds", _NO_ESTIMATE), **blank, "odds_classes": 0}
    cells = shared.sort_values("class", kind="stable")
    correct, images = (cells[name].to_numpy().reshape(-1, groups) for name in ("correct", "images"))
    return {
        **_columns("odds", odds_from_counts(correct, images)),
        "odds_luck": np.quantile(odds_gap(_if_fair(correct, images)), _USUALLY),
        "odds_range": np.ptp(correct / images, axis=1).max(),
        "odds_classes": len(images),
    }


def _if_fair(correct: np.ndarray, images: np.ndarray) -> np.ndarray:
    """Accuracies in many test sets of these sizes, if the groups on the last axis were alike."""
    shared = correct.sum(axis=-1, keepdims=True) / images.sum(axis=-1, keepdims=True)
    # Fewer for many cells, which would fill the memory and average out anyway.
    shape = (min(_TEST_SETS, 10**7 // images.size + 100), *images.shape)
    return np.asarray(np.random.default_rng(0).binomial(images, shared, shape) / images)


def _columns(name: str, estimate: Estimate) -> dict[str, float]:
    return dict(zip([name, f"{name}_low", f"{name}_high"], estimate, strict=True))
