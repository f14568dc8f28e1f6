"""A data set as training sees it: pixels, class labels and, if they are known, bias labels."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from fairrepro.data.groups import balancing_weights
from fairrepro.errors import InputError
from fairrepro.run.units import Source

ALIGNED, CONFLICTING, UNKNOWN = "aligned", "conflicting", "unknown"


@dataclass(frozen=True)
class Split:
    """`pixels` is bytes of shape (images, 3, side, side), or a frozen encoder's embeddings.

    `bias` numbers the values of the bias attribute, and `usual[c]` is class `c`'s commonest.
    """

    pixels: np.ndarray
    target: np.ndarray
    classes: list[str]
    bias: np.ndarray | None = None
    usual: np.ndarray | None = None
    files: list[str] | None = None

    def __len__(self) -> int:
        return len(self.target)

    def groups(self) -> pd.DataFrame:
        """Each image's `label`, and its `group`: aligned, conflicting or unknown."""
        group = np.full(len(self), UNKNOWN)
        if self.bias is not None and self.usual is not None:
            group = np.where(self.bias == self.usual[self.target], ALIGNED, CONFLICTING)
        label = pd.Categorical.from_codes(self.target, self.classes)
        return pd.DataFrame({"label": label, "group": pd.Categorical(group)})

    def balancing_chances(self) -> np.ndarray:
        """A probability for each image that gives every class and bias value the same total."""
        if self.bias is None:
            raise InputError("reweighting needs a bias label for every training image.")
        return balancing_weights(self.target * (self.bias.max() + 1) + self.bias, total=1)

    def is_balanced(self) -> bool:
        """Whether every class has every bias value, and no such group is 1.5 times another."""
        if self.bias is None:
            return False
        counts = pd.crosstab(self.target, self.bias).to_numpy()
        complete = len(counts) == len(self.classes) and counts.shape[1] > 1
        return bool(complete and counts.max() < 1.5 * counts.min())


class BiasedData(Source, Protocol):
    def load(self, percent: float | None, seed: int) -> dict[str, Split]:
        """`train`, and `valid` and `test` where there are any."""
