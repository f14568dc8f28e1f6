"""Comparing models and prompts from their answers on the same images."""

import pandas as pd

from fairrepro import metrics
from fairrepro.clip.grid import Condition
from fairrepro.intervals import Estimate


class Paired:
    """`Grid`'s comparisons, made image by image, which gives tighter intervals.

    `predictions` has a row for each `CLIP model` and image, with the image's labels and a column
    `task|set|top-1` for each prompt set.
    """

    def __init__(self, predictions: pd.DataFrame) -> None:
        self.by_model = {
            model: rows.reset_index(drop=True)
            for model, rows in predictions.groupby("CLIP model", sort=False)
        }
        self.people = next(iter(self.by_model.values()))

    def __contains__(self, condition: Condition) -> bool:
        return condition[0] in self.by_model

    def predicted(self, model: str, task: str, prompts: str) -> pd.Series:
        return self.by_model[model][f"{task}|{prompts}|top-1"]

    def accuracy_change(self, before: Condition, after: Condition) -> Estimate:
        truth = self.people[before[1]]
        return metrics.accuracy_change(truth, self.predicted(*before), self.predicted(*after))

    def gap_change(self, before: Condition, after: Condition) -> Estimate:
        """The change in the gap between the task's own classes."""
        truth = self.people[before[1]]
        return metrics.gap_change(truth, self.predicted(*before), self.predicted(*after), truth)

    def absolute_gdif_change(self, before: Condition, after: Condition) -> Estimate:
        return Estimate(*(2 * end for end in self.gap_change(before, after)))
