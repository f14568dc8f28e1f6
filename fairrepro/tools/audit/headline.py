"""The finding in plain sentences, for the terminal and the top of the report."""

from typing import Any

import pandas as pd

from fairrepro.intervals import Estimate
from fairrepro.report.sentences import counted, percent, points, series
from fairrepro.tools.audit.differences import BETTER, OPEN, WORSE
from fairrepro.tools.audit.findings import EXCEEDED, UNDECIDED, WITHIN, Findings, ModelFindings

GATE_TITLES = {
    EXCEEDED: "Over the limit",
    WITHIN: "Within the limit",
    UNDECIDED: "Too few images to tell",
}


def headlines(findings: Findings) -> list[str]:
    """A paragraph for each model, and one for its gate if there is a limit."""
    paragraphs = []
    for model in findings.models:
        paragraphs.append(headline(model, findings.margin))
        if (limit := findings.max_gap) is not None:
            paragraphs.append(f"{GATE_TITLES[model.gate(limit)]}. {gate_reading(model, limit)}")
    return paragraphs


def headline(model: ModelFindings, margin: float) -> str:
    overall = f"Over all images, it is right {percent(model.accuracy.value)} of the time."
    return " ".join([*_finding(model, margin), overall])


def gate_reading(model: ModelFindings, max_gap: float) -> str:
    """The largest gap beside the limit, and the groupings that decide it."""
    gate, gaps = model.gate(max_gap), model.gaps
    sentence = (
        f"The lowest group is {points(model.largest_gap, signed=False)} below the groups' average, "
        f"and the limit is {round(100 * max_gap, 6):g}."
    )
    end, lead = ("gap_low", "It fails") if gate == EXCEEDED else ("gap_high", "It is in doubt")
    groupings = series(f"“{by}”" for by in gaps.loc[gaps[end] > max_gap, "by"])
    if gate == WITHIN or not groupings:
        return sentence
    return f"{sentence} {lead} when grouped by {groupings}."


def clearest(rows: pd.DataFrame, finding: str) -> pd.DataFrame:
    """The rows with this finding, starting with the difference that is most surely large."""
    found = rows[rows["finding"] == finding]
    if finding == BETTER:
        return found.sort_values("difference_low", ascending=False, kind="stable")
    return found.sort_values("difference_high", kind="stable")


def estimate(row: Any, name: str) -> Estimate:
    """A row's figure with its interval. A table's main figure has the plain `low` and `high`."""
    prefix = f"{name}_" if f"{name}_low" in row else ""
    return Estimate(row[name], row[f"{prefix}low"], row[f"{prefix}high"])


def _finding(model: ModelFindings, margin: float) -> list[str]:
    name, groups = f"model “{model.name}”", model.groups
    for finding, word in ((WORSE, "less"), (BETTER, "more")):
        if not (rows := clearest(groups, finding)).empty:
            first = rows.iloc[0]
            return [
                f"The {name} is {word} accurate for {len(rows):,} of the {len(groups):,} groups "
                "than for everyone else, by more than luck can explain.",
                f"The clearest case is {first['who']}: it is right for "
                f"{percent(first['accuracy'])} of those {counted(first['images'], 'image')}, "
                f"against {percent(first['others'])} of the rest.",
            ]
    for finding in (WORSE, BETTER):
        if not (rows := clearest(model.classes, finding)).empty:
            first = rows.iloc[0]
            return [
                f"The {name} makes different errors for different groups, though no group's "
                "overall accuracy is shown to differ.",
                f"It recognises the class “{first['class']}” {percent(first['accuracy'])} of the "
                f"time for {first['who']}, against {percent(first['others'])} for everyone else.",
            ]
    near = f"{points(margin, signed=False)} of everyone else"
    if undecided := int((groups["finding"] == OPEN).sum()):
        return [
            f"No real difference between groups was found for the {name}, but that doesn't show "
            f"it to be fair: for {undecided:,} of the {len(groups):,} groups, there are too few "
            f"images to say that accuracy is within {near}'s.",
        ]
    return [
        f"No real difference between groups was found for the {name}, and each of the "
        f"{len(groups):,} is shown to be within {near}.",
    ]
