"""Kaggle's Dogs vs. Cats, with the lists of bright and dark animals by Kim et al. (2019)."""

from functools import partial
from pathlib import Path

import pandas as pd

from fairrepro.data.labelled import LabelledImages, locate
from fairrepro.errors import InputError, list_some
from fairrepro.io.sheets import read_text

_LISTS = "https://github.com/feidfoe/learning-not-to-learn/tree/master/dataset/dogs_and_cats"
#: Dark cats and bright dogs go together in an imbalanced training set.
LABELS = {"species": ["cat", "dog"], "colour": ["dark", "bright"]}


def images(folder: Path) -> LabelledImages:
    """The images that `list_dark.txt` and `list_bright.txt` name, anywhere under the folder."""
    return LabelledImages("Dogs & Cats", folder, partial(_load, folder))


def _load(folder: Path) -> pd.DataFrame:
    rows = []
    for colour in LABELS["colour"]:
        if not (path := folder / f"list_{colour}.txt").exists():
            raise InputError(f"{folder} has no {path.name}. It is at {_LISTS}.")
        rows += [(name, name[:3].lower(), colour) for name in read_text(path).split()]
    table = pd.DataFrame(rows, columns=["file", *LABELS])
    if len(odd := table.loc[~table["species"].isin(LABELS["species"]), "file"]):
        raise InputError(f"The lists in {folder} should name cats and dogs, not {list_some(odd)}.")
    table["file"] = locate(table["file"], folder, folder)
    kinds = {name: pd.CategoricalDtype(values) for name, values in LABELS.items()}
    return table.astype(kinds).sort_values("file", kind="stable")
