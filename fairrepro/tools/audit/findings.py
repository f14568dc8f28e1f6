"""An audit's findings, as tidy tables. A model's own figures don't depend on the other models."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fairrepro.errors import InputError, list_some
from fairrepro.intervals import Estimate, proportion
from fairrepro.metrics import gap_of
from fairrepro.tools.audit import differences
from fairrepro.tools.audit.gaps import measure_gaps
from fairrepro.tools.audit.groupings import Grouping, divide
from fairrepro.tools.audit.pairs import compare_models
from fairrepro.tools.audit.predictions import Predictions

WITHIN, EXCEEDED, UNDECIDED = "within", "exceeded", "undecided"
#: Without a limit, a group this near to everyone else counts as close.
_MARGIN = 0.05


@dataclass(frozen=True)
class ModelFindings:
    """What was found about one model. The manual describes the tables' columns."""

    name: str
    accuracy: Estimate
    largest_gap: Estimate
    groups: pd.DataFrame
    classes: pd.DataFrame
    gaps: pd.DataFrame
    #: Empty, unless it is a zero-shot model.
    wordings: pd.DataFrame

    @property
    def differs(self) -> bool:
        """Whether any difference between groups is shown to be real."""
        tables = self.groups, self.classes
        return any(table["finding"].isin(differences.REAL).any() for table in tables)

    def gate(self, max_gap: float) -> str:
        if self.largest_gap.low > max_gap:
            return EXCEEDED
        return WITHIN if self.largest_gap.high <= max_gap else UNDECIDED


@dataclass(frozen=True)
class Findings:
    predictions: Predictions
    models: list[ModelFindings]
    comparisons: pd.DataFrame
    max_gap: float | None
    margin: float
    notes: list[str]

    def table(self, name: str) -> pd.DataFrame:
        """Every model's `groups`, `classes`, `gaps` or `wordings`, with a column `model`."""
        tables = {model.name: getattr(model, name) for model in self.models}
        stacked = pd.concat(tables, names=["model", None])
        return stacked.reset_index("model").reset_index(drop=True)

    @property
    def exit_status(self) -> int:
        """3 if any model's gap is shown to exceed the limit, 4 if one can't be told, or 0."""
        if self.max_gap is None:
            return 0
        gates = {model.gate(self.max_gap) for model in self.models}
        return 3 if EXCEEDED in gates else 4 if UNDECIDED in gates else 0


def audit(predictions: Predictions, max_gap: float | str | None = None) -> Findings:
    """Find whom each model fails. `max_gap` is a fraction, or text such as `5%`."""
    limit = None if max_gap is None else read_limit(max_gap)
    margin = limit or _MARGIN
    groupings, notes = divide(predictions.groups)
    models = [_audit_model(name, predictions, groupings, margin) for name in predictions.models]
    correct = {name: predictions.correct(column) for name, column in predictions.models.items()}
    comparisons = compare_models(groupings, correct)
    notes = [*predictions.notes, *notes, *_unshared_classes(predictions)]
    return Findings(predictions, models, comparisons, limit, margin, notes)


def read_limit(written: float | str) -> float:
    """`0.05` or `5%` as a fraction. A bare `5` is refused, as no gap could exceed it."""
    text = str(written).strip()
    try:
        limit = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        limit = -1
    if not 0 <= limit < 1:
        raise InputError(f"{text!r} is not a limit for the gap. For five points, write 0.05 or 5%.")
    return limit


def _unshared_classes(predictions: Predictions) -> Iterator[str]:
    """Notes on the classes that only one side uses, since a mistyped label makes such a class."""
    classes = set(predictions.truth.unique())
    for name, column in predictions.models.items():
        guesses = set(column.unique())
        for verb, labels in [
            ("never predicts", classes - guesses),
            ("predicts what is no image's class:", guesses - classes),
        ]:
            if labels:
                quoted = list_some((f"“{label}”" for label in sorted(labels)), 3)
                yield f"The model “{name}” {verb} {quoted}."


def _audit_model(
    name: str, predictions: Predictions, groupings: list[Grouping], margin: float
) -> ModelFindings:
    predicted = predictions.models[name]
    correct = predictions.correct(predicted)
    classes = differences.compare_classes(groupings, predictions.truth, predicted, correct)
    groups = differences.compare_groups(groupings, correct, margin)
    groups = groups.join(differences.expected_from_classes(classes), on="who")
    gaps, largest_gap = measure_gaps(groups, classes)
    accuracy = proportion(int(correct.sum()), len(correct))
    wordings = pd.DataFrame(_score_wordings(name, predictions, groupings))
    return ModelFindings(name, accuracy, largest_gap, groups, classes, gaps, wordings)


def _score_wordings(
    name: str, predictions: Predictions, groupings: list[Grouping]
) -> list[dict[str, Any]]:
    rows = []
    for wording, predicted in predictions.wordings.get(name, pd.DataFrame()).items():
        correct = predictions.correct(predicted)
        changed = (predicted != predictions.models[name]).mean()
        overall = {"wording": wording, "accuracy": correct.mean(), "changed": changed}
        for by in groupings:
            rates = by.count(correct) / by.count()
            tied = by.groups[rates == rates.min()]
            lowest = tied[0] if len(tied) == 1 else None
            rows.append({**overall, "by": by.name, "gap": float(gap_of(rates)), "lowest": lowest})
    return rows
