"""The images to learn from, and which of them train, validate and test."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairrepro.data.labelled import LabelledImages
from fairrepro.data.own import NOT_GIVEN
from fairrepro.errors import InputError, list_some

FOLDS = 5
TEST_SHARE = 0.2
#: A smaller group can't be measured, and reweighting would let its few images steer the model.
FEWEST_IN_GROUP = 10
#: With two, each fold's model has seen the class.
_FEWEST_IN_CLASS = 2


@dataclass(frozen=True)
class Task:
    """Images, the column of their class, and any columns of groups, which combine into one."""

    listed: LabelledImages
    truth: str
    groups: tuple[str, ...] = ()
    #: Decides the folds, and the test images where the data set names none.
    seed: int = 0

    @property
    def name(self) -> str:
        by = f" by {' and '.join(self.groups)}" if self.groups else ""
        return f"{self.listed.name}: {self.truth}{by}, split {self.seed}"

    @property
    def download_bytes(self) -> int:
        return self.listed.download_bytes

    @property
    def identity(self) -> dict[str, Any]:
        return self.images.identity

    @cached_property
    def images(self) -> LabelledImages:
        """Each picture once, so that none is both learned and scored."""
        return self.listed.without_copies()

    @property
    def test_origin(self) -> str:
        """Whether the test images are the data set's `test` or `valid` ones, or were `drawn`."""
        given = set(self.images.labels.get("split", []))
        return next((split for split in ("test", "valid") if split in given), "drawn")

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row an image: `file, truth, group, split` and, for training images, their `fold`.

        `group` is blank without groups, where it isn't given, and where it is too small.
        """
        labels = self.images.labels
        table = labels[["file"]].assign(truth=labels[self.truth].cat.remove_unused_categories())
        table["group"] = self._combined_groups()
        table["split"] = labels["split"].astype(str) if "split" in labels else "train"
        cells = table.sample(frac=1, random_state=self.seed).groupby(
            ["truth", "group"], observed=True, dropna=False
        )
        if self.test_origin == "drawn":
            tested = cells.cumcount() < (TEST_SHARE * cells["file"].transform("size")).round()
            table.loc[tested.index[tested], "split"] = "test"
        elif self.test_origin == "valid":
            table["split"] = table["split"].replace("valid", "test")
        # Dealt cell by cell, so that every fold has its share of each.
        order = cells.ngroup().sort_values(kind="stable").index
        training = order[table.loc[order, "split"] == "train"]
        table["fold"] = pd.Series(np.arange(len(training)) % FOLDS, training, dtype="Int8")
        self._check(table)
        return table

    def _combined_groups(self) -> pd.Series:
        labels = self.images.labels
        if not self.groups:
            return pd.Series(pd.Categorical([None] * len(labels), pd.Index([], dtype=str)))
        first, *others = (labels[column].astype(str) for column in self.groups)
        names = first.str.cat(others, sep=", ") if others else first
        names = names.mask((labels[list(self.groups)] == NOT_GIVEN).any(axis=1))
        return names.where(names.map(names.value_counts()) >= FEWEST_IN_GROUP).astype("category")

    def _check(self, table: pd.DataFrame) -> None:
        training = table[table["split"] == "train"]
        sizes = training["truth"].value_counts(sort=False)
        if len(sizes) < 2:
            raise InputError(f"Every image has the class {sizes.index[0]}. Two are needed.")
        if len(rare := sizes.index[sizes < _FEWEST_IN_CLASS]):
            raise InputError(
                f"Each class needs {_FEWEST_IN_CLASS} training images, not counting copies of "
                f"other images. There are fewer for {list_some(rare)}."
            )
        if not (table["split"] == "test").any():
            raise InputError("There are too few images to spare any for testing. Add some.")
        if self.groups and training["group"].nunique() < 2:
            raise InputError(
                f"The training images need two groups of {' and '.join(self.groups)}, each with "
                f"{FEWEST_IN_GROUP} images in all. Merge small groups, or leave the groups out."
            )
