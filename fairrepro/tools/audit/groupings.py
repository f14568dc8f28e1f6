"""The ways to divide the images: by each column of groups, and by each pair of columns."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from fairrepro.data.own import NOT_GIVEN
from fairrepro.errors import InputError
from fairrepro.metrics.counting import printed

MOST_GROUPS = 1000
# Up to this many values can be groups, however few images each has.
_FEW = 20


@dataclass(frozen=True)
class Grouping:
    """`codes` holds each image's position in `groups`. No group is empty.

    A group such as `Black, 3-9` is `described` in prose as `race “Black”, age “3-9”`.
    """

    columns: tuple[str, ...]
    groups: np.ndarray
    described: np.ndarray
    codes: np.ndarray

    @property
    def name(self) -> str:
        return printed(self.columns)

    def table(self) -> pd.DataFrame:
        """A row for each group: `by`, `group`, and `who` for prose."""
        return pd.DataFrame({"by": self.name, "group": self.groups, "who": self.described})

    def count(self, where: np.ndarray | None = None) -> np.ndarray:
        """The images of each group, or those of them that are marked."""
        codes = self.codes if where is None else self.codes[where]
        return np.bincount(codes, minlength=len(self.groups))


def check_groups(groups: pd.DataFrame) -> None:
    """Refuse a column that has nothing to compare, or that gives each image a group of its own."""
    for name, cells in groups.items():
        count = cells.nunique()
        if count < 2:
            raise InputError(
                f"Every image's {name} is {cells.iloc[0]!r}: an audit needs two groups."
            )
        if count > min(MOST_GROUPS, max(_FEW, len(cells) / 2)):
            raise InputError(
                f"Column {name!r} has {count:,} different values for {len(cells):,} images. "
                f"Put them into fewer groups or bands, and at most {MOST_GROUPS:,}."
            )


def divide(groups: pd.DataFrame) -> tuple[list[Grouping], list[str]]:
    """The groupings, and a note for each pair of columns that has too many groups to be one."""
    check_groups(groups)
    singles = [_by_column(str(name), cells) for name, cells in groups.items()]
    groupings, notes = list(singles), []
    for first, second in combinations(singles, 2):
        pair = _intersection(first, second)
        if pair.name in groups:
            raise InputError(f"Rename the column {pair.name!r}: a pair of others has that name.")
        if len(pair.groups) > MOST_GROUPS:
            notes.append(f"{pair.name} has over {MOST_GROUPS:,} intersections, and is left out.")
        # Where one column lies inside the other, as towns in countries, their pair adds nothing.
        elif len(pair.groups) > max(len(first.groups), len(second.groups)):
            groupings.append(pair)
    return groupings, notes


def _by_column(name: str, cells: pd.Series) -> Grouping:
    groups = sorted(cells.unique(), key=_reading_order)
    codes = cells.cat.set_categories(groups).cat.codes.to_numpy(int)
    names = np.array(list(map(str, groups)), dtype=object)
    return Grouping((name,), names, f"{name} “" + names + "”", codes)


def _reading_order(group: object) -> tuple[bool, list[str | int]]:
    """`3-9` before `10-19`, and `not given` last."""
    parts = re.split(r"([0-9]{1,18})", str(group).casefold())
    return group == NOT_GIVEN, [int(part) if odd % 2 else part for odd, part in enumerate(parts)]


def _intersection(first: Grouping, second: Grouping) -> Grouping:
    codes, present = pd.factorize(first.codes * len(second.groups) + second.codes, sort=True)
    left, right = np.divmod(present, len(second.groups))
    groups = first.groups[left] + ", " + second.groups[right]
    described = first.described[left] + ", " + second.described[right]
    return Grouping(first.columns + second.columns, groups, described, codes)
