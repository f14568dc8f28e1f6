"""Images joined to their labels: a standard data set, or the reader's own."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrepro.data.copies import without_copies
from fairrepro.errors import InputError, list_some
from fairrepro.io.files import file_digest, value_digest
from fairrepro.io.images import list_images
from fairrepro.io.spelling import composed, respellings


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
        #: Files that are not images or have no label, and those that `without_copies` left out.
        self.skipped: list[str] = []
        self.copies: list[str] = []

    @property
    def download_bytes(self) -> int:
        return self._download_bytes()

    @cached_property
    def labels(self) -> pd.DataFrame:
        return self._load_labels().reset_index(drop=True)

    @cached_property
    def paths(self) -> list[Path]:
        paths, missing, listing = [], [], cache(_names_in)
        for file in self.labels["file"]:
            if not (path := self.folder / file).is_file():
                path = _as_stored(self.folder, file, listing)
                if not path.is_file():
                    missing.append(path)
            paths.append(path)
        if missing:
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
        return self._derived(f"{self.name}, sample of {count:,}", load)

    def rows(self, positions: np.ndarray, description: str) -> "LabelledImages":
        """The images at these positions. Their files aren't hashed again."""
        return self._take(positions, f"{self.name}, {description}")

    def without_copies(self) -> "LabelledImages":
        """Each picture once, as `fairrepro.data.copies` decides. This reads every file."""
        kept = without_copies(self.labels.drop(columns="file"), pd.Series(self.digests)).index
        if kept.empty:
            raise InputError(f"Every one of {self.name} is a copy of one with other labels.")
        chosen = self._take(kept.to_numpy(), self.name)
        chosen.copies = [*self.copies, *self.labels["file"].drop(kept)]
        return chosen

    @property
    def omissions(self) -> str:
        """Sentences that count the files that were left out. Empty if there are none."""
        reasons = {
            "as copies of another image": self.copies,
            "as they are not images or have no label": self.skipped,
        }
        return " ".join(
            f"Files left out {reason}: {len(files):,} ({list_some(files, 3)})."
            for reason, files in reasons.items()
            if files
        )

    def _take(self, positions: np.ndarray, name: str) -> "LabelledImages":
        chosen = self._derived(name, partial(self.labels.take, positions))
        chosen.digests = [self.digests[position] for position in positions]
        return chosen

    def _derived(self, name: str, load: Callable[[], pd.DataFrame]) -> "LabelledImages":
        images = LabelledImages(name, self.folder, load, self._download_bytes)
        images.skipped, images.copies = self.skipped, self.copies
        return images


def _names_in(folder: Path) -> dict[str, str]:
    return {composed(path.name): path.name for path in folder.glob("*")}


def _as_stored(folder: Path, file: str, listing: Callable[[Path], dict[str, str]]) -> Path:
    """The file's path, with the accents of each of its parts in the form that the disk has."""
    for part in Path(file).parts:
        folder /= listing(folder).get(composed(part), part)
    return folder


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


def spelt_like(images: LabelledImages, reference: LabelledImages) -> LabelledImages:
    """The same images, with labels that the reference also has in its spelling."""
    return images._derived(images.name, partial(_respell, images, reference))


def _respell(images: LabelledImages, reference: LabelledImages) -> pd.DataFrame:
    labels = images.labels.copy()
    for column in labels.columns.drop("file"):
        own, known = labels[column].cat, reference.labels[column].cat
        labels[column] = own.rename_categories(respellings(own.categories, known.categories))
    return labels
