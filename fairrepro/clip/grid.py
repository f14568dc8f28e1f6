"""Comparing models from their counts by class, which is all that was published."""

import numpy as np
import pandas as pd

from fairrepro.intervals import Estimate, change_in_largest, from_draws
from fairrepro.metrics import resample_cells, shortfalls

#: A model, a task and a prompt set.
Condition = tuple[str, str, str]


class Grid:
    """Draws hold the observed value and then its resamples, to combine with `intervals`.

    Published tables don't say which images were wrong, so every row is resampled on its own. Models
    tend to fail on the same images, which makes these intervals wider than paired ones.
    """

    def __init__(self, counts: pd.DataFrame) -> None:
        self.counts = counts.sort_values("group", kind="stable", ignore_index=True)
        correct, images = self.counts["correct"], self.counts["images"]
        self._recalls = resample_cells(np.column_stack([images - correct, correct]))[..., 1]
        self._rows = self.counts.groupby(["model", "task", "prompts"]).indices

    def __contains__(self, condition: Condition) -> bool:
        return condition in self._rows

    def recalls(self, model: str, task: str, prompts: str) -> pd.DataFrame:
        """One column a class."""
        rows = self._rows[model, task, prompts]
        return pd.DataFrame(self._recalls[:, rows], columns=self.counts["group"].iloc[rows])

    def accuracy(self, model: str, task: str, prompts: str) -> np.ndarray:
        rows = self._rows[model, task, prompts]
        images = self.counts["images"].to_numpy()[rows]
        return np.asarray(self._recalls[:, rows] @ images / images.sum())

    def accuracy_change(self, before: Condition, after: Condition) -> Estimate:
        return from_draws(self.accuracy(*after) - self.accuracy(*before))

    def gap_change(self, before: Condition, after: Condition) -> Estimate:
        """The gap after minus the gap before. Subtracting draws of gaps would mishandle ties."""
        old, new = (shortfalls(self.recalls(*each).to_numpy()) for each in (before, after))
        return change_in_largest(old, new)

    def absolute_gdif_change(self, before: Condition, after: Condition) -> Estimate:
        """The same for |GDif|, which is twice the gap between the two genders."""
        return Estimate(*(2 * end for end in self.gap_change(before, after)))
