"""Which group is the worst, if any stands out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy  # Loads scipy.stats, which is slow to import, when it is first used.

from fairrepro.errors import InputError
from fairrepro.intervals import TAIL, proportion_bounds
from fairrepro.metrics.counting import check_several

_MOST_NAMED = 4


@dataclass(frozen=True)
class Worst:
    """The groups that could be the worst, from the lowest accuracy up, and how many there were."""

    candidates: tuple[Any, ...]
    among: int

    @property
    def stands_out(self) -> bool:
        return len(self.candidates) == 1

    @property
    def group(self) -> Any:
        """The worst group, or None if none stands out."""
        return self.candidates[0] if self.stands_out else None

    def sentence(self) -> str:
        """The finding, in plain text."""
        if self.stands_out:
            return f"The worst group is {self.group}."
        if len(self.candidates) == self.among:
            return "No group stands out as the worst."
        if len(self.candidates) > _MOST_NAMED:
            choice = f"any of {len(self.candidates):,} of the {self.among:,}"
        else:
            *rest, last = (f"“{name}”" for name in self.candidates)
            choice = f"{', '.join(rest)} or {last}"
        return f"No group stands out as the worst: it could be {choice}."


def find_worst(groups: pd.DataFrame) -> Worst:
    """Find the worst group in `group_table`'s result, or any table of `group, images, correct`.

    A group stands out if Fisher's exact test puts it below each of the others, at 2.5% on that
    side. Otherwise the candidates are all that aren't ruled out, allowing for their number.
    """
    groups = _read_counts(groups)
    names = groups["group"].tolist()
    check_several(names, "Finding the worst")
    correct, images = groups["correct"].to_numpy(int), groups["images"].to_numpy(int)
    # The group that is most surely low: a tiny one may be lower still, but rules nothing out.
    low = proportion_bounds(correct, images)[1].argmin()
    p_values = scipy.stats.hypergeom.cdf(
        correct[low], images[low] + images, correct[low] + correct, images[low]
    )
    alone = np.delete(p_values, low).max() < TAIL
    possible = p_values >= (TAIL if alone else TAIL / (len(names) - 1))
    order = np.argsort(correct / images, kind="stable")
    return Worst(tuple(names[index] for index in order if possible[index]), len(names))


def _read_counts(groups: pd.DataFrame) -> pd.DataFrame:
    """The rows of the groups that have images."""
    if not isinstance(groups, pd.DataFrame) or not {"group", "images", "correct"} <= set(groups):
        raise InputError("groups must be a table with the columns group, images and correct.")
    correct, images = groups["correct"], groups["images"]
    whole = (correct % 1 == 0) & (images % 1 == 0)
    if not (whole & correct.between(0, images)).all() or not images.any():
        raise InputError("images and correct must be counts, with correct from 0 to images.")
    if len(repeated := groups.loc[groups["group"].duplicated(), "group"]):
        raise InputError(f"The group {repeated.iloc[0]} has several rows. Pass one for each group.")
    return groups[images > 0]
