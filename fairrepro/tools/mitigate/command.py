"""The whole tool, as the command runs it. The notebook takes the same steps one at a time."""

import textwrap
from pathlib import Path

import pandas as pd

from fairrepro.intervals import Estimate
from fairrepro.io.tables import csv_bytes
from fairrepro.report.tables import flatten
from fairrepro.run.outputs import TOOL_SUMMARY, earlier_run, write_tool_run
from fairrepro.run.runs import Run
from fairrepro.tools.mitigate import measurements
from fairrepro.tools.mitigate.encoders import choose_encoder
from fairrepro.tools.mitigate.findings import Findings
from fairrepro.tools.mitigate.heads import METHODS
from fairrepro.tools.mitigate.inputs import choose_task
from fairrepro.tools.mitigate.report import TITLES, report
from fairrepro.tools.mitigate.scores import PLAIN
from fairrepro.tools.mitigate.settings import MitigateSettings
from fairrepro.tools.mitigate.sheet import contact_sheet
from fairrepro.tools.mitigate.task import Task


def mitigate(settings: MitigateSettings) -> Findings:
    """Embed, train, choose and test, and write the results to `output_dir`."""
    if settings.output_dir:
        earlier_run(settings.output_dir.expanduser(), TOOL_SUMMARY)
    run = Run("mitigate", settings)
    task, encoder = choose_task(settings), choose_encoder(settings.encoder, settings.architecture)
    [survey] = run.measure([measurements.survey(task=task, encoder=encoder)])
    usual = {"task": task, "encoder": encoder, "keep_model": settings.keeps_models}
    fits = run.measure(
        [measurements.fitting(name=name, fit=METHODS[name], **usual) for name in settings.methods]
    )
    run.close()
    findings = Findings(survey, fits, settings.method)
    save(findings, task, settings)
    return findings


def save(findings: Findings, task: Task, settings: MitigateSettings) -> None:
    """Write to `output_dir`, if it is set. The book's record has no model and no pictures."""
    if settings.output_dir is None:
        return
    example = "" if settings.own_data else f": {task.listed.name}"
    title = settings.title or f"Shortcut mitigation report{example}"
    answers = findings.answers("test", findings.saved)
    suspects = findings.survey["suspects"]
    groups = ["group"] if findings.has_groups else []
    files = {
        "report.html": report(findings, title),
        "predictions.csv": csv_bytes(
            answers[["file", "truth", "prediction", "probability", *groups]]
        ),
        "suspects.csv": csv_bytes(
            suspects[["file", "truth", "rank", "probability", "rival", *groups]]
        ),
    }
    [fit] = findings.fits.where(name=findings.saved)
    if "model" in fit.tables:
        paths = dict(zip(task.images.labels["file"], task.images.paths, strict=True))
        files["model.safetensors"] = fit["model"].loc[0, "safetensors"]
        files["suspects.html"] = contact_sheet(findings.survey, paths, title)
    summary = {
        "headline": " ".join(findings.headline()),
        "outcome": findings.outcome,
        "saved": findings.saved,
        "encoder": findings.survey.settings["encoder"],
        "seed": settings.seed,
        "test": _rows(findings.test_scores),
        "test_changes": _rows(findings.test_changes),
        "validation_changes": _rows(findings.valid_changes),
    }
    reads = [path for path in (settings.data_dir, Path(settings.encoder)) if path]
    write_tool_run(settings.output_dir.expanduser(), "mitigate", summary, files, reads)


def terminal_summary(findings: Findings) -> str:
    """The headline, and the test scores as text."""
    scores = findings.test_scores.map(Estimate.percent).rename(columns=TITLES).rename_axis(None)
    sentences = findings.headline()
    if findings.saved == PLAIN and findings.better_on_test:
        sentences.append(f"To save one anyway, add --method {findings.better_on_test[0]}.")
    headline = textwrap.fill(" ".join(sentences), 100, break_on_hyphens=False)
    return f"{headline}\n\n{scores.to_string()}"


def _rows(table: pd.DataFrame) -> list[dict[str, object]]:
    return flatten(table).to_dict("records")
