"""WikiArt as `STYLE/PAINTING.jpg`. It is for non-commercial research, and the reader brings it."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

import pandas as pd

from fairrepro.errors import InputError
from fairrepro.io.images import list_images

KEY = ["art_style", "painting"]


def catalogue(folder: Path) -> pd.DataFrame:
    """`file, art_style, painting` for every image."""
    rows = [
        (path.relative_to(folder).as_posix(), _composed(path.parent.name), _composed(path.stem))
        for path in list_images(folder)
    ]
    if not rows:
        raise InputError(f"{folder} holds no paintings. Put WikiArt there, as STYLE/PAINTING.jpg.")
    return pd.DataFrame(rows, columns=["file", *KEY])


def find_files(wanted: pd.DataFrame, folder: Path) -> pd.Series:
    """Each wanted painting's file, or NaN if it has none or several fit equally.

    Accents are garbled in ArtEmis, and differently in each copy of WikiArt. So a name with no exact
    match is compared by its ASCII characters alone.
    """
    exact, loose = {}, defaultdict(set)
    for file, *key in catalogue(folder).itertuples(index=False):
        exact[tuple(key)] = file
        loose[_skeleton(*key)].add(tuple(key))
    keys = [tuple(map(_composed, key)) for key in wanted[KEY].itertuples(index=False)]
    taken = set(keys)

    def find(key: tuple[str, ...]) -> str | None:
        candidates = [key] if key in exact else list(loose[_skeleton(*key)] - taken)
        return exact[candidates[0]] if len(candidates) == 1 else None

    return pd.Series(map(find, keys), wanted.index, dtype="str")


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _skeleton(style: str, painting: str) -> str:
    return re.sub(r"[^ -~]", "", f"{style.replace(' ', '_')}/{painting}").lower()
