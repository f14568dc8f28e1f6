"""An audit's files: the report, its tables, and a summary for programs."""

from pathlib import Path
from typing import Any

from fairrepro.io.tables import csv_bytes
from fairrepro.run.outputs import write_tool_run
from fairrepro.tools.audit import sections
from fairrepro.tools.audit.differences import WORSE
from fairrepro.tools.audit.findings import Findings, ModelFindings
from fairrepro.tools.audit.headline import clearest, headline
from fairrepro.tools.page import heading, page

_SECTIONS = {
    "The models compared": sections.models_compared,
    "Whom it fails": sections.failed_groups,
    "Every group": sections.every_group,
    "Errors by class": sections.class_errors,
    "How unequal it is": sections.gaps,
    "How much the wording matters": sections.wording,
    "What more images would settle": sections.open_questions,
    "What this can and can't show": sections.limits,
}
_ACCURACY = ["accuracy", "low", "high"]
_DIFFERENCE = ["others", "difference", "difference_low", "difference_high", "p", "finding"]
#: For each file, the table that it comes from and its columns. No columns means all.
_FILES = {
    "groups.csv": ("groups", ["model", "by", "group", "images", *_ACCURACY]),
    "differences.csv": (
        "groups",
        ["model", "by", "group", *_DIFFERENCE, "luck_low", "luck_high", "expected", "more_images"],
    ),
    "classes.csv": (
        "classes",
        ["model", "by", "group", "class", "images", *_ACCURACY, *_DIFFERENCE, "mistaken_for"],
    ),
    "gaps.csv": ("gaps", []),
    "wordings.csv": ("wordings", []),
}


def write_report(findings: Findings, folder: Path | str, title: str | None = None) -> Path:
    """Write the files into a folder, and return the report's path. No one else's is replaced."""
    folder = Path(folder).expanduser()
    title = title or f"Accuracy on {findings.predictions.truth.name}, group by group"
    parts = [sections.finding(findings)]
    for name, section in _SECTIONS.items():
        if (content := section(findings)).text:
            parts += [heading(name), content]
    files = {"report.html": page(title, *parts)}
    for file, (name, columns) in _FILES.items():
        if not (table := findings.table(name)).empty:
            files[file] = csv_bytes(table[columns] if columns else table)
    if not findings.comparisons.empty:
        files["comparisons.csv"] = csv_bytes(findings.comparisons.drop(columns="who"))
    write_tool_run(folder, "audit", _summary(findings, title), files, findings.predictions.sources)
    return folder / "report.html"


def _summary(findings: Findings, title: str) -> dict[str, Any]:
    return {
        "title": title,
        "images": len(findings.predictions.truth),
        "max_gap": findings.max_gap,
        "exit_status": findings.exit_status,
        "models": [_model_summary(model, findings) for model in findings.models],
        "notes": findings.notes,
    }


def _model_summary(model: ModelFindings, findings: Findings) -> dict[str, Any]:
    return {
        "model": model.name,
        "headline": headline(model, findings.margin),
        "accuracy": model.accuracy._asdict(),
        "largest_gap": model.largest_gap._asdict(),
        "gate": None if findings.max_gap is None else model.gate(findings.max_gap),
        "real_difference": model.differs,
        "worse": clearest(model.groups, WORSE)[["by", "group"]].to_dict("records"),
    }
