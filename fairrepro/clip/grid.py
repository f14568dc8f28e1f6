"""Comparing models from their counts by class, whether published or measured."""

import numpy as np
import pandas as pd

from fairrepro.metrics import gap_of, resample_cells


class Grid:
    """Each method returns the observed value and then its resamples, to combine with `intervals`.

    Published tables don't say which images were wrong, so every row is resampled on its own. Models
    tend to fail on the same images, which makes these intervals wider than paired ones.
    """

    def __init__(self, counts: pd.DataFrame) -> None:
        self.counts = counts.sort_values("group", kind="stable", ignore_index=True)
        correct, images = self.counts["correct"], self.counts["images"]
        self._recalls = resample_cells(np.column_stack([images - correct, correct]))[..., 1]
        self._rows = self.counts.groupby(["model", "task", "prompts"]).indices

    def __contains__(self, condition: tuple[str, str, str]) -> bool:
        return condition in self._rows

    def recalls(self, model: str, task: str, prompts: str) -> pd.DataFrame:
        """One column a class."""
        rows = self._rows[model, task, prompts]
        return pd.DataFrame(self._recalls[:, rows], columns=self.counts["group"].iloc[rows])

    def accuracy(self, model: str, task: str, prompts: str) -> np.ndarray:
        rows = self._rows[model, task, prompts]
        images = self.counts["images"].to_numpy()[rows]
        return np.asarray(self._recalls[:, rows] @ images / images.sum())

    def gap(self, model: str, task: str, prompts: str) -> np.ndarray:
        return gap_of(self.recalls(model, task, prompts).to_numpy())

    def absolute_gdif(self, model: str, prompts: str) -> np.ndarray:
        recalls = self.recalls(model, "gender", prompts)
        return np.asarray((recalls["Male"] - recalls["Female"]).abs())
