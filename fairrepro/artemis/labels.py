"""How one-sided a painting's labels are, and those of its neighbourhood."""

from collections.abc import Callable
from fractions import Fraction
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from fairrepro.artemis.annotations import as_emotions
from fairrepro.artemis.corpus import Mix
from fairrepro.artemis.emotions import EMOTIONS, POLARITIES
from fairrepro.data.wikiart import KEY
from fairrepro.errors import InputError, unknown

Reading = Literal["all labels", "polar labels", "positive only", "else is negative"]
#: The summary lacks the score's formula. Each reading gives its numerator and denominator from the
#: positive, negative and other counts.
READINGS: dict[str, Callable[..., tuple[np.ndarray, np.ndarray]]] = {
    "all labels": lambda p, n, e: (p - n, p + n + e),
    "polar labels": lambda p, n, e: (p - n, p + n),
    "positive only": lambda p, n, e: (np.maximum(p - n, 0), p + n + e),
    "else is negative": lambda p, n, e: (p - n - e, p + n + e),
}
Definition = Literal["two polarities", "three groups in nats", "three groups", "nine labels"]
#: Nor does it define the entropy. Each candidate has its classes, and the base of its logarithm.
ENTROPIES: dict[str, tuple[list[list[str]], float]] = {
    "two polarities": (list(POLARITIES.values())[:2], 2),
    "three groups in nats": (list(POLARITIES.values()), np.e),
    "three groups": (list(POLARITIES.values()), 3),
    "nine labels": ([[emotion] for emotion in EMOTIONS], 9),
}


def histograms(annotations: pd.DataFrame) -> pd.DataFrame:
    """One row a painting: `art_style, painting`, and a column of counts an emotion."""
    if absent := [column for column in (*KEY, "emotion") if column not in annotations]:
        raise InputError(f"The annotations have no column {absent[0]!r}.")
    if annotations[KEY].isna().any(axis=None):
        raise InputError("Some annotations have no art_style or no painting.")
    grouped = annotations.groupby(KEY, observed=True)
    cells = (
        grouped.ngroup() * len(EMOTIONS) + as_emotions(annotations["emotion"], "The table").codes
    )
    counts = np.bincount(cells, minlength=grouped.ngroups * len(EMOTIONS))
    return pd.DataFrame(
        counts.reshape(-1, len(EMOTIONS)), grouped.size().index, EMOTIONS
    ).reset_index()


def mix_counts(counts: pd.DataFrame, name: Mix, seed: int = 0) -> pd.DataFrame:
    """The histograms of one data set, from those of each `release`."""
    kept = counts.loc[(counts["release"] == name) | (name in ("Combined", "union"))].copy()
    if name == "Combined":
        releases = kept.groupby("release")[EMOTIONS]
        size, random = releases.sum().sum(axis=1).min(), np.random.default_rng(seed)
        for _, rows in releases:
            drawn = random.multivariate_hypergeometric(rows.to_numpy().ravel(), size)
            kept.loc[rows.index, EMOTIONS] = drawn.reshape(rows.shape)
    return kept.groupby(KEY, as_index=False)[EMOTIONS].sum()


def polarities(counts: pd.DataFrame) -> pd.DataFrame:
    """From a column an emotion to the positive, negative and other totals."""
    return pd.DataFrame({name: counts[labels].sum(axis=1) for name, labels in POLARITIES.items()})


def emotional_scores(
    annotations: pd.DataFrame, reading: Reading = "all labels", threshold: float = 0.3
) -> pd.DataFrame:
    """One row a painting: `art_style, painting, score, biased`. Takes annotations or histograms."""
    if reading not in READINGS:
        raise unknown("reading", reading, READINGS)
    counts = annotations if set(EMOTIONS) <= set(annotations) else histograms(annotations)
    margin, total = READINGS[reading](*polarities(counts).to_numpy().T)
    # Whole numbers, so that a score of exactly 0.3 is never taken to be above it.
    limit = Fraction(threshold).limit_denominator(10**6)
    biased = np.abs(margin) * limit.denominator > total * limit.numerator
    return counts[KEY].assign(score=margin / np.maximum(total, 1), biased=biased)


def neighbourhood_entropy(
    counts: np.ndarray, neighbours: np.ndarray, definition: Definition = "two polarities"
) -> np.ndarray:
    """For each painting, the entropy of its neighbours' labels, pooled. NaN if they have none."""
    classes, base = ENTROPIES[definition]
    members = np.array([np.isin(EMOTIONS, labels) for labels in classes], dtype=float)
    pooled = (counts @ members.T)[neighbours].sum(axis=1)
    with np.errstate(invalid="ignore"):
        shares = pooled / pooled.sum(axis=1, keepdims=True)
    return np.asarray(special.entr(shares).sum(axis=1) / np.log(base))
