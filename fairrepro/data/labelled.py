"""A folder of images with a label table: FairFace, or the reader's own."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrepro.errors import InputError, list_some
from fairrepro.io.files import file_digest, value_digest
from fairrepro.io.images import list_images
from fairrepro.io.spelling import respellings, unify_spelling
from fairrepro.io.tables import read_table

MAX_LABELS_PER_COLUMN = 200
SPLITS = ["train", "valid", "test"]
#: What people call each split.
SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "valid": "valid",
    "val": "valid",
    "validation": "valid",
    "test": "test",
}


class LabelledImages:
    """Images joined to their labels by file name. Nothing is read until it is needed.

    `load_labels` returns a `file` column, relative to `folder`, and categorical label columns.
    """

    def __init__(
        self,
        name: str,
        folder: Path,
        load_labels: Callable[[], pd.DataFrame],
        download_bytes: Callable[[], int] = int,
    ) -> None:
        self.name = name
        self.folder = folder
        self._load_labels = load_labels
        self._download_bytes = download_bytes

    @property
    def download_bytes(self) -> int:
        return self._download_bytes()

    @cached_property
    def labels(self) -> pd.DataFrame:
        return self._load_labels().reset_index(drop=True)

    @cached_property
    def paths(self) -> list[Path]:
        paths = [self.folder / file for file in self.labels["file"]]
        if missing := [path for path in paths if not path.is_file()]:
            raise InputError(
                f"{len(missing):,} of the {len(paths):,} labelled images of {self.name} are "
                f"missing: {list_some(missing, 3)}."
            )
        return paths

    @cached_property
    def digests(self) -> list[str]:
        return [file_digest(path) for path in self.paths]

    @cached_property
    def identity(self) -> dict[str, Any]:
        content = [self.labels.astype(str).to_dict("list"), self.digests]
        return {"images": len(self.digests), "digest": value_digest(content)}

    def __len__(self) -> int:
        return len(self.labels)

    def sample(self, count: int) -> "LabelledImages":
        """A fixed random subset, in the table's order. Smaller ones lie inside larger ones."""
        load = partial(_sample, self, count)
        return LabelledImages(
            f"{self.name}, sample of {count:,}", self.folder, load, self._download_bytes
        )

    def rows(self, positions: np.ndarray, description: str) -> "LabelledImages":
        """The images at these positions. Their files aren't hashed again."""
        load = partial(self.labels.take, positions)
        chosen = LabelledImages(f"{self.name}, {description}", self.folder, load)
        chosen.digests = [self.digests[position] for position in positions]
        return chosen


def _sample(images: LabelledImages, count: int) -> pd.DataFrame:
    chosen = np.random.default_rng(0).permutation(len(images))[:count]
    return images.labels.iloc[np.sort(chosen)]


def clean_file_names(files: pd.Series, table: Path | str) -> pd.Series:
    """Use forward slashes, and refuse an image that is listed twice."""
    files = files.str.replace("\\", "/", regex=False).str.removeprefix("./")
    for line, file in files[files.duplicated()].items():
        first = files.index[files == file][0]
        raise InputError(f"{table} lists {file} twice, on lines {first} and {line}.")
    return files


def locate(names: pd.Series, folder: Path, within: Path) -> pd.Series:
    """For each bare file name, the path from `folder` to that image somewhere under `within`."""
    found = {path.name.lower(): path.relative_to(folder) for path in list_images(within)[::-1]}
    if len(missing := names[~names.str.lower().isin(found)]):
        raise InputError(
            f"{len(missing):,} of the {len(names):,} labelled images are not under {within}: "
            f"{list_some(missing, 3)}."
        )
    return names.map(lambda name: found[name.lower()].as_posix())


def read_own_labels(
    table: Path, image_column: str, columns: Sequence[str], optional: Sequence[str] = ()
) -> pd.DataFrame:
    """Read a reader's table into a `file` column and categorical label columns."""
    rows = read_table(table, [image_column, *columns], optional=optional)
    labels = pd.DataFrame({"file": clean_file_names(rows[image_column], table)})
    for column in rows.columns[1:]:
        values = unify_spelling(rows[column])
        if values.nunique() > MAX_LABELS_PER_COLUMN:
            raise InputError(
                f"Column {column!r} of {table} has {values.nunique():,} different values, and the "
                f"limit is {MAX_LABELS_PER_COLUMN}. Group them into bands."
            )
        labels[column] = values.astype("category")
    return labels


def spelt_like(images: LabelledImages, reference: LabelledImages) -> LabelledImages:
    """The same images, with labels that the reference also has in its spelling."""
    return LabelledImages(images.name, images.folder, partial(_respell, images, reference))


def _respell(images: LabelledImages, reference: LabelledImages) -> pd.DataFrame:
    labels = images.labels.copy()
    for column in labels.columns.drop("file"):
        own, known = labels[column].cat, reference.labels[column].cat
        labels[column] = own.rename_categories(respellings(own.categories, known.categories))
    return labels


def own_images(
    name: str, table: Path, folder: Path | None, image_column: str, columns: Sequence[str]
) -> LabelledImages:
    """The reader's images. File names are relative to `folder`, or else to the table."""
    load = partial(read_own_labels, table, image_column, columns)
    return LabelledImages(name, folder or table.parent, load)
