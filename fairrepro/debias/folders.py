"""Images in folders: the authors' four releases, and the reader's own class folders."""

import re
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrepro.data.labelled import SPLIT_NAMES, SPLITS, LabelledImages, read_own_labels
from fairrepro.data.stacks import image_stack
from fairrepro.debias.splits import Split
from fairrepro.errors import InputError, list_some
from fairrepro.io.files import value_digest
from fairrepro.io.images import list_images
from fairrepro.io.spelling import unify_spelling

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
    """A release at one `percent`, or with `layout` "folders" the reader's `[SPLIT/]CLASS/IMAGE`."""

    folder: Path
    layout: str
    side: int
    percent: float | None = None
    #: The reader's table of `file, bias`.
    bias_labels: Path | None = None
    download_bytes: int = 0

    @property
    def name(self) -> str:
        title = "your images" if self.layout == "folders" else f"{self.layout} at {self.percent:g}%"
        return f"{title}, {self.side} px"

    @cached_property
    def identity(self) -> dict[str, Any]:
        parts = {split: images.identity for split, images in self._images.items()}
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
                f"{self.bias_labels} must label some training images of each class, to show which "
                f"bias is usual for it. It has none for {list_some(unlabelled)}."
            )
        return values, values.get_indexer(counts.loc[classes].idxmax(axis=1))

    @property
    def left_out(self) -> list[str]:
        """In a reader's own folders, the files that are copies of a held-out image."""
        images, kept_in = self._own_images
        return images.labels.loc[kept_in.isna(), "file"].tolist()

    @cached_property
    def _images(self) -> dict[str, LabelledImages]:
        splits = self._list_own() if self.layout == "folders" else self._list_release()
        classes = set(splits["train"].labels["label"])
        if len(classes) < 2:
            raise InputError(
                f"{self.folder} needs a folder of images for each of two or more classes."
            )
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
        images, kept_in = self._own_images
        return {
            split: images.rows(np.flatnonzero(kept_in == split), split)
            for split in sorted(kept_in.dropna().unique())
        }

    @cached_property
    def _own_images(self) -> tuple[LabelledImages, pd.Series]:
        """All of a reader's images, and the split that each is kept in, if any."""
        table = self._own_files()
        images = LabelledImages(self.name, self.folder, table[_COLUMNS].copy)
        # A picture in two splits stays only in the later one, or its score would be too good.
        stage = table["split"].map(SPLITS.index)
        kept = stage == stage.groupby(pd.Series(images.digests)).transform("max")
        training = table["split"] == "train"
        if lost := set(table.loc[training, "label"]) - set(table.loc[training & kept, "label"]):
            raise InputError(
                f"Every training image of class {list_some(sorted(lost))} is a copy of a test or "
                "validation image. Give each split images of its own."
            )
        return images, table["split"].where(kept)

    def _own_files(self) -> pd.DataFrame:
        files = [path.relative_to(self.folder) for path in list_images(self.folder)]
        if any(re.fullmatch(r"[\d.]+pct", part) for file in files for part in file.parts):
            raise InputError(
                f"{self.folder} looks like a release. Set dataset to one of {list_some(RELEASES)}."
            )
        named = sorted({file.parts[0] for file in files if file.parts[0].lower() in SPLIT_NAMES})
        has_splits = bool(named)
        rows = []
        for file in files:
            split = SPLIT_NAMES.get(file.parts[0].lower()) if has_splits else "train"
            if split is None or len(file.parts) < 2 + has_splits:
                form = (
                    f"train/CLASS/, valid/CLASS/ or test/CLASS/, as {named[0]}/ names a split"
                    if has_splits
                    else "a class's folder"
                )
                raise InputError(f"{self.folder / file} should be inside {form}.")
            rows.append((split, file.as_posix(), file.parts[has_splits]))
        table = pd.DataFrame(rows, columns=["split", "file", "label"])
        if "train" not in set(table["split"]):
            raise InputError(f"{self.folder} has no training images in class folders.")
        return table.assign(label=unify_spelling(table["label"]), bias=self._read_bias(table))

    def _read_bias(self, table: pd.DataFrame) -> pd.Series | None:
        if self.bias_labels is None:
            return None
        labels = read_own_labels(self.bias_labels, "file", ["bias"]).set_index("file")["bias"]
        if absent := set(labels.index) - set(table["file"]):
            raise InputError(
                f"{self.bias_labels} lists images that are not in {self.folder}: "
                f"{list_some(sorted(absent))}."
            )
        bias = table["file"].map(labels.astype(object))
        labelled_splits = set(table.loc[bias.notna(), "split"]) - {"train"}
        if len(gaps := table.loc[bias.isna() & table["split"].isin(labelled_splits), "file"]):
            raise InputError(
                f"{self.bias_labels} must cover all of a test or validation set, or none. "
                f"It lacks {list_some(gaps)}."
            )
        return bias
