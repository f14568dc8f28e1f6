"""A paper's claims, the rules that judge them, and the table of verdicts."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from fairrepro.intervals import Estimate

if TYPE_CHECKING:
    from fairrepro.run.runs import Run

Evidence = Literal["measured", "measured, reduced", "reanalysis"]
Verdict = Literal["reproduced", "not reproduced", "inconclusive", "not run"]


@dataclass(frozen=True)
class Claim:
    """One checkable statement. Figures are fractions, and are shown in percent or points.

    `direction` is the sign that the paper asserts for `quantity` minus `neutral`. `tolerance` makes
    the claim numeric. With both, reduced evidence is judged on the direction alone.
    """

    id: str
    statement: str
    quantity: str
    _: KW_ONLY
    paper: float | None = None
    source: str = "a reader's summary of the paper, which gives no figure"
    direction: Literal[-1, 1] | None = None
    neutral: float = 0.0
    tolerance: float | None = None
    #: What a run must have for this claim to be judged, and the command that gives it.
    needs: str = ""

    @property
    def rule(self) -> str:
        """The rule in words."""
        side = "above" if self.direction == 1 else "below"
        directed = f"the interval lies {side} {100 * self.neutral:g}"
        if self.tolerance is None:
            return directed
        numeric = f"within {100 * self.tolerance:g} of the paper's figure"
        return f"{numeric}; if reduced, {directed}" if self.direction else numeric

    def judge(self, estimate: Estimate, evidence: Evidence) -> Verdict:
        """Apply the rule."""
        if math.isinf(estimate.low):
            return "inconclusive"
        numeric = evidence != "measured, reduced"
        if numeric and self.tolerance is not None and self.paper is not None:
            if abs(estimate.value - self.paper) <= self.tolerance:
                return "reproduced"
            distance = max(estimate.low - self.paper, self.paper - estimate.high)
            return "not reproduced" if distance > self.tolerance else "inconclusive"
        if self.direction is None or estimate.low <= self.neutral <= estimate.high:
            return "inconclusive"
        agrees = (estimate.low - self.neutral) * self.direction > 0
        return "reproduced" if agrees else "not reproduced"


def reason_to_withhold(run: "Run", *, own_data: bool) -> str:
    """Why this run can't judge the paper, or nothing if it can."""
    reasons = {
        "smoke scale only checks that the code runs": run.settings.scale == "smoke",
        "this run is on your own data, which says nothing about the paper": own_data,
        "this run uses a function of your own in place of the paper's": run.edited,
    }
    return next((f"No verdicts: {reason}." for reason, holds in reasons.items() if holds), "")


class Scoreboard:
    """Collects a run's estimates. `withheld` is the reason, if any, to give no verdicts at all."""

    def __init__(self, claims: Sequence[Claim], *, withheld: str = "") -> None:
        self.claims = {claim.id: claim for claim in claims}
        self.withheld = withheld
        self._findings: dict[str, dict[str, Any]] = {}

    def submit(self, claim_id: str, estimate: Estimate, evidence: Evidence, note: str = "") -> None:
        """Judge one claim. `note` says how the evidence differs from what the claim describes."""
        verdict = self.claims[claim_id].judge(estimate, evidence)
        if not self.withheld:
            self._findings[claim_id] = {
                **dict(zip(("ours", "low", "high"), estimate, strict=True)),
                "verdict": verdict,
                "evidence": evidence,
                "note": note,
            }

    def table(self) -> pd.DataFrame:
        """One row a claim. Those without an estimate are `not run`, with the reason."""
        rows = [
            {"claim": claim.id, "paper": claim.paper, "rule": claim.rule}
            | {name: getattr(claim, name) for name in ("statement", "quantity", "source")}
            | self._findings.get(
                claim.id, {"verdict": "not run", "note": self.withheld or claim.needs}
            )
            for claim in self.claims.values()
        ]
        numbers = ["paper", "ours", "low", "high"]
        texts = ["verdict", "evidence", "statement", "quantity", "rule", "source", "note"]
        table = pd.DataFrame(rows).reindex(columns=["claim", *numbers, *texts])
        table[texts] = table[texts].astype(object).fillna("")
        return table.astype(dict.fromkeys(numbers, float))
