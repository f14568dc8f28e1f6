"""Group accuracies with intervals, against fairlearn's MetricFrame bootstrap."""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame
from sklearn.metrics import accuracy_score

from benchmarks.timing import Comparison, seconds
from fairrepro import metrics


def compare() -> Iterator[Comparison]:
    yield _compare(images=500, groups=2)
    yield _compare(images=10_954, groups=7)


def _compare(images: int, groups: int) -> Comparison:
    random = np.random.default_rng(0)
    truth, group = random.integers(2, size=images), random.integers(groups, size=images)
    guess = np.where(random.random(images) < 0.7 + 0.03 * group, truth, 1 - truth)

    def ours() -> pd.DataFrame:
        metrics.accuracy(truth, guess)
        metrics.worst_group(truth, guess, group)
        metrics.gap(truth, guess, group)
        return metrics.group_table(truth, guess, group)

    started = time.perf_counter()
    # A quarter of our resamples, which favours the baseline.
    frame = MetricFrame(
        metrics=accuracy_score,
        y_true=truth,
        y_pred=guess,
        sensitive_features=group,
        n_boot=metrics.RESAMPLES // 4,
        ci_quantiles=[0.025, 0.975],
        random_state=0,
    )
    baseline = time.perf_counter() - started
    difference = np.abs(
        np.column_stack(frame.by_group_ci) - ours()[["low", "high"]].to_numpy()
    ).max()
    return Comparison(
        f"Intervals, {images:,} images in {groups} groups", baseline, seconds(ours, 9), difference
    )
