"""A reader's files as the units see them, and the speakers' training and test sets."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from fairrepro.artemis.annotations import named_like, read_annotations
from fairrepro.artemis.words import Vocabulary, tokenise
from fairrepro.data.labelled import LabelledImages
from fairrepro.data.wikiart import KEY
from fairrepro.io.files import file_digest, value_digest

#: `Combined` is half and half, and `union` is everything.
Mix = Literal["v1", "Contrastive", "Combined", "union"]
C40_CAPTIONS = 40
_SPLITS = {"train": 0.85, "valid": 0.90, "test": 1.0}
_PURPOSES: dict[Literal["train", "valid"], str] = {"train": "training", "valid": "validation"}
_MIN_WORDS = 5


@dataclass(frozen=True)
class Table:
    """One of ArtEmis's files. `locate` may download it."""

    name: str
    locate: Callable[[], Path]
    download_bytes: int = 0

    @cached_property
    def identity(self) -> dict[str, str]:
        return {"digest": file_digest(self.locate())}

    @cached_property
    def annotations(self) -> pd.DataFrame:
        return read_annotations(self.locate())


@dataclass(frozen=True)
class Pooled:
    """Annotations that were put together from several files, or from a part of one."""

    name: str
    annotations: pd.DataFrame
    download_bytes: int = 0

    @cached_property
    def identity(self) -> dict[str, str]:
        rows = hashlib.sha256(self.annotations.to_csv().encode()).hexdigest()
        return {"digest": value_digest([rows, self.annotations.attrs])}


Release = Table | Pooled


def mix(rows: pd.DataFrame, name: Mix, seed: int) -> pd.DataFrame:
    """The rows of one data set, from a table whose `release` is v1 or Contrastive."""
    if name in ("v1", "Contrastive"):
        return rows[rows["release"] == name]
    if name == "union":
        return rows
    sizes = [np.count_nonzero(rows["release"] == release) for release in ("v1", "Contrastive")]
    return rows.groupby("release").sample(min(sizes), random_state=seed).sort_index()


def lottery(names: pd.Series, seed: int) -> np.ndarray:
    """A number from 0 to 1 for each name, whatever the order or the other names."""
    digests = (hashlib.sha256(f"{seed} {name}".encode()).digest() for name in names)
    return np.array([int.from_bytes(digest[:6]) / 2**48 for digest in digests])


@dataclass(frozen=True)
class Captions:
    """Both releases' captions of `paintings`, split by picture, so that no copy of one can leak.

    `rows` has `image`, a position in `paintings`, with `release, emotion, text` and `split`.
    """

    rows: pd.DataFrame
    paintings: LabelledImages
    seed: int
    name: str = "the captions"
    download_bytes: int = 0

    @classmethod
    def join(
        cls, v1: pd.DataFrame, contrastive: pd.DataFrame, paintings: LabelledImages, seed: int
    ) -> "Captions":
        both = pd.concat([v1.assign(release="v1"), contrastive.assign(release="Contrastive")])
        rows = named_like(both, paintings.labels).merge(
            paintings.labels[KEY].reset_index(names="image"), on=KEY
        )
        rows["text"] = tokenise(rows["utterance"].tolist())
        pictures = pd.Series(paintings.digests)
        draws = np.searchsorted(list(_SPLITS.values()), lottery(pictures, seed), "right")
        split = pd.Series(np.array(list(_SPLITS))[draws])
        counts = np.bincount(rows.loc[rows["release"] == "v1", "image"], minlength=len(pictures))
        split[pictures.isin(pictures[counts >= C40_CAPTIONS])] = "C40"
        rows["split"] = split[rows["image"]].to_numpy()
        kept = rows.loc[rows["text"] != "", ["image", "release", "emotion", "text", "split"]]
        return cls(kept.reset_index(drop=True), paintings, seed)

    @cached_property
    def identity(self) -> dict[str, str]:
        rows = hashlib.sha256(self.rows.to_csv().encode()).hexdigest()
        return {"digest": value_digest([rows, self.paintings.identity, self.seed])}

    @cached_property
    def learnable(self) -> pd.DataFrame:
        """The training and validation rows, without very short and very long captions."""
        lengths = self.rows["text"].str.count(" ") + 1
        longest = lengths[self.rows["split"] == "train"].quantile(0.95)
        return self.rows[
            self.rows["split"].isin(["train", "valid"]) & lengths.between(_MIN_WORDS, longest)
        ]

    def vocabulary(self, min_count: int) -> Vocabulary:
        """One for every training set, as in the authors' code."""
        return Vocabulary(self.part("union", "train")["text"], min_count)

    def part(self, name: Mix, split: Literal["train", "valid"]) -> pd.DataFrame:
        return mix(self.learnable[self.learnable["split"] == split], name, self.seed)

    def test_sets(self) -> dict[str, pd.DataFrame]:
        """The references of each test set that has any. Every speaker is scored against these."""
        test, crowded = (self.rows[self.rows["split"] == split] for split in ("test", "C40"))
        sets = {
            "v1": mix(test, "v1", self.seed),
            "Combined": mix(test, "Combined", self.seed),
            "C40": mix(crowded, "v1", self.seed),
        }
        return {name: rows for name, rows in sets.items() if len(rows)}

    def lacks(self, mixes: list[Mix]) -> list[str]:
        """The sets that training on these would need, and that have no captions."""
        needed = {
            f"{name} for {purpose}": self.part(name, split)
            for name in mixes
            for split, purpose in _PURPOSES.items()
        }
        empty = [name for name, rows in needed.items() if rows.empty]
        return empty + ["Combined for testing"] * ("Combined" not in self.test_sets())
