"""Equalized odds: whether each class is recognised equally often in every group."""

import numpy as np
from scipy import special

from fairrepro.errors import InputError
from fairrepro.intervals import TAIL, Estimate
from fairrepro.io.columns import Column
from fairrepro.metrics.counting import check_several, count_cells, mark

_TEST_SETS = 2000


def equalized_odds(y_true: Column, y_pred: Column, sensitive: Column) -> float:
    """The mean, over classes and pairs of groups, of the absolute difference in class accuracy.

    For two classes and two groups this is `(|ΔTPR| + |ΔFPR|) / 2`, as a fraction.
    """
    correct, images = _class_counts(y_true, y_pred, sensitive)
    return float(odds_gap(correct / images))


def equalized_odds_interval(y_true: Column, y_pred: Column, sensitive: Column) -> Estimate:
    """`equalized_odds` with its interval, which reaches 0 unless the groups are shown to differ.

    Noise only adds to absolute differences on average, so the interval is longer below the value.
    """
    return odds_from_counts(*_class_counts(y_true, y_pred, sensitive))


def odds_from_counts(correct: np.ndarray, images: np.ndarray) -> Estimate:
    """`equalized_odds_interval` from counts of shape (classes, groups), with no empty cell."""
    value = float(odds_gap(correct / images))
    own = (correct + 0.5) / (images + 1)
    shared = (correct.sum(axis=1, keepdims=True) + 0.5) / (images.sum(axis=1, keepdims=True) + 1)
    # By the triangle inequality, errors add at most their own equalized odds. Small cells misjudge
    # how large their errors are, so the accuracy that a fair classifier would share is tried too.
    luck = max(_odds_of_errors(images, own), _odds_of_errors(images, shared))
    margin = special.ndtri(1 - TAIL) * _largest_standard_error(correct, images)
    return Estimate(value, max(value - luck, 0.0), min(value + float(margin), 1.0))


def odds_gap(recalls: np.ndarray) -> np.ndarray:
    """Equalized odds from accuracies of shape (..., classes, groups)."""
    groups = recalls.shape[-1]
    # The step up from the kth lowest group lies between k × (groups - k) of the pairs.
    below = np.arange(1, groups)
    shares = below * (groups - below) / special.comb(groups, 2)
    return np.asarray((np.diff(np.sort(recalls)) * shares).sum(axis=-1).mean(axis=-1))


def _odds_of_errors(images: np.ndarray, recalls: np.ndarray) -> float:
    """The equalized odds that sampling errors alone exceed in one test set of forty."""
    # Fewer draws for many cells, which would fill the memory and average out anyway.
    draws = min(_TEST_SETS, 10**7 // images.size + 100)
    correct = np.random.default_rng(0).binomial(images, recalls, (draws, *images.shape))
    return float(np.quantile(odds_gap(correct / images - recalls), 1 - TAIL))


def _largest_standard_error(correct: np.ndarray, images: np.ndarray) -> float:
    """Equalized odds weights each cell by its rank. Give the noisiest the heaviest weights."""
    classes, groups = images.shape
    weights = (2 * np.arange(groups) - (groups - 1)) / special.comb(groups, 2) / classes
    # One more image right and one more wrong, as Agresti and Caffo add for a difference.
    recalls = (correct + 1) / (images + 2)
    variances = np.sort(recalls * (1 - recalls) / images)
    return float(np.sqrt((variances * np.sort(weights**2)).sum()))


def _class_counts(
    y_true: Column, y_pred: Column, sensitive: Column
) -> tuple[np.ndarray, np.ndarray]:
    """The correct images and all images, each of shape (classes, groups)."""
    truth, [correct] = mark(y_true, sensitive, y_pred=y_pred)
    outcome = 2 * truth.codes.astype(int) + correct
    names, counts = count_cells(sensitive, outcome, 2 * len(truth.categories))
    check_several(names, "Equalized odds")
    counts = counts.reshape(len(names), -1, 2).transpose(1, 0, 2)
    images = counts.sum(axis=2)
    occurs = images.any(axis=1)
    for label, group in np.argwhere((images == 0) & occurs[:, None]):
        raise InputError(
            f"No image has class {truth.categories[label]} and group {names[group]}, "
            "so equalized odds is undefined."
        )
    return counts[occurs, :, 1], images[occurs]
