"""The authors' results as fractions, from the README of github.com/sungho-CoolG/FSCL at 1369d15."""

from typing import NamedTuple

import pandas as pd

SOURCE = "the README of the authors' repository"
TITLES = {"utkface": "UTKFace", "celeba": "CelebA", "dogs_and_cats": "Dogs & Cats"}


class Result(NamedTuple):
    accuracy: float
    odds: float


#: Gender against ethnicity, by method and α.
UTKFACE: dict[str, dict[float, Result]] = {
    "SupCon": {2: Result(0.920, 0.045), 3: Result(0.916, 0.084), 4: Result(0.898, 0.106)},
    "FSCL": {2: Result(0.916, 0.010), 3: Result(0.923, 0.017), 4: Result(0.901, 0.027)},
    "FSCL+": {2: Result(0.915, 0.006), 3: Result(0.922, 0.010), 4: Result(0.901, 0.016)},
}
#: Attractive against Male.
CELEBA = {
    "SupCon": Result(0.805, 0.305),
    "FSCL": Result(0.791, 0.115),
    "FSCL+": Result(0.791, 0.065),
    "SimCLR": Result(0.757, 0.294),
    "FSCL*": Result(0.746, 0.148),
}


def results(dataset: str) -> pd.DataFrame:
    """A row for each `name` and `alpha`, which is 0 for data as they are. It may have none."""
    celeba = {name: {0.0: result} for name, result in CELEBA.items()}
    tables = {"utkface": UTKFACE, "celeba": celeba}
    rows = [
        (name, alpha, *result)
        for name, by_alpha in tables.get(dataset, {}).items()
        for alpha, result in by_alpha.items()
    ]
    table = pd.DataFrame(rows, columns=["name", "alpha", *Result._fields])
    return table.astype(dict.fromkeys(["alpha", *Result._fields], float))
