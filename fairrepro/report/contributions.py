"""Evidence that someone recorded beyond the book's own runs, which the book then judges too.

A contribution is one record that holds the tables which its paper's `findings` reads. It leaves
out the units themselves, as they may hold pictures or text that can't be shared.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import nbformat
import pandas as pd

from fairrepro.errors import InputError
from fairrepro.io.files import value_digest
from fairrepro.io.folders import notebook_path
from fairrepro.records import EVIDENCE, Record, write_record
from fairrepro.report.claims import Finding, Paper
from fairrepro.report.provenance import show_value
from fairrepro.report.sentences import series
from fairrepro.run.code import code_of_cells, describe_code
from fairrepro.run.runs import Run


def contribute(
    run: Run, evidence: Mapping[str, Any], findings: Sequence[Finding], withheld: str
) -> None:
    """Write this run's evidence to `results/`."""
    measured = [each for each in findings if each.estimate and each.evidence != "reanalysis"]
    if withheld or not measured:
        raise InputError(f"There is nothing to record. {withheld or 'This run measures no claim.'}")
    record = _as_record(run, evidence)
    path = run.results / f"{EVIDENCE}-{value_digest([record.settings, record.inputs])[:16]}.zip"
    write_record(record, path)
    print(f"Recorded results/{run.chapter}/{path.name}. Commit it, and open a pull request.")


def keep_for_vouching(run: Run, evidence: Mapping[str, Any]) -> None:
    """Put a smoke run's evidence among its units, where two versions' can be compared."""
    record = _as_record(run, evidence)
    facts = value_digest(record.settings["facts"])[:16]
    write_record(record, run.folder / f"{EVIDENCE}-{facts}-smoke.zip")


def _as_record(run: Run, evidence: Mapping[str, Any]) -> Record:
    tables = {name: value for name, value in evidence.items() if isinstance(value, pd.DataFrame)}
    settings = {
        "parameters": {
            name: show_value(value)
            for name, value in run.settings
            if name not in run.settings.OPERATIONAL and name not in run.settings.paths
        },
        "facts": {name: value for name, value in evidence.items() if name not in tables},
    }
    records = [record for _, record in run.history]
    inputs = {name: identity for record in records for name, identity in record.inputs.items()}
    latest = max(records, key=lambda record: record.provenance["finished"])
    # Its tables have been through the chapter's statistics, as well as its units.
    cells = nbformat.read(notebook_path(run.chapter), as_version=4).cells
    code = code_of_cells(cell.source for cell in cells if cell.cell_type == "code")
    for record in records:
        code |= record.provenance["definitions"]
    provenance = latest.provenance | {
        **describe_code(code),
        "hardware": series(sorted({record.provenance["hardware"] for record in records})),
        "seconds": sum(record.provenance["seconds"] for record in records),
    }
    label = f"{run.chapter} at {run.settings.scale} scale"
    return Record(EVIDENCE, label, 1, settings, inputs, provenance, tables)


def contributed_findings(run: Run, paper: Paper) -> Iterator[Finding]:
    """What today's rules find in each contribution."""
    for record in run.contributions():
        hardware, day = record.provenance["hardware"], record.provenance["finished"][:10]
        origin = f"From a contributed run: {hardware}, {day}."
        for finding in paper.findings(**record.tables, **record.settings["facts"]):
            yield replace(finding, contributed=origin)
