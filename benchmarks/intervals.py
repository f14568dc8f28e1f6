"""Group accuracies with intervals, against fairlearn's MetricFrame bootstrap."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame
from sklearn.metrics import accuracy_score

from benchmarks.timing import Comparison, measure
from fairrepro import metrics


def compare() -> Iterator[Comparison]:
    yield _compare(images=500, groups=2)
    yield _compare(images=10_954, groups=7)
    yield _compare(images=109_540, groups=7, against_fairlearn=False)


def _compare(images: int, groups: int, against_fairlearn: bool = True) -> Comparison:
    job = f"Group intervals, {images:,} images"
    random = np.random.default_rng(0)
    truth, group = random.integers(2, size=images), random.integers(groups, size=images)
    guess = np.where(random.random(images) < 0.7 + 0.03 * group, truth, 1 - truth)

    def ours() -> pd.DataFrame:
        metrics.accuracy(truth, guess)
        metrics.worst_group(truth, guess, group)
        metrics.gap(truth, guess, group)
        return metrics.group_table(truth, guess, group)

    # A quarter of our resamples, which favours the baseline.
    options = {"n_boot": metrics.RESAMPLES // 4, "ci_quantiles": [0.025, 0.975], "random_state": 0}
    columns = {"y_true": truth, "y_pred": guess, "sensitive_features": group}
    if not against_fairlearn:
        return Comparison(job, None, measure(ours, 9))
    frames = []
    baseline = measure(
        lambda: frames.append(MetricFrame(metrics=accuracy_score, **columns, **options))
    )
    bounds = ours()[["low", "high"]].to_numpy()
    difference = np.abs(np.column_stack(frames[0].by_group_ci) - bounds).max()
    return Comparison(job, baseline, measure(ours, 9), difference)
