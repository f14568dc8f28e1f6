"""The parts of the report, which the notebook shows too. Those that don't apply are empty."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import pandas as pd

from fairrepro.data.own import NOT_GIVEN
from fairrepro.errors import list_some
from fairrepro.intervals import Estimate
from fairrepro.report.html import Html, folded, joined, paragraph
from fairrepro.report.sentences import counted, percent, points, series
from fairrepro.report.tables import Number, table
from fairrepro.tools.audit.chart import group_chart
from fairrepro.tools.audit.differences import CLOSE, OPEN, WORSE
from fairrepro.tools.audit.findings import EXCEEDED, UNDECIDED, WITHIN, Findings, ModelFindings
from fairrepro.tools.audit.headline import GATE_TITLES, clearest, estimate, gate_reading, headline

_BADGES = {WITHIN: "for", EXCEEDED: "against", UNDECIDED: "mixed"}
_FIRST_ROWS = 6
_MOST_ROWS = 100


def _for_each_model(
    section: Callable[[ModelFindings, Findings], Html],
) -> Callable[[Findings], Html]:
    """Of several models, the first is shown and the others open on a click."""

    @wraps(section)
    def whole(findings: Findings) -> Html:
        parts = {model.name: section(model, findings) for model in findings.models}
        shown = [(name, part) for name, part in parts.items() if part.text]
        if len(parts) == 1 or not shown:
            return joined(*parts.values())
        (name, first), *rest = shown
        others = (folded(f"The same for “{other}”", part) for other, part in rest)
        return joined(paragraph(f"For “{name}”:"), first, *others)

    return whole


def finding(findings: Findings) -> Html:
    """The headlines, and what they rest on."""
    truth, groups = findings.predictions.truth, findings.predictions.groups
    blanks = [
        f"{name} for {counted(int(count), 'image')}"
        for name, count in (groups == NOT_GIVEN).sum().items()
        if count
    ]
    basis = paragraph(
        f"This rests on {counted(len(truth), 'image')}, classed by {truth.name}, and grouped by "
        f"{series(groups.columns)}.",
        f"Counted as “{NOT_GIVEN}”: {series(blanks)}." if blanks else "",
        *findings.notes,
        "Brackets hold the range in which the true figure probably lies: its 95% interval.",
        kind="notice",
    )
    parts = []
    for model in findings.models:
        parts.append(paragraph(headline(model, findings.margin), kind="lead"))
        if findings.max_gap is not None:
            gate = model.gate(findings.max_gap)
            badge = Html(f'<span class="verdict {_BADGES[gate]}">{GATE_TITLES[gate]}</span>')
            parts.append(paragraph(badge, gate_reading(model, findings.max_gap)))
    return joined(*parts, basis)


@_for_each_model
def failed_groups(model: ModelFindings, findings: Findings) -> Html:
    """The groups that are shown to get lower accuracy than everyone else."""
    worse = clearest(model.groups, WORSE)
    if worse.empty:
        return paragraph("No group is shown to get lower accuracy than everyone else.")
    shortfall, from_classes = (worse["others"] - worse[name] for name in ("accuracy", "expected"))
    mixed = worse[from_classes > shortfall / 2]["who"].tolist()
    mix = paragraph(
        f"For {counted(len(mixed), 'group')}, most of the difference comes from having more images "
        f"of the classes that are hard for everyone: {list_some(f'({who})' for who in mixed)}."
    )
    caption = "Groups that are shown to get lower accuracy, the clearest first. They can overlap."
    rows = _some(worse, _against_others, caption, "differences.csv")
    return rows + mix if mixed else rows


@_for_each_model
def every_group(model: ModelFindings, findings: Findings) -> Html:
    """A chart for each grouping. Intersections open on a click."""
    parts = [
        paragraph(
            "A dot is a group's accuracy, with its interval, and the upright line is that of all "
            "images. The grey band is as far as luck alone could move a group of that size, "
            "allowing for the number of groups. A dot outside it is a real difference.",
            kind="caption",
        )
    ]
    for gaps in model.gaps.itertuples():
        groups = model.groups[model.groups["by"] == gaps.by]
        caption = f"By {gaps.by}."
        if pd.notna(gaps.worst):
            caption += f" The lowest of all is “{gaps.worst}”."
        if len(groups) > _MOST_ROWS:
            caption += f" These are the {_MOST_ROWS} most surely low. groups.csv has them all."
            groups = groups.nsmallest(_MOST_ROWS, "high")
        chart = group_chart(groups, model.accuracy.value, caption)
        is_open = gaps.by in findings.predictions.groups and len(groups) < _MOST_ROWS / 4
        summary = f"By {gaps.by}: {gaps.groups:,} groups"
        parts.append(chart if is_open else folded(summary, chart))
    return joined(*parts)


@_for_each_model
def class_errors(model: ModelFindings, findings: Findings) -> Html:
    """The classes that are recognised less often in one group than in the others."""
    compared = model.classes[model.classes["others"].notna()]
    if compared.empty:
        return paragraph("No class occurs in two groups, so none can be compared.")
    worse = clearest(compared, WORSE)
    if worse.empty:
        shown = paragraph("No class is shown to be recognised less often in any group.")
    else:
        caption = (
            "Classes that are shown to be recognised less often in a group, the clearest first."
        )
        shown = _some(worse, _class_row, caption, "classes.csv")
    single = compared[compared["by"].isin(findings.predictions.groups.columns)]
    if not 0 < len(single) <= _MOST_ROWS:
        return shown
    return shown + folded("Every class in every group", table(_rows(single, _class_row)))


@_for_each_model
def gaps(model: ModelFindings, findings: Findings) -> Html:
    """The gap and equalized odds of each grouping, beside what luck alone would give."""

    def row(gaps: Any) -> dict[str, Any]:
        return {
            "Groups by": gaps["by"],
            "Gap": estimate(gaps, "gap"),
            "Gap by luck": gaps["gap_luck"],
            "Equalized odds": estimate(gaps, "odds") if gaps["odds_classes"] else None,
            "Equalized odds by luck": gaps["odds_luck"],
        }

    classes = findings.predictions.truth.nunique()
    partial = [
        f"{gaps.odds_classes:,} for “{gaps.by}”"
        for gaps in model.gaps.itertuples()
        if gaps.odds_classes < classes
    ]
    meaning = paragraph(
        "The gap is how far the lowest group falls below the groups' average. Equalized odds is "
        "how much two groups differ, on average, in having a class recognised. Even a perfectly "
        "fair model shows some of each by luck: in 19 test sets of 20, up to the figure beside it.",
        f"Equalized odds uses only those of the {classes:,} classes that every group has: "
        f"{series(partial)}."
        if partial
        else "",
    )
    return meaning + table(_rows(model.gaps, row), "In percentage points. Lower is more equal.")


@_for_each_model
def open_questions(model: ModelFindings, findings: Findings) -> Html:
    """The groups that are neither shown to differ nor to be close, and what would settle them."""

    def row(group: Any) -> dict[str, Any]:
        return {
            "Group": group["who"],
            "Images": group["images"],
            "Difference, points": _signed(estimate(group, "difference")),
            "More images needed, roughly": group["more_images"],
        }

    counts = model.groups["finding"].value_counts()
    close, undecided = int(counts.get(CLOSE, 0)), int(counts.get(OPEN, 0))
    tally = paragraph(
        f"Of {len(model.groups):,} groups, {len(model.groups) - close - undecided:,} are shown "
        f"to differ from everyone else, {close:,} are close (shown to be within "
        f"{points(findings.margin, signed=False)}), and {undecided:,} can't be told yet."
    )
    if not undecided:
        return tally
    caption = (
        "How many more images of a group would probably settle it, if its accuracy is about as "
        "measured. Everyone else needs at least as many as it then has. An interval that leaves "
        "out zero is not enough, as among many groups a few do so by luck."
    )
    return tally + _some(clearest(model.groups, OPEN), row, caption, "differences.csv")


def models_compared(findings: Findings) -> Html:
    """Each pair of models, on the same images."""
    parts = []
    for (first, second), rows in findings.comparisons.groupby(["first", "second"], sort=False):
        overall, real = rows.iloc[0], rows[rows["real"] & (rows["measure"] == "group")]
        change = points(estimate(overall, "change"))
        word = "more" if overall["change"] > 0 else "less"
        verdict = (
            f"“{second}” is {word} accurate than “{first}”: {change}."
            if overall["real"]
            else f"“{second}” can't be told from “{first}” in accuracy: {change}."
        )
        gains, losses = real[real["change"] > 0], real[real["change"] < 0]
        parts.append(
            paragraph(
                verdict,
                *(
                    _gap_changes(rows, sign, word)
                    for sign, word in ((-1, "narrower"), (1, "wider"))
                ),
                _group_changes(gains.sort_values("low", ascending=False), "better"),
                _group_changes(losses.sort_values("high"), "worse"),
            )
        )
    if not parts:
        return Html()
    summary = [
        {"Model": model.name, "Accuracy, %": model.accuracy, "Largest gap": model.largest_gap}
        for model in findings.models
    ]
    caption = "The gap is how many points the lowest group falls below the groups' average."
    return joined(table(summary, caption), *parts)


@_for_each_model
def wording(model: ModelFindings, findings: Findings) -> Html:
    """How much a zero-shot model's figures depend on the words that it is given."""
    if model.wordings.empty:
        return Html()
    by = model.wordings["by"].iloc[0]
    rows = model.wordings[model.wordings["by"] == by]
    accuracy, gap, lowest = rows["accuracy"], rows["gap"], rows["lowest"].unique()
    reading = paragraph(
        "This model chooses among descriptions of the classes. The rest of this report uses "
        f"“{rows['wording'].iloc[0]}”. Over {len(rows)} wordings, its accuracy runs from "
        f"{percent(accuracy.min())} to {percent(accuracy.max())}, and the gap by {by} from "
        f"{points(gap.min(), signed=False)} to {points(gap.max(), signed=False)}.",
        f"The lowest group is always “{lowest[0]}”."
        if len(lowest) == 1 and pd.notna(lowest[0])
        else "No one group is the lowest in every wording.",
    )
    titles = {
        "wording": "Wording",
        "accuracy": "Accuracy, %",
        "changed": "Answers changed, %",
        "gap": "Gap, points",
        "lowest": "Lowest group",
    }
    return reading + folded("Every wording", table(rows[list(titles)].rename(columns=titles)))


def limits(findings: Findings) -> Html:
    return paragraph(
        "A difference is called real only if it stands out among all the comparisons made, so a "
        "perfectly fair model gets any such finding in at most 1 audit of 20. Real doesn't say "
        "why: the images or their labels may differ between groups too. The figures take the "
        "labels as right, and the images as independent and like those that the model will meet. "
        "With several images of one person or scene, they look surer than they are."
    )


def _gap_changes(rows: pd.DataFrame, sign: int, word: str) -> str:
    found = rows[rows["real"] & (rows["measure"] == "gap") & (sign * rows["change"] > 0)]
    changes = [
        f"“{row['by']}” ({points(estimate(row, 'change'))})" for row in found.to_dict("records")
    ]
    return f"Its gap is {word} when grouped by {series(changes)}." if changes else ""


def _group_changes(rows: pd.DataFrame, word: str) -> str:
    if rows.empty:
        return f"It is not shown to be {word} for any group."
    first = rows.iloc[0]
    return (
        f"It is {word} for {counted(len(rows), 'group')}, most clearly {first['who']}: "
        f"{points(estimate(first, 'change'))}."
    )


def _against_others(row: Any) -> dict[str, Any]:
    return {
        "Group": row["who"],
        "Images": row["images"],
        "Accuracy, %": estimate(row, "accuracy"),
        "Everyone else, %": row["others"],
        "Difference, points": _signed(estimate(row, "difference")),
    }


def _class_row(row: Any) -> dict[str, Any]:
    return {
        "Group": row["who"],
        "Class": row["class"],
        "Images": row["images"],
        "Recognised, %": estimate(row, "accuracy"),
        "Everyone else, %": row["others"],
        "Most often taken for": row["mistaken_for"],
    }


def _signed(change: Estimate) -> Number:
    return Number(change.percent(signed=True))


def _rows(rows: pd.DataFrame, cells: Callable[[Any], dict[str, Any]]) -> list[dict[str, Any]]:
    return list(map(cells, rows.to_dict("records")))


def _some(
    rows: pd.DataFrame, cells: Callable[[Any], dict[str, Any]], caption: str, file: str
) -> Html:
    """The first rows, and on a click the next. `file` has them all."""
    first = table(_rows(rows[:_FIRST_ROWS], cells), caption)
    if (rest := rows[_FIRST_ROWS:_MOST_ROWS]).empty:
        return first
    more = f"{len(rest)} more" + (f", of {len(rows):,} in {file}" if len(rows) > _MOST_ROWS else "")
    return first + folded(more, table(_rows(rest, cells)))
