"""Accuracy by group, and the gaps between groups, with intervals over images.

`sensitive` is one column, or a DataFrame of several for their intersections.
"""

from fairrepro.io.columns import Column
from fairrepro.metrics.counting import RESAMPLES, resample_cells
from fairrepro.metrics.groups import (
    accuracy,
    accuracy_change,
    gap,
    gap_change,
    gap_of,
    group_changes,
    group_difference,
    group_draws,
    group_table,
    shortfalls,
    worst_group,
)
from fairrepro.metrics.odds import equalized_odds, equalized_odds_interval, odds_gap
from fairrepro.metrics.worst import Worst, find_worst

__all__ = [
    "RESAMPLES",
    "Column",
    "Worst",
    "accuracy",
    "accuracy_change",
    "equalized_odds",
    "equalized_odds_interval",
    "find_worst",
    "gap",
    "gap_change",
    "gap_of",
    "group_changes",
    "group_difference",
    "group_draws",
    "group_table",
    "odds_gap",
    "resample_cells",
    "shortfalls",
    "worst_group",
]
