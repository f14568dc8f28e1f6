"""Every test on every model and layer, from the recorded associations."""

from collections.abc import Sequence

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
        without: str | None = None,
    ) -> pd.DataFrame:
        """One row a test and layer. `without` names a column of the census to regress out first."""
        parts = []
        for test in self.tests:
            targets, scores = self.targets(test), self.scores(test).to_numpy()
            if without:
                design = np.column_stack([np.ones(len(targets)), targets[without]])
                scores = scores - design @ np.linalg.lstsq(design, scores, rcond=None)[0]
            in_x = int(targets["in_x"].sum())
            try:
                effect = effect_sizes(scores.T, in_x)
            except InputError as error:
                flattest = ", ".join(self.associations.columns[scores.std(axis=0).argmin()])
                raise InputError(f"In {test.name} ({flattest}): {error}") from None
            low, high = effect_bounds(effect, in_x, len(targets) - in_x)
            p = p_values(scores.T, in_x, alternative, permutations)
            cases = self.associations.columns.to_frame(index=False)
            parts.append(cases.assign(test=test.name, effect=effect, low=low, high=high, p=p))
        return pd.concat(parts, ignore_index=True)
