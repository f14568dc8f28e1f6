"""Choosing the training, validation and test images. A cell is one class in one group."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch

from fairrepro.data.groups import balancing_weights
from fairrepro.data.split_names import SPLITS
from fairrepro.errors import InputError
from fairrepro.nets.devices import send

#: Of each cell, for validation and again for testing, where nothing else decides.
_HELD_OUT_SHARE = 0.15


@dataclass(frozen=True)
class Sizes:
    """The images drawn for an imbalanced experiment. The validation set is as large as `test`."""

    train: int
    test: int


@dataclass(frozen=True)
class Split:
    """`rows` points into `stack`, which is on disk: bytes of shape (images, 3, side, side).

    For a `frozen` recipe, the stack holds embeddings.
    """

    stack: np.ndarray
    rows: np.ndarray
    target: np.ndarray
    group: np.ndarray
    classes: list[str]
    groups: list[str]

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, positions: np.ndarray, device: str) -> torch.Tensor:
        return send(torch.from_numpy(self.stack[self.rows[positions]]), device)

    def joined(self, other: "Split") -> "Split":
        """These images, and then those of another split of the same stack."""
        return replace(
            self,
            rows=np.concatenate([self.rows, other.rows]),
            target=np.concatenate([self.target, other.target]),
            group=np.concatenate([self.group, other.group]),
        )

    @property
    def cell(self) -> np.ndarray:
        return self.target * len(self.groups) + self.group

    def cells(self, **columns: np.ndarray) -> pd.DataFrame:
        """Each image's `label` and `group`, beside any other columns."""
        label = pd.Categorical.from_codes(self.target, self.classes)
        group = pd.Categorical.from_codes(self.group, self.groups)
        return pd.DataFrame({"label": label, "group": group, **columns})

    def balancing_weights(self) -> np.ndarray:
        """A weight for each image, with a mean of 1 and the same total in every cell."""
        return balancing_weights(self.cell, total=len(self))


def imbalanced(images: pd.DataFrame, alpha: float, wanted: Sizes, seed: int) -> pd.Series:
    """Each chosen row's split. In training, class k is `alpha` times commoner in group k.

    Validation and test sets are balanced, and don't depend on `alpha`.
    """
    classes, groups = (images[column].cat.categories for column in ("label", "group"))
    if (len(classes), len(groups)) != (2, 2):
        raise InputError(
            f"An imbalance needs two classes and two groups, not {len(classes)} and "
            f"{len(groups)}. Set alphas to [] to train on the images as they are."
        )
    train, held_out = wanted.train, wanted.test // 4
    minority = round(train / (2 * (alpha + 1)))
    if minority < 1:
        raise InputError(
            f"At α = {alpha:g}, {train:,} training images leave the small cells empty."
        )
    parts = []
    for (label, group), rows in _shuffled_cells(images, seed).items():
        usual = classes.get_loc(label) == groups.get_loc(group)
        sizes = [held_out, held_out, train // 2 - minority if usual else minority]
        if len(rows) < sum(sizes):
            raise InputError(
                f"α = {alpha:g} needs {sum(sizes):,} images of {label}, {group} ({sizes[2]:,} for "
                f"training and {2 * held_out:,} held out), and there are {len(rows):,}. "
                "Lower alphas, training_images or test_images."
            )
        parts.append(_deal(rows, sizes))
    return pd.concat(parts).sort_index()


def stratified(images: pd.DataFrame, seed: int) -> pd.Series:
    """Each row's split, with the data's own imbalance in all three."""
    parts = []
    for (label, group), rows in _shuffled_cells(images, seed).items():
        if len(rows) < len(SPLITS):
            raise InputError(
                f"Every class needs at least {len(SPLITS)} images in every group, and {label}, "
                f"{group} has {len(rows)}. Merge or leave out rare labels."
            )
        held_out = _held_out(rows)
        parts.append(_deal(rows, [held_out, held_out, len(rows) - 2 * held_out]))
    return pd.concat(parts).sort_index()


def as_listed(images: pd.DataFrame, seed: int) -> pd.Series:
    """The table's own splits. If it names no validation images, they are taken from training.

    A cell's only training image stays in training.
    """
    chosen = images["split"].copy()
    if not (chosen == "valid").any():
        for rows in _shuffled_cells(images[chosen == "train"], seed).values():
            chosen[rows[: _held_out(rows) if len(rows) > 1 else 0]] = "valid"
    return chosen


def _held_out(rows: np.ndarray) -> int:
    return max(1, round(_HELD_OUT_SHARE * len(rows)))


def _shuffled_cells(images: pd.DataFrame, seed: int) -> dict[tuple[str, str], np.ndarray]:
    random = np.random.default_rng(seed)
    return {
        (label, group): random.permutation(
            images.index[(images["label"] == label) & (images["group"] == group)]
        )
        for label in images["label"].cat.categories
        for group in images["group"].cat.categories
    }


def _deal(rows: np.ndarray, sizes: list[int]) -> pd.Series:
    """Test rows first, then validation and training."""
    return pd.Series(np.repeat(SPLITS[::-1], sizes), index=rows[: sum(sizes)])
