"""Images in files: the authors' four releases, and the reader's own."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrepro.data.labelled import LabelledImages
from fairrepro.data.own import read_labels
from fairrepro.data.stacks import image_stack
from fairrepro.debias.splits import Split
from fairrepro.errors import InputError, list_some
from fairrepro.io.files import value_digest
from fairrepro.io.images import list_images
from fairrepro.io.spelling import composed
from fairrepro.nets.frozen import FrozenEncoder, embedding_seconds

_COLUMNS = ["file", "label", "bias"]
_USUAL = {"train": ["{p}/align", "{p}/conflict"], "valid": ["{p}/valid"], "test": ["test"]}
#: The folders of each split in the authors' releases. `{p}` is `1pct` and the like.
RELEASES = {
    "cmnist": _USUAL,
    "dogs_and_cats": _USUAL,
    "bffhq": _USUAL | {"valid": ["valid"]},
    "bar": {"train": ["train/align", "train/conflict/{p}"], "valid": ["valid"], "test": ["test"]},
}


@dataclass(frozen=True)
class ImageFolders:
    """A release at one `percent`, or with `layout` "folders" the reader's folder or table."""

    folder: Path
    layout: str
    side: int
    percent: float | None = None
    #: The reader's table of `file, bias`.
    bias_labels: Path | None = None
    #: The column of the reader's table that holds the class.
    target: str | None = None
    #: With one, the networks read its embeddings, and `side` is only that of the examples shown.
    encoder: FrozenEncoder | None = None

    @property
    def name(self) -> str:
        title = "your images" if self.layout == "folders" else f"{self.layout} at {self.percent:g}%"
        return (
            f"{title}, through {self.encoder.name}" if self.encoder else f"{title}, {self.side} px"
        )

    @property
    def download_bytes(self) -> int:
        return self.encoder.download_bytes if self.encoder else 0

    @property
    def embedding_seconds(self) -> float:
        return sum(embedding_seconds(self.encoder, images) for images in self._images.values())

    @cached_property
    def identity(self) -> dict[str, Any]:
        parts = {split: images.identity for split, images in self._images.items()}
        if self.encoder:
            parts["encoder"] = dict(self.encoder.identity)
        return {"images": sum(map(len, self._images.values())), "digest": value_digest(parts)}

    def load(self, percent: float | None, seed: int) -> dict[str, Split]:
        """The splits, which the folders fix: neither argument changes them."""
        tables = {split: images.labels for split, images in self._images.items()}
        classes = sorted(set(tables["train"]["label"]))
        values, usual = self._bias_values(tables, classes)
        return {
            split: Split(
                image_stack([self._images[split]], self.side),
                pd.Index(classes).get_indexer(table["label"]),
                classes,
                values.get_indexer(table["bias"]) if table["bias"].notna().all() else None,
                usual,
                table["file"].tolist(),
            )
            for split, table in tables.items()
        }

    def embedded(self, splits: dict[str, Split], device: str) -> dict[str, Split]:
        """The splits, with the encoder's embeddings in place of pixels if there is one."""
        if not (encoder := self.encoder):
            return splits
        return {
            name: replace(split, pixels=encoder.embed(self._images[name], device))
            for name, split in splits.items()
        }

    def _bias_values(
        self, tables: dict[str, pd.DataFrame], classes: list[str]
    ) -> tuple[pd.Index, np.ndarray | None]:
        """The values of the bias attribute, and the position of each class's usual one."""
        seen = {value for table in tables.values() for value in table["bias"].dropna()}
        values = pd.Index(
            [*classes, *sorted(seen - set(classes))] if self.layout in RELEASES else sorted(seen)
        )
        if self.layout in RELEASES:
            return values, np.arange(len(classes))
        if not seen:
            return values, None
        counts = pd.crosstab(tables["train"]["label"], tables["train"]["bias"])
        if unlabelled := sorted(set(classes) - set(counts.index)):
            raise InputError(
                f"{self.bias_labels or self.folder} must give the bias of some training images of "
                f"each class, to show which is usual. It has none for {list_some(unlabelled)}."
            )
        return values, values.get_indexer(counts.loc[classes].idxmax(axis=1))

    @property
    def left_out(self) -> list[str]:
        """Among a reader's own images, the files that are copies of another."""
        return self._own_images.copies

    @property
    def omissions(self) -> str:
        """Sentences that count every file of the reader's that was left out."""
        return self._own_images.omissions

    @cached_property
    def _images(self) -> dict[str, LabelledImages]:
        splits = self._list_own() if self.layout == "folders" else self._list_release()
        classes = set(splits["train"].labels["label"])
        if len(classes) < 2:
            raise InputError(f"{self.folder} needs training images of two or more classes.")
        for split, images in splits.items():
            if unseen := set(images.labels["label"]) - classes:
                raise InputError(
                    f"Class {list_some(sorted(unseen))} is in {split} but not in train."
                )
        return splits

    def _list_release(self) -> dict[str, LabelledImages]:
        splits = {}
        for split, patterns in RELEASES[self.layout].items():
            rows = []
            for pattern in patterns:
                folder = self.folder / pattern.format(p=f"{self.percent:g}pct")
                if not (paths := list_images(folder)):
                    raise InputError(f"The {self.layout} release should have images in {folder}.")
                rows += [self._parse(path, aligned=pattern.endswith("align")) for path in paths]
            load = partial(pd.DataFrame, rows, columns=_COLUMNS)
            splits[split] = LabelledImages(split, self.folder, load)
        return splits

    def _parse(self, path: Path, *, aligned: bool) -> tuple[str, str, str]:
        if not (match := re.search(r"_(\d+)_(-?\d+)$", path.stem)):
            raise InputError(f"The name of {path} should end in _LABEL_BIAS, such as _3_7.")
        label, bias = match.groups()
        if self.layout == "bar":
            # BAR has no labels for places. Only its training folders tell usual ones from others.
            bias = label if aligned else "other"
        return path.relative_to(self.folder).as_posix(), label, bias

    def _list_own(self) -> dict[str, LabelledImages]:
        images = self._own_images
        splits = images.labels["split"]
        return {
            split: images.rows(np.flatnonzero(splits == split), split)
            for split in sorted(splits.unique())
        }

    @cached_property
    def _own_images(self) -> LabelledImages:
        """A reader's images without copies, with `label`, `bias` and `split`."""
        if any(self.folder.glob("[0-9]*pct")) or any(self.folder.glob("train/conflict/*pct")):
            raise InputError(
                f"{self.folder} looks like a release. Set dataset to one of {list_some(RELEASES)}."
            )
        listing = read_labels(self.folder, self.target, optional=["bias"], max_labels=None)
        listed = listing.images().labels
        table = listed[["file"]].assign(
            label=listed[listing.target].astype(str),
            bias=self._read_bias(listed),
            split=listed.get("split", "train"),
        )
        self._check_bias(table)
        if "train" not in set(table["split"]):
            raise InputError(f"{self.folder} has no training images.")
        images = replace(listing, labels=table).images().without_copies()
        if lost := _training_classes(table) - _training_classes(images.labels):
            raise InputError(
                f"Every training image of class {list_some(sorted(lost))} is a copy of one in "
                "another split or class. Give each images of its own."
            )
        return images

    def _read_bias(self, listed: pd.DataFrame) -> pd.Series | None:
        if self.bias_labels is None:
            return listed["bias"].astype(object) if "bias" in listed else None
        rows = read_labels(self.bias_labels, "bias", splits=False).images("bias_labels").labels
        bias = dict(zip(rows["file"].map(composed), rows["bias"], strict=True))
        files = listed["file"].map(composed)
        if absent := set(bias) - set(files):
            raise InputError(
                f"{self.bias_labels} lists images that are not in {self.folder}: "
                f"{list_some(sorted(absent))}."
            )
        return files.map(bias)

    def _check_bias(self, table: pd.DataFrame) -> None:
        known = table["bias"].notna()
        labelled_splits = set(table.loc[known, "split"]) - {"train"}
        if len(gaps := table.loc[~known & table["split"].isin(labelled_splits), "file"]):
            raise InputError(
                f"The bias in {self.bias_labels or self.folder} must cover all of a test or "
                f"validation set, or none. It lacks {list_some(gaps)}."
            )


def _training_classes(table: pd.DataFrame) -> set[str]:
    return set(table.loc[table["split"] == "train", "label"])
