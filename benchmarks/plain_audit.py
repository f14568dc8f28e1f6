"""Accuracy by group with intervals, as one would script it with fairlearn.

Usage: plain_audit.py TABLE RESAMPLES GROUP...
"""

import sys
from itertools import combinations

import pandas as pd
from fairlearn.metrics import MetricFrame
from sklearn.metrics import accuracy_score

table, resamples, groups = pd.read_csv(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
results = []
for columns in [*combinations(groups, 1), *combinations(groups, 2)]:
    frame = MetricFrame(
        metrics=accuracy_score,
        y_true=table["truth"],
        y_pred=table["guess"],
        sensitive_features=table[list(columns)],
        n_boot=resamples,
        ci_quantiles=[0.025, 0.975],
        random_state=0,
    )
    low, high = frame.by_group_ci
    rows = pd.DataFrame({"accuracy": frame.by_group, "low": low, "high": high})
    results.append(rows.set_axis(rows.index.to_frame().agg(", ".join, axis=1)))
pd.concat(results).rename_axis("group").to_csv("plain.csv")
