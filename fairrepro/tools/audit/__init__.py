"""Whom does a classifier fail? From its predictions to findings, and from those to a report."""

from fairrepro.tools.audit.findings import Findings, audit
from fairrepro.tools.audit.headline import headlines
from fairrepro.tools.audit.predictions import Predictions
from fairrepro.tools.audit.reading import read_predictions
from fairrepro.tools.audit.report import write_report

__all__ = ["Findings", "Predictions", "audit", "headlines", "read_predictions", "write_report"]
