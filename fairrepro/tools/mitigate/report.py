"""`report.html`: the finding, and the evidence for it. It holds no picture and no file name."""

import pandas as pd

from fairrepro.intervals import proportion_bounds
from fairrepro.records import Record
from fairrepro.report import figures
from fairrepro.report.html import Html, folded, joined, paragraph
from fairrepro.report.sentences import counted, percent, series
from fairrepro.report.tables import Number, table
from fairrepro.tools.mitigate import scores
from fairrepro.tools.mitigate.choice import MARGIN, is_better, is_ruled_out
from fairrepro.tools.mitigate.findings import Findings
from fairrepro.tools.mitigate.task import FEWEST_IN_GROUP, FOLDS, TEST_SHARE
from fairrepro.tools.page import heading, page

_MOST_DRAWN = 16
_MOST_HINTED = 30
TITLES = {
    "accuracy": "Accuracy",
    "balanced": "Balanced accuracy",
    "worst": "Worst case",
    "odds": "Difference between groups",
}
_WHAT_IT_IS = {
    "plain": "is trained in the ordinary way",
    "reweighted": "gives every class the same weight in every group",
    "FSCL+": "learns to tell classes apart only by what differs within a group",
    "LfF": "stresses the images that a deliberately biased model gets wrong",
    "LfF+BE": "does so with a biased model that sees only the most typical images",
}
_COLOURS = {"plain": figures.GREY}


def report(findings: Findings, title: str) -> bytes:
    return page(
        title,
        paragraph(*findings.headline(), kind="lead"),
        paragraph("Figures in brackets are 95% intervals.", kind="notice"),
        heading("How the models compare"),
        score_table(findings),
        _glossary(findings),
        heading("Where they fail"),
        cell_chart(findings),
        heading("How the model was chosen"),
        _choosing(findings),
        heading("What the model may be leaning on"),
        _imbalance(findings) + hint_table(findings.survey),
        heading("How far to trust its probabilities"),
        calibration_table(findings),
        heading("The data, and the limits of this report"),
        _data(findings),
    )


def score_table(findings: Findings) -> Html:
    rows = findings.test_scores.rename(index={findings.saved: f"{findings.saved} (saved)"})
    caption = f"On {counted(findings.images('test'), 'test image')}, in percent"
    return table(rows.rename(columns=TITLES).rename_axis("Model"), caption)


def change_table(changes: pd.DataFrame, caption: str) -> Html:
    """A table of `scores.changes`, with what each row shows."""

    def reading(change: pd.Series) -> str:
        if is_better(change):
            return "better"
        return "no gain" if is_ruled_out(change) else "can't tell"

    signed = changes.map(lambda change: Number(change.percent(signed=True)))
    rows = signed.rename(columns=TITLES).assign(Reading=changes.apply(reading, axis=1))
    return table(rows.rename_axis("Model"), caption)


def cell_chart(findings: Findings) -> figures.Picture:
    """Each model's test accuracy on the cells that the saved one finds hardest."""
    figures.use_theme()
    tables = {}
    for name in findings.test_scores.index:
        cells = scores.cell_counts(findings.answers("test", name))
        low, high = proportion_bounds(cells["correct"], cells["images"])
        tables[name] = cells.assign(
            group=scores.cell_names(cells) + cells["images"].map(" ({:,})".format),
            accuracy=cells["correct"] / cells["images"],
            low=low,
            high=high,
        )
    hardest = tables[findings.saved]["accuracy"].nsmallest(_MOST_DRAWN).index
    canvas, [axes] = figures.figure(height=1.1 + 0.42 * len(hardest))
    drawn = {name: cells.loc[hardest] for name, cells in tables.items()}
    figures.interval_dots(axes, drawn, figures.palette(tables, _COLOURS))
    axes.set_xlabel("Test accuracy, %")
    figures.legend_above(canvas)
    kind = "class in each group" if hardest.nlevels > 1 else "class"
    caption = f"Accuracy on each {kind}, from the hardest, with its number of test images."
    if (total := len(tables[findings.saved])) > len(hardest):
        caption += f" These are the {len(hardest)} hardest of {total:,}."
    return figures.picture(canvas, caption)


def hint_table(survey: Record) -> Html:
    if "hints" not in survey.tables:
        return paragraph("This encoder doesn't read text, so it gives no hints in words.")
    hints = survey["hints"]
    if hints.empty:
        return paragraph(
            "No word on our list sets a class's typical images apart from its odd ones."
        )
    words = hints.groupby("truth", sort=False)["word"].agg(", ".join).head(_MOST_HINTED)
    return joined(
        paragraph(
            "These words fit a class's typical training images better than its odd ones.",
            "Where one names a setting or a prop, and not the class itself, it may be a shortcut.",
            "They are a model's guesses from a general word list: check them against the pictures.",
        ),
        table(words.rename_axis("Class").to_frame("Seen more in its typical images")),
    )


def calibration_table(findings: Findings) -> Html:
    bands = scores.calibration(findings.answers("test", findings.saved))
    bands.index = pd.Index([f"{band.left:.0%} to {band.right:.0%}" for band in bands.index])
    highest = bands["right"].map(lambda right: right.high)
    too_sure = bands.index[bands["stated"] > highest + MARGIN]
    reading = "On the test images it is nowhere clearly too sure of itself."
    if len(too_sure):
        reading = f"On the test images it is too sure of itself where it says {series(too_sure)}."
    titles = {"images": "Test images", "stated": "It says, on average", "right": "It is right"}
    return joined(
        paragraph("The saved model's probabilities were calibrated in validation.", reading),
        table(bands.rename(columns=titles).rename_axis("Probability"), "In percent"),
    )


def _glossary(findings: Findings) -> Html:
    names = [name for name in findings.test_scores.index if name in _WHAT_IT_IS]
    cell = (
        "each class in each group"
        if findings.answers("test")["group"].notna().any()
        else "each class"
    )
    gap = ""
    if "odds" in findings.test_scores:
        gap = (
            "The difference, known as equalized odds, is how far a class's accuracy differs "
            "between two groups, on average. Lower is better. Only groups with every class count."
        )
    elif findings.has_groups:
        gap = "Groups can't be compared, as no two have test images of every class."
    return joined(
        paragraph(
            f"Balanced accuracy counts {cell} equally, and the worst case is the lowest of them.",
            gap,
        ),
        paragraph(*(f"The {name} model {_WHAT_IT_IS[name]}." for name in names)),
    )


def _choosing(findings: Findings) -> Html:
    if findings.images("valid"):
        where = f"on {counted(findings.images('valid'), 'validation image')}"
    else:
        where = (
            f"on the {findings.images('train'):,} training images, each judged by a copy that was "
            f"trained without it ({FOLDS}-fold cross-validation)"
        )
    rule = "One replaces the plain model only if its balanced accuracy is clearly higher."
    if "odds" in findings.valid_changes:
        rule = (
            "One replaces the plain model only if it clearly raises balanced accuracy without "
            "clearly widening the difference between groups, or clearly narrows that difference "
            "at a cost of under a point."
        )
    caution = ""
    if findings.validation_is_blind:
        caution = (
            "Those images share any shortcut, so they favour a model that uses it. Groups, or "
            "validation images that break the shortcut, would give the other methods a fair trial."
        )
    return joined(
        paragraph(
            f"The models were compared {where}.",
            caution,
        ),
        paragraph(
            rule,
            "The test images have no say.",
            "These intervals are widened to allow for trying several methods.",
        ),
        change_table(findings.valid_changes, "In validation: change from plain, in points"),
        change_table(findings.test_changes, "On the test images: change from plain, in points"),
    )


def _imbalance(findings: Findings) -> Html:
    """The class and group that go together most in training."""
    counts = findings.survey["counts"].query("split == 'train'").dropna()
    if counts.empty:
        return Html()
    cells = counts.pivot_table("images", "truth", "group", "sum", fill_value=0, observed=True)
    inside = cells.div(cells.sum(axis=1), axis=0)
    others = cells.sum() - cells
    outside = others.div(others.sum(axis=1), axis=0).fillna(inside)
    label, group = (inside - outside).stack().idxmax()
    return paragraph(
        f"In training, {percent(inside.loc[label, group])} of the images of “{label}” are in the",
        f"group “{group}”, against {percent(outside.loc[label, group])} of the other images.",
        "No class is tied more closely to a group.",
    )


def _data(findings: Findings) -> Html:
    counts, [files] = findings.survey["counts"], findings.survey["files"].itertuples()
    origin = {
        "test": "The test images are the data set's own.",
        "valid": "The data set has no test images, so its validation images served as the test.",
        "drawn": f"The test images are a random {TEST_SHARE:.0%}, so they share any shortcut.",
    }
    ungrouped = counts.loc[counts["group"].isna(), "images"].sum() if findings.has_groups else 0
    left_out = {
        "Copies of another image, left out": files.copies,
        "Files with no label or no picture, left out": files.skipped,
        f"Images with no group, or in one of under {FEWEST_IN_GROUP}, which count only in "
        "plain accuracy": ungrouped,
    }
    keys = ["truth", "group"] if findings.has_groups else ["truth"]
    named = counts.assign(group=counts["group"].astype(object).fillna("none"))
    sizes = named.pivot_table("images", keys, "split", "sum", fill_value=0, observed=True)
    splits = {"train": "Training", "valid": "Validation", "test": "Test"}
    sizes = sizes[[split for split in splits if split in sizes]].rename(columns=splits)
    return joined(
        paragraph(
            f"Each model is a small layer or two on {findings.survey.settings['encoder']},",
            "a pretrained image encoder that was left as it is.",
            f"They learned from {findings.images('train'):,} images.",
            origin[findings.test_origin],
            *(f"{reason}: {count:,}." for reason, count in left_out.items() if count),
        ),
        paragraph(
            "The intervals allow for the luck of which images were scored, and not for another",
            "training run, wrong labels, or other images than these. Near copies, such as two",
            "photographs of one person, flatter a model if they fall on both sides of a split.",
        ),
        folded("Images of each class", table(sizes.rename_axis(["Class", "Group"][: len(keys)]))),
    )
