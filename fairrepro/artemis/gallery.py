"""The pictures that a collection asks about, with their neighbours and any labels they have."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fairrepro.artemis.annotations import read_histograms, read_rounds
from fairrepro.artemis.corpus import lottery
from fairrepro.artemis.emotions import EMOTIONS
from fairrepro.artemis.labels import histograms
from fairrepro.data import wikiart
from fairrepro.data.labelled import LabelledImages
from fairrepro.data.wikiart import KEY
from fairrepro.errors import InputError, list_some
from fairrepro.io.images import are_readable
from fairrepro.io.spelling import normalise
from fairrepro.io.tables import column_names

#: How many similar paintings an annotator chooses among.
CANDIDATES = 24
_SIDE = 224


@dataclass(frozen=True)
class Painting:
    art_style: str
    painting: str
    path: Path

    @property
    def key(self) -> tuple[str, str]:
        return self.art_style, self.painting


@dataclass(frozen=True)
class Gallery:
    paintings: Sequence[Painting]
    #: For each painting, the positions of its candidates.
    neighbours: np.ndarray
    #: For each painting, how many labels of each of `EMOTIONS` it came with.
    counts: np.ndarray
    #: Sentences that say what is here, and what was left out.
    notes: Sequence[str] = ()


def loose(key: Sequence[str]) -> tuple[str, ...]:
    """A style and a name as they are compared. A spreadsheet turns the name `007` into `7`."""
    return tuple(map(normalise, key))


def read_labels(path: Path | str) -> pd.DataFrame:
    """Label counts, from ArtEmis's own, from v1's captions, or from the form's first rounds."""
    path = Path(path).expanduser()
    if not path.is_dir() and "emotion histogram" in map(normalise, column_names(path, KEY)):
        return read_histograms(path)
    first, others = read_rounds(path)
    # A file with no anchors holds nothing but first labels.
    labelled = first if "anchor_painting" in others else others
    if labelled.empty:
        raise InputError(f"{path} holds only contrastive answers, and no first labels.")
    return histograms(labelled)


def load_gallery(
    pictures: Path | str,
    labels: pd.DataFrame | None = None,
    *,
    encoder: str = "resnet18.tv_in1k",
    limit: int | None = None,
    device: str = "auto",
) -> Gallery:
    """Every picture under a folder, or `limit` of them by lot. `labels` is as from `read_labels`.

    Neighbours are found with the timm model `encoder`.
    """
    folder = Path(pictures).expanduser().resolve()
    if not folder.is_dir():
        raise InputError(f"There is no such folder as {folder}.")
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise InputError(f"limit can't be {limit!r}: it must be a whole number from 1, or None.")
    found = _with_labels(folder, labels)
    namesakes = found[KEY].map(normalise).duplicated(keep="last")
    table = found[~namesakes]
    table = table.iloc[np.sort(np.argsort(lottery(table["painting"], 0))[:limit])]
    readable = are_readable(folder / file for file in table["file"])
    if not readable.any():
        raise InputError(f"No picture in {folder} can be read: {list_some(table['file'])}.")
    left_out = {
        "as they can't be read": table.loc[~readable, "file"],
        "as another has the same name and folder name": found.loc[namesakes, "file"],
    }
    table = table[readable]
    counts = table[EMOTIONS].to_numpy(int)
    notes = [
        f"Pictures: {len(table):,} of the folder's {len(found):,}.",
        f"With no label yet, for the first round: {np.sum(~counts.any(axis=1)):,}.",
    ]
    notes += [
        f"Left out {reason}: {len(files):,} ({list_some(files)})."
        for reason, files in left_out.items()
        if len(files)
    ]
    images = LabelledImages("your pictures", folder, table[["file", *KEY]].copy)
    paintings = [
        Painting(row.art_style, row.painting, folder / row.file) for row in table.itertuples()
    ]
    return Gallery(paintings, _neighbours(images, encoder, device), counts, notes)


def _with_labels(folder: Path, labels: pd.DataFrame | None) -> pd.DataFrame:
    """A row a file, with its counts. A labelled one takes its labels' name, so that they join."""
    found = wikiart.catalogue(folder)
    if labels is None:
        return found.assign(**dict.fromkeys(EMOTIONS, 0))
    labelled = labels.assign(file=wikiart.find_files(labels, folder)).dropna(subset="file")
    labelled = labelled.drop_duplicates("file")[["file", *KEY, *EMOTIONS]]
    rest = found[~found["file"].isin(labelled["file"])].assign(**dict.fromkeys(EMOTIONS, 0))
    return pd.concat([labelled, rest]).sort_values("file", ignore_index=True)


def _neighbours(images: LabelledImages, encoder: str, device: str) -> np.ndarray:
    count = len(images)
    if count <= CANDIDATES + 1:
        # All the others are candidates, so no network is needed to choose them.
        return (np.arange(count)[:, None] + np.arange(1, count)) % count
    # These load torch, which takes longer than all the rest.
    from fairrepro.artemis.features import Backbone, vectors
    from fairrepro.artemis.neighbours import nearest
    from fairrepro.nets.devices import choose_device

    device = choose_device(device)
    features = vectors(Backbone(encoder, _SIDE), images, device)
    return nearest(features, CANDIDATES, device=device)[0]
