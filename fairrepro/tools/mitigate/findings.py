"""What a run found, as tables and as the sentences that open its report."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from fairrepro.intervals import proportion
from fairrepro.metrics import find_worst
from fairrepro.records import Record, Records
from fairrepro.report.sentences import counted, percent, points, series
from fairrepro.tools.mitigate import scores
from fairrepro.tools.mitigate.choice import choose, is_better, is_ruled_out
from fairrepro.tools.mitigate.scores import PLAIN


@dataclass(frozen=True)
class Findings:
    """The survey and each method's fit. `wanted` is a method to save whatever validation says."""

    survey: Record
    fits: Records
    wanted: str | None = None

    def answers(self, split: str, name: str | None = None) -> pd.DataFrame:
        """Every method's answers on `valid` or `test`, or one's."""
        answers = (self.fits.where(name=name) if name else self.fits).table("answers", "name")
        return answers[answers["split"] == split]

    @cached_property
    def valid_changes(self) -> pd.DataFrame:
        return scores.changes(self.answers("valid"))

    @cached_property
    def test_changes(self) -> pd.DataFrame:
        return scores.changes(self.answers("test"))

    @cached_property
    def test_scores(self) -> pd.DataFrame:
        return scores.scores(self.answers("test"))

    @property
    def saved(self) -> str:
        return self.wanted or choose(self.valid_changes)

    def images(self, split: str) -> int:
        counts = self.survey["counts"]
        return int(counts.loc[counts["split"] == split, "images"].sum())

    @property
    def has_groups(self) -> bool:
        return bool(self.survey["counts"]["group"].notna().any())

    @property
    def test_origin(self) -> str:
        return self.survey["files"].loc[0, "test_origin"]

    @property
    def validation_is_blind(self) -> bool:
        """With no groups to weight by, training images reward a model for using their shortcut."""
        return not (self.has_groups or self.images("valid"))

    @property
    def outcome(self) -> str:
        """`helped`, `nothing helped` or `not shown`, whichever model was asked for."""
        if choose(self.valid_changes) != PLAIN:
            return "helped"
        evidence = [] if self.validation_is_blind else [self.valid_changes]
        if self.has_groups or self.test_origin != "drawn":
            evidence.append(self.test_changes)
        settled = any(table.apply(is_ruled_out, axis=1).all() for table in evidence)
        return "nothing helped" if settled and not self.better_on_test else "not shown"

    @property
    def better_on_test(self) -> list[str]:
        return [name for name, change in self.test_changes.iterrows() if is_better(change)]

    def headline(self) -> list[str]:
        """The finding, in a few sentences."""
        sentences = [self._verdict(), self._performance()]
        if self.saved != PLAIN:
            sentences.append(self._test_of_the_gain())
        elif self.outcome != "helped":
            sentences.append(self._why_not())
        return list(filter(None, [*sentences, self._weak_spot()]))

    def _verdict(self) -> str:
        if self.wanted:
            chosen = choose(self.valid_changes)
            though = "" if chosen == self.wanted else f", though validation chose {chosen}"
            return f"The {self.wanted} model is saved as you asked{though}."
        if self.outcome == "helped":
            return f"The {self.saved} model beat plain training in validation, so it is saved."
        if self.outcome == "nothing helped":
            return "No method helped, so the plain model is saved."
        evidence = "Validation" if self.better_on_test else "These data"
        return f"{evidence} can't show that any method helps, so the plain model is saved."

    def _performance(self) -> str:
        own = self.test_scores.loc[self.saved]
        tested = counted(self.images("test"), "test image")
        sentence = f"It is right on {percent(own['accuracy'])} of {tested}"
        if "odds" not in own:
            return f"{sentence}."
        return (
            f"{sentence}, and its accuracy on a class differs between groups by "
            f"{points(own['odds'], signed=False)} on average."
        )

    def _test_of_the_gain(self) -> str:
        plain, change = self.test_scores.loc[PLAIN], self.test_changes.loc[self.saved]
        figures = percent(plain["accuracy"].value)
        if "odds" in plain:
            figures += f" and {points(plain['odds'].value, signed=False)}"
        if is_better(change):
            reading = "so the test images show a gain"
        elif is_ruled_out(change):
            reading = "and the test images show no gain over it"
        else:
            reading = "and there are too few test images to tell the two apart"
        return f"The plain model scores {figures}, {reading}."

    def _weak_spot(self) -> str:
        cells = scores.cell_counts(self.answers("test", self.saved))
        cells["group"] = range(len(cells))
        if len(cells) < 2 or (position := find_worst(cells.reset_index(drop=True)).group) is None:
            return ""
        worst = cells.iloc[position]
        right = percent(proportion(worst["correct"], worst["images"]))
        name = scores.cell_names(cells).iloc[position]
        return f"The saved model is weakest on “{name}”, where it is right on {right}."

    def _why_not(self) -> str:
        if better := self.better_on_test:
            return (
                f"On the test images {series(better)} did better, but a model is never chosen by "
                "its test. With validation images like those, it could be."
            )
        if self.outcome == "nothing helped" and not self.has_groups:
            return "On images like these, none is a point more accurate. No groups were compared."
        if self.outcome == "nothing helped":
            return "On images like these, none of the others can be a point better."
        if self.validation_is_blind:
            return (
                "With no groups given, a cure shows only on images that break the shortcut, and "
                "the validation images were drawn from the training set."
            )
        return "A gain is neither shown nor ruled out: that takes more images of the rarer cases."
