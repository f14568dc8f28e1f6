"""Statistics of the 28 fine emotions, from the tables that the classifier's units record."""

import numpy as np
import pandas as pd
from scipy import special

from fairrepro.data.goemotions import EMOTIONS
from fairrepro.intervals import Estimate, from_draws

MIXES = ["v1", "Combined"]
DRAWS = 4000
_PAIRS = np.triu_indices(len(EMOTIONS), 1)


def f1_scores(answers: pd.DataFrame) -> tuple[pd.DataFrame, Estimate, Estimate]:
    """Each emotion's F1, the F1 over all labels, and the mean over emotions.

    `answers` has `truth` and `predicted`, with a bit an emotion. Intervals are over comments.
    """
    truth, predicted = (
        answers[column].to_numpy()[:, None] >> np.arange(len(EMOTIONS)) & 1
        for column in ("truth", "predicted")
    )
    # The first row of weights is the test set as it is, and the rest resample its comments.
    resamples = np.random.default_rng(0).exponential(size=(1000, len(truth)))
    weights = np.vstack([np.ones(len(truth)), resamples])
    hits, sizes = weights @ (2.0 * truth * predicted), weights @ (1.0 * truth + predicted)
    table = pd.DataFrame(
        {"emotion": EMOTIONS, "comments": truth.sum(axis=0), "f1": hits[0] / sizes[0]}
    )
    micro, macro = hits.sum(axis=1) / sizes.sum(axis=1), (hits / sizes).mean(axis=1)
    return table, from_draws(micro), from_draws(macro)


def means(summaries: pd.DataFrame) -> pd.DataFrame:
    """Each emotion's mean probability, in a column a `mix`."""
    return summaries.pivot(index="emotion", columns="mix", values="mean").loc[EMOTIONS, MIXES]


def correlations(summaries: pd.DataFrame, by: str = "mix") -> pd.DataFrame:
    """A row for each pair of emotions, `first` and `second`, and a column a value of `by`."""
    first, second = np.array(EMOTIONS)[np.array(_PAIRS)]
    matrices = summaries.groupby(by, sort=False)[EMOTIONS]
    values = {name: matrix.to_numpy()[_PAIRS] for name, matrix in matrices}
    return pd.DataFrame({"first": first, "second": second, **values})


def sampling_errors(summaries: pd.DataFrame) -> np.ndarray:
    """Draws of the errors that a sample of captions leaves in `means`: (draws, emotions, mixes)."""
    random, errors = np.random.default_rng(0), []
    for name in MIXES:
        rows = summaries[summaries["mix"] == name]
        centre = np.zeros(len(EMOTIONS))
        scaled = random.multivariate_normal(centre, rows[EMOTIONS], DRAWS, check_valid="ignore")
        errors.append(scaled * rows["error"].to_numpy())
    return np.stack(errors, axis=-1)


def evenness_gain(probabilities: pd.DataFrame, errors: np.ndarray) -> Estimate:
    """The entropy of the mean probabilities, scaled to 1, in Combined minus v1."""
    draws = (probabilities[MIXES].to_numpy() + np.insert(errors, 0, 0, axis=0)).clip(0)
    shares = draws / draws.sum(axis=1, keepdims=True)
    evenness = special.entr(shares).sum(axis=1) / np.log(len(EMOTIONS))
    return from_draws(evenness[:, 1] - evenness[:, 0])
