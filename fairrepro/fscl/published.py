"""The authors' results as fractions, from the README of github.com/sungho-CoolG/FSCL at 1369d15."""

from typing import NamedTuple

SOURCE = "the README of the authors' repository"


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
