"""What a notebook talks to: it measures, says what applies, judges, and concludes."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from IPython.display import display

from fairrepro.records import Records
from fairrepro.report import figures, front_page, provenance, sections
from fairrepro.report.claims import Paper, Verdict, judge
from fairrepro.report.contributions import contribute, contributed_findings, keep_for_vouching
from fairrepro.report.html import Html, joined, paragraph
from fairrepro.report.opening import Opening
from fairrepro.report.tables import Rows, flatten
from fairrepro.report.verdicts import all_claims, as_frame, claims_table
from fairrepro.run.runs import Run
from fairrepro.run.settings import Settings
from fairrepro.run.units import Unit


class Chapter:
    """One execution of the notebook `name`."""

    def __init__(self, name: str, paper: Paper, settings: Settings, opening: Opening) -> None:
        self.paper, self.settings, self.opening = paper, settings, opening
        self.run = Run(name, settings)
        #: Whether the data are the reader's own. Set it if only the data themselves can tell.
        self.own_data = settings.own_data
        self._lacking: set[str] = set()
        self._tables: dict[str, pd.DataFrame] = {}
        self._files: dict[str, bytes] = {}
        sections.skip_cells_that_need(self._lacking)
        figures.use_theme()
        display(provenance.parameter_values(settings))

    def measure(self, units: Iterable[Unit]) -> Records:
        """The units' records: replayed, reused or computed."""
        return self.run.measure(list(units))

    def has(self, facts: Mapping[str, object]) -> None:
        """Say what this run has. A cell that starts `# Needs: ...` is left out without it."""
        self._lacking.difference_update(facts)
        self._lacking.update(name for name, holds in facts.items() if not holds)

    def save(self, **tables: Rows) -> None:
        """Have each table written to `output_dir` as NAME.csv when the chapter concludes."""
        self._tables |= {name: flatten(rows) for name, rows in tables.items()}

    def save_file(self, name: str, content: bytes) -> None:
        self._files[name] = content

    @property
    def withheld(self) -> str:
        """Why this run can't judge the paper, or nothing if it can."""
        if self.settings.scale == "smoke":
            return "No verdicts: smoke scale only checks that the code runs."
        if self.own_data:
            return "No verdicts: this run is on your own data, which says nothing about the paper."
        if self.run.edited:
            return "No verdicts: this run uses a function of your own beside the paper's."
        return ""

    def conclude(self, **evidence: Any) -> None:
        """Judge the claims, show the verdicts, and write the outputs.

        `evidence` goes to the paper's `findings`: tidy tables, and plain values about them.
        """
        verdicts = self._judge(evidence)
        if self.withheld:
            summary, details = paragraph(self.withheld, kind="notice"), Html()
        else:
            central = [verdict for verdict in verdicts if verdict.claim.central]
            lead = paragraph(front_page.headline(self.paper, verdicts), kind="lead")
            summary = lead + claims_table(central, "Its central claims")
            details = all_claims(verdicts)
        history = self.run.history
        self.opening.fill(summary, provenance.origin_note(self.settings.scale, history))
        front_page.offer(self.run.chapter, self.paper, verdicts, self._in_brief)
        # Last, so that "Run all" ends on the findings. The book shows only the copy at the top.
        recap = Html(f'<div class="recap">{summary}{self.opening.story}</div>')
        display(joined(details, provenance.provenance(history), recap))
        tables = {"claims": as_frame(verdicts, self.withheld), **self._tables}
        self.run.finish(tables, self._files, lacking=self._lacking)

    @property
    def _in_brief(self) -> str:
        return self.withheld or self.opening.in_brief

    def _judge(self, evidence: Mapping[str, Any]) -> list[Verdict]:
        # Computed even if they are withheld, so that smoke scale tests the code.
        findings = list(self.paper.findings(**evidence))
        if self.run.contributes:
            contribute(self.run, evidence, findings, self.withheld)
        if self.run.vouching and not self.run.replays:
            keep_for_vouching(self.run, evidence)
        if self.run.replays:
            findings += contributed_findings(self.run, self.paper)
        return list(judge(self.paper.claims, [] if self.withheld else findings).values())
