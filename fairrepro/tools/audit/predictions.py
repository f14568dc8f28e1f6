"""What is audited: each image's class and groups, and what each model made of it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Predictions:
    """Every column is categorical, has a value for each image, and spells the classes alike."""

    truth: pd.Series
    groups: pd.DataFrame
    #: A column for each model.
    models: pd.DataFrame
    #: For each zero-shot model, a column for each wording. The first is the audited one.
    wordings: dict[str, pd.DataFrame] = field(default_factory=dict)
    #: What the report's reader should know about the images. They name no file.
    notes: list[str] = field(default_factory=list)
    #: The user's files that these came from, which writing the report must leave in place.
    sources: list[Path] = field(default_factory=list)

    def correct(self, predicted: pd.Series) -> np.ndarray:
        """For each image, whether this column has its class."""
        codes = predicted.cat.set_categories(self.truth.cat.categories).cat.codes
        return np.asarray(codes.to_numpy() == self.truth.cat.codes.to_numpy())
