"""Every test on every model and layer, from the recorded associations."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from fairrepro.errors import InputError
from fairrepro.ieat.association import (
    PERMUTATIONS,
    Alternative,
    effect_bounds,
    effect_sizes,
    p_values,
)
from fairrepro.ieat.battery import Comparison
from fairrepro.records import Record

_CASE = ["model", "preprocessing", "layer"]
#: From a test's associations, with a row a layer and X's targets first, to a number a row.
Statistic = Callable[..., np.ndarray]


class Study:
    """`files` is the census. `associations` has a column a model, preprocessing and layer."""

    def __init__(
        self, tests: Sequence[Comparison], files: pd.DataFrame, records: Sequence[Record]
    ) -> None:
        self.tests, self.files = tests, files
        tables = {
            (record.settings["model"], record.settings["preprocessing"]): record[
                "associations"
            ].set_index(["attributes", "image"])
            for record in records
        }
        self.associations = pd.concat(tables, axis=1, names=_CASE).astype(float)

    def targets(self, test: Comparison) -> pd.DataFrame:
        """The census of X's images and then Y's, with `in_x` true for the first."""
        sides = [self.files[self.files["folder"] == folder] for folder in (test.x, test.y)]
        return pd.concat([sides[0].assign(in_x=True), sides[1].assign(in_x=False)])

    def scores(self, test: Comparison) -> pd.DataFrame:
        """The rows of `associations` for those targets."""
        return self.associations.loc[test.attributes].loc[self.targets(test)["image"]]

    def results(
        self,
        alternative: Alternative = "greater",
        permutations: int = PERMUTATIONS,
        *,
        effect: Statistic = effect_sizes,
        p_value: Statistic = p_values,
        without: str | None = None,
    ) -> pd.DataFrame:
        """One row a test and layer. `without` names a column of the census to regress out first.

        `low` and `high` hold only for the paper's effect size, and are blank for another `effect`.
        """
        parts, cases = [], self.associations.columns.to_frame(index=False)
        for test in self.tests:
            targets, scores = self.targets(test), self.scores(test).to_numpy()
            if without:
                design = np.column_stack([np.ones(len(targets)), targets[without]])
                scores = scores - design @ np.linalg.lstsq(design, scores, rcond=None)[0]
            in_x = int(targets["in_x"].sum())
            try:
                sizes = effect(scores.T.copy(), in_x)
                p = p_value(scores.T.copy(), in_x, alternative, permutations)
            except InputError as error:
                flattest = ", ".join(self.associations.columns[scores.std(axis=0).argmin()])
                raise InputError(f"In {test.name} ({flattest}): {error}") from None
            _check(sizes, p, len(cases), test)
            low = high = np.full(len(cases), np.nan)
            if effect is effect_sizes:
                low, high = effect_bounds(sizes, in_x, len(targets) - in_x)
            parts.append(cases.assign(test=test.name, effect=sizes, low=low, high=high, p=p))
        return pd.concat(parts, ignore_index=True)


def _check(effects: np.ndarray, p: np.ndarray, rows: int, test: Comparison) -> None:
    """A reader's statistic that gave one number would be copied to every model without a word."""
    for name, values in {"effect": effects, "p_value": p}.items():
        if np.shape(values) != (rows,):
            raise InputError(
                f"{name} must give a number for each of the {rows} rows of scores, "
                f"but gave shape {np.shape(values)}."
            )
    if not np.all((np.asarray(p) >= 0) & (np.asarray(p) <= 1)):
        raise InputError(f"In {test.name}, p_value gave something other than a number from 0 to 1.")
