"""How one-sided a painting's labels are, and those of its neighbourhood."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy import special

from fairrepro.artemis.annotations import as_emotions
from fairrepro.artemis.corpus import Mix
from fairrepro.artemis.emotions import ELSE, EMOTIONS, POLARITIES
from fairrepro.data.wikiart import KEY
from fairrepro.errors import InputError, unknown
from fairrepro.intervals import Estimate, proportion

Reading = Literal["all labels", "polar labels", "positive only", "else is negative"]
#: From the positive, negative and other counts to the score's numerator and denominator.
Formula = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def all_labels(
    positive: np.ndarray, negative: np.ndarray, other: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The score's numerator and denominator, from each painting's counts."""
    return positive - negative, positive + negative + other


#: The summary lacks the score's formula, so these are our readings of it.
READINGS: dict[str, Formula] = {
    "all labels": all_labels,
    "polar labels": lambda positive, negative, _: (positive - negative, positive + negative),
    "positive only": lambda positive, negative, other: (
        np.maximum(positive - negative, 0),
        positive + negative + other,
    ),
    "else is negative": lambda positive, negative, other: (
        positive - negative - other,
        positive + negative + other,
    ),
}
Definition = Literal["two polarities", "three groups in nats", "three groups", "nine labels"]
#: Nor does it define the entropy, so these are candidates.
ENTROPIES: tuple[Definition, ...] = get_args(Definition)
#: The positive, the negative and the other labels.
Grouping = Mapping[str, list[str]]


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


def polarities(counts: pd.DataFrame, grouping: Grouping = POLARITIES) -> pd.DataFrame:
    """From a column an emotion to the positive, negative and other totals."""
    return pd.DataFrame({name: counts[labels].sum(axis=1) for name, labels in grouping.items()})


def polarity_shares(counts: pd.DataFrame) -> pd.DataFrame:
    """`polarities`, as shares of each row."""
    totals = polarities(counts)
    return totals.div(totals.sum(axis=1), axis=0)


def polar_shares(v1: pd.Series, polar: int, labelled: int, declined: int) -> pd.DataFrame:
    """The share of labels that are positive or negative, in a row for each mix.

    `v1` counts each emotion. Contrastive has `labelled` answers, of which `polar` are positive or
    negative, and `declined` answers of "No image available". A column is a way to count those.
    """
    v1_share = 1 - v1[ELSE] / v1.sum()

    def share(from_v1: int, answers: int) -> Estimate:
        return proportion(round(v1_share * from_v1 + polar), from_v1 + answers)

    ways = {"left out": labelled, "counted as neither": labelled + declined}
    return pd.DataFrame(
        {
            way: {"Combined": share(answers, answers), "union": share(v1.sum(), answers)}
            for way, answers in ways.items()
        }
    )


def emotional_scores(
    annotations: pd.DataFrame, reading: Reading | Formula = "all labels", threshold: float = 0.3
) -> pd.DataFrame:
    """One row a painting: `art_style, painting, score, biased`. Takes annotations or histograms.

    `reading` is a name, or a function from the positive, negative and other counts to the score's
    numerator and denominator.
    """
    counts = annotations if set(EMOTIONS) <= set(annotations) else histograms(annotations)
    return counts[KEY].assign(**one_sidedness(polarities(counts), reading, threshold))


def one_sidedness(
    totals: pd.DataFrame, reading: Reading | Formula = "all labels", threshold: float = 0.3
) -> dict[str, np.ndarray]:
    """Each row's `score`, and whether it is `biased`, from its three `polarities`."""
    if not (callable(reading) or reading in READINGS):
        raise unknown("reading", reading, READINGS)
    formula = reading if callable(reading) else READINGS[reading]
    margin, total = formula(*totals.to_numpy().T)
    # Whole numbers, so that a score of exactly 0.3 is never taken to be above it.
    limit = Fraction(threshold).limit_denominator(10**6)
    biased = np.abs(margin) * limit.denominator > total * limit.numerator
    return {"score": margin / np.where(total, total, 1), "biased": biased}


def neighbourhood_entropy(
    counts: np.ndarray,
    neighbours: np.ndarray,
    definition: Definition = "two polarities",
    grouping: Grouping = POLARITIES,
) -> np.ndarray:
    """For each painting, the entropy of its neighbours' labels, pooled. NaN if they have none.

    `counts` has a column for each label of `grouping`. "Nine labels" keeps them all apart.
    """
    groups = list(grouping.values())
    columns = [label for group in groups for label in group]
    # Each definition's classes, and the base of its logarithm.
    classes, base = {
        "two polarities": (groups[:2], 2.0),
        "three groups in nats": (groups, np.e),
        "three groups": (groups, 3.0),
        "nine labels": ([[label] for label in columns], len(columns)),
    }[definition]
    members = np.array([np.isin(columns, labels) for labels in classes], dtype=float)
    pooled = (counts @ members.T)[neighbours].sum(axis=1)
    with np.errstate(invalid="ignore"):
        shares = pooled / pooled.sum(axis=1, keepdims=True)
    return np.asarray(special.entr(shares).sum(axis=1) / np.log(base))
