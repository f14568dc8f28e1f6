"""Biased Action Recognition (Nam et al., 2020): six actions, each in its usual place in training.

The photographs are third parties', of real people and under their own terms. Never display them.
"""

from functools import partial
from pathlib import Path

import pandas as pd

from fairrepro.data.labelled import LabelledImages
from fairrepro.data.own import read_labels
from fairrepro.errors import InputError
from fairrepro.io.downloads import Remote
from fairrepro.io.folders import dataset_dir
from fairrepro.io.images import read_image

_COMMIT = "1364b0a77f64e3d885db3f9c0eb0b1d837cad549"
#: GitHub builds the archive on request, so its bytes aren't fixed.
REMOTE = Remote(f"https://github.com/alinlab/BAR/archive/{_COMMIT}.tar.gz", 75_000_000, exact=False)
ROOT = f"BAR-{_COMMIT}"
NAME = "BAR"
SIZES = {"train": 1941, "test": 654}


def images() -> LabelledImages:
    """The release, with `label` and `split`. It is downloaded on first use."""
    folder = dataset_dir("bar")
    return LabelledImages(NAME, folder, partial(_load, folder), partial(_pending_bytes, folder))


def prepare(folder: Path) -> str:
    """Download the photographs if they are absent, decode every one, and describe the copy."""
    files = _load(folder)["file"]
    for file in files:
        read_image(folder / file, side=1)
    return f"{len(files):,} images, all readable"


def _load(folder: Path) -> pd.DataFrame:
    if absent := _absent_splits(folder):
        REMOTE.unpack(folder, *(f"{ROOT}/{split}" for split in absent))
    labels = read_labels(folder).labels
    for split, size in SIZES.items():
        if (found := (labels["split"] == split).sum()) != size:
            raise InputError(
                f"{folder / split} has {found:,} images, not {size:,}. Delete it to fetch it again."
            )
    return labels


def _absent_splits(folder: Path) -> list[str]:
    return [split for split in SIZES if not (folder / split).is_dir()]


def _pending_bytes(folder: Path) -> int:
    return REMOTE.size if _absent_splits(folder) else 0
