"""UTKFace (Zhang, Song and Qi, 2017; for non-commercial research), aligned and cropped.

The labels are in the names: `AGE_GENDER_RACE_TIME.jpg`. An algorithm estimated them, and a person
checked them. They are not what the people would say of themselves.
"""

import re
from functools import partial
from pathlib import Path

import pandas as pd

from fairrepro.data.labelled import LabelledImages
from fairrepro.errors import InputError
from fairrepro.io.downloads import Remote
from fairrepro.io.folders import dataset_dir
from fairrepro.io.images import list_images, read_image

REMOTE = Remote(
    "https://huggingface.co/datasets/py97/UTKFace-Cropped/resolve/"
    "e80f21fb21fa3631380c3cb634b79be3ac2f4cba/UTKFace.tar.gz",
    106_634_631,
    "2c0655397b498e81b82d685ee74bee8c2e4364a5897caf3afec6ea48929024a7",
)
NAME = "UTKFace"
SIZE = 23_708
IMAGE_SIDE = 200
#: The first values of two attributes go together in the paper's imbalanced training sets.
LABELS = {
    "gender": ["Female", "Male"],
    "ethnicity": ["not White", "White"],
    "age": ["under 35", "35 or over"],
    "race": ["White", "Black", "Asian", "Indian", "Other"],
}
_FOLDER = "UTKFace"
_FIELDS = re.compile(r"(\d{1,3})_([01])_([0-4])_")
_REGULAR = re.compile(_FIELDS.pattern + r"\d{17}(\.jpg\.chip)?\.jpg", re.IGNORECASE)


def read_names(folder: Path) -> pd.DataFrame:
    """One row an image: `file`, its labels, and whether its `name` is regular.

    An `irregular` name has all its labels. One that `lacks a field` has none.
    """
    # Kaggle's copy has the same faces again in other folders beside this one.
    root = folder / _FOLDER if (folder / _FOLDER).is_dir() else folder
    rows = []
    for path in list_images(root):
        row = {"file": path.relative_to(folder).as_posix(), "name": "lacks a field"}
        if fields := _FIELDS.match(path.name):
            years, gender, race = map(int, fields.groups())
            codes = (gender == 0, race == 0, years >= 35, race)
            row |= {name: LABELS[name][code] for name, code in zip(LABELS, codes, strict=True)}
            row["name"] = "regular" if _REGULAR.fullmatch(path.name) else "irregular"
        rows.append(row)
    table = pd.DataFrame(rows, columns=["file", "name", *LABELS])
    if table["gender"].isna().all():
        raise InputError(
            f"{folder} has no image with a UTKFace name, such as 26_1_3_20170104235421282.jpg. "
            "For other data, set dataset or labels."
        )
    return table.astype({name: pd.CategoricalDtype(values) for name, values in LABELS.items()})


def images(folder: Path | None = None) -> LabelledImages:
    """The images whose names hold labels. Without `folder` they are downloaded on first use."""
    root = folder or dataset_dir("utkface")
    pending = partial(_pending_bytes, root) if folder is None else int
    return LabelledImages(NAME, root, partial(_load, root, folder is None), pending)


def _load(folder: Path, may_download: bool) -> pd.DataFrame:
    if may_download and _pending_bytes(folder):
        REMOTE.unpack(folder, _FOLDER)
    table = read_names(folder)
    labelled = table.dropna().drop(columns="name")
    counts = table["name"].value_counts()
    labelled.attrs["remarks"] = {
        "name lacks a field": int(counts.get("lacks a field", 0)),
        "name is irregular": int(counts.get("irregular", 0)),
    }
    return labelled


def _pending_bytes(folder: Path) -> int:
    return 0 if (folder / _FOLDER).is_dir() else REMOTE.size


def prepare(folder: Path) -> str:
    """Download the faces if they are absent, decode every one, and describe the copy."""
    if _pending_bytes(folder):
        REMOTE.unpack(folder, _FOLDER)
    files = read_names(folder)["file"]
    if len(files) != SIZE:
        raise InputError(f"{folder / _FOLDER} has {len(files):,} images, not {SIZE:,}.")
    sides = sorted({read_image(folder / file).width for file in files})
    return f"{SIZE:,} images, all readable, {' or '.join(map(str, sides))} pixels wide"
