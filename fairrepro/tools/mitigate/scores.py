"""From the methods' answers on one split to their scores, and to their changes from plain.

A cell is one class in one group. Images of no group count only in accuracy, unless none has a
group: then each class is a cell.
"""

import numpy as np
import pandas as pd
from scipy import special

from fairrepro import metrics
from fairrepro.intervals import TAIL, Estimate, proportion, smallest_proportion
from fairrepro.metrics.odds import odds_from_counts

PLAIN = "plain"
_CONFIDENCE_BANDS = [0, 0.6, 0.8, 0.95, 1]


def cell_counts(answers: pd.DataFrame) -> pd.DataFrame:
    """One method's `images` and `correct` ones, indexed by `truth` and any `group`."""
    right = answers["prediction"] == answers["truth"]
    cells = right.groupby(_cell_columns(answers), observed=True)
    return cells.agg(images="size", correct="sum")


def cell_names(cells: pd.DataFrame) -> pd.Series:
    return cells.index.to_frame().astype(str).agg(" · ".join, axis=1)


def scores(answers: pd.DataFrame) -> pd.DataFrame:
    """A row a method: `accuracy`, its `balanced` mean and `worst` by cell, and equalized `odds`."""
    rows = {}
    for name, own in answers.groupby("name", sort=False):
        cells = cell_counts(own)
        correct, images = cells["correct"].to_numpy(), cells["images"].to_numpy()
        compared = _comparable(cells)
        rows[name] = {
            "accuracy": proportion(int((own["prediction"] == own["truth"]).sum()), len(own)),
            "balanced": _mean_share(correct, images),
            "worst": smallest_proportion(correct, images),
        }
        if compared is not None:
            rows[name]["odds"] = odds_from_counts(correct[compared], images[compared])
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("name")


def changes(answers: pd.DataFrame) -> pd.DataFrame:
    """Each other method's `accuracy`, `balanced` and `odds` minus plain's, on the same images.

    Each method is another chance to beat plain by luck, so they share the intervals' tails.
    """
    others = [name for name in answers["name"].unique() if name != PLAIN]
    tail = TAIL / len(others)
    right = answers["prediction"] == answers["truth"]
    images = answers[answers["name"] == PLAIN].reset_index(drop=True)
    before = right[answers["name"] == PLAIN].to_numpy()
    rows = {}
    for name in others:
        after = right[answers["name"] == name].to_numpy()
        outcomes = pd.DataFrame(np.eye(4, dtype=int)[before + 2 * after])
        cells = outcomes.groupby(_cell_columns(images), observed=True).sum()
        rows[name] = {
            "accuracy": _mean_change(outcomes.sum().to_numpy()[None], tail),
            "balanced": _mean_change(cells.to_numpy(), tail),
        }
        if (compared := _comparable(cells)) is not None:
            rows[name]["odds"] = _odds_change(cells.to_numpy(), compared, tail)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("name")


def calibration(answers: pd.DataFrame) -> pd.DataFrame:
    """For bands of one method's probability: `images`, the mean `stated`, and the share `right`."""
    right = answers["prediction"] == answers["truth"]
    bands = pd.cut(answers["probability"].astype(float), _CONFIDENCE_BANDS)
    rows = {
        band: {
            "images": len(own),
            "stated": float(own["probability"].mean()),
            "right": proportion(int(right[own.index].sum()), len(own)),
        }
        for band, own in answers.groupby(bands, observed=True)
    }
    return pd.DataFrame(list(rows.values()), index=list(rows))


def _cell_columns(answers: pd.DataFrame) -> list[pd.Series]:
    has_groups = answers["group"].notna().any()
    return [answers["truth"], answers["group"]] if has_groups else [answers["truth"]]


def _comparable(cells: pd.DataFrame) -> np.ndarray | None:
    """The cells' positions by class and group, for the groups that have every class, if two do."""
    if cells.index.nlevels == 1:
        return None
    index = cells.index.remove_unused_levels()
    positions = pd.Series(range(len(cells)), index).unstack().dropna(axis=1)
    return positions.to_numpy(int) if positions.shape[1] > 1 else None


def _mean_share(correct: np.ndarray, images: np.ndarray) -> Estimate:
    """The mean of the cells' shares. Two more images right and two wrong are spread over them."""
    extra = 2 / len(images)
    shares = (correct + extra) / (images + 2 * extra)
    error = np.sqrt((shares * (1 - shares) / (images + 2 * extra)).sum()) / len(images)
    margin = -special.ndtri(TAIL) * error
    value, centre = float((correct / images).mean()), shares.mean()
    low, high = np.clip([centre - margin, centre + margin], 0, 1)
    return Estimate(value, float(min(low, value)), float(max(high, value)))


def _mean_change(outcomes: np.ndarray, tail: float) -> Estimate:
    """The mean over cells of the paired change in accuracy.

    A row of `outcomes` counts a cell's images that are right in neither, only before, only after
    and in both. The variance is McNemar's, which holds for cells of any size, with one more image
    changing each way.
    """
    weights = 1 / (len(outcomes) * outcomes.sum(axis=1))
    lost, gained = outcomes[:, 1], outcomes[:, 2]
    value = float(weights @ (gained - lost))
    margin = float(-special.ndtri(tail) * np.sqrt(weights**2 @ (lost + gained + 2 / len(outcomes))))
    return Estimate(value, max(value - margin, -1.0), min(value + margin, 1.0))


def _odds_change(outcomes: np.ndarray, compared: np.ndarray, tail: float) -> Estimate:
    shares = metrics.resample_cells(outcomes)[:, compared]
    before, after = shares[..., 1] + shares[..., 3], shares[..., 2] + shares[..., 3]
    value, *draws = metrics.odds_gap(after) - metrics.odds_gap(before)
    low, high = np.quantile(draws, [tail, 1 - tail])
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))
