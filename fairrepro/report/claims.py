"""A paper's claims, the evidence on them, and the rules that turn it into verdicts."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, get_args

from fairrepro.intervals import Estimate
from fairrepro.report.sentences import decimal, percent, points

#: From the strongest to the weakest.
Evidence = Literal["measured", "measured, reduced", "reanalysis"]
Outcome = Literal["reproduced", "not reproduced", "negligible", "inconclusive"]
Answer = Literal["held up", "partly held up", "did not hold up", "not settled", "not tested"]

#: Checking the authors' own figures reproduces nothing, so it has words of its own.
_REANALYSED = {
    "reproduced": "consistent",
    "not reproduced": "inconsistent",
    "negligible": "inconsistent",
    "inconclusive": "unclear",
}


@dataclass(frozen=True)
class Claim:
    """One checkable statement, and the rule that judges an interval for its `quantity`.

    `direction` is the sign that the paper asserts for the quantity minus `neutral`, or 0 if it
    asserts no difference. `tolerance` makes the claim numeric. With both, reduced evidence is
    judged on the direction alone.
    """

    id: str
    statement: str
    quantity: str
    _: KW_ONLY
    #: Fractions are shown in `%` or `points`. Anything else names what is counted, or is blank.
    unit: str = "points"
    places: int = 2
    paper: float | None = None
    source: str = "a reader's summary of the paper, which gives no figure"
    direction: Literal[-1, 0, 1] | None = None
    neutral: float = 0.0
    #: The smallest distance from `neutral` that would matter to anyone.
    smallest_effect: float = 0.0
    tolerance: float | None = None
    #: The paper's answer on the front page follows from its one to three central claims.
    central: bool = False
    #: The name of the chapter's figure or table that shows the evidence.
    shown_in: str = ""
    #: How the statement or the rule has changed since it was first measured, and why.
    changed: str = ""
    #: What a run must have for this claim to be judged.
    needs: str = ""

    def show(self, figure: float | Estimate, *, signed: bool = True) -> str:
        """A figure in the claim's own unit. An exact one has no interval."""
        if isinstance(figure, Estimate) and figure.low == figure.high:
            figure = figure.value
        if self.unit == "%":
            return percent(figure)
        if self.unit == "points":
            return points(figure, signed=signed)
        number, _, interval = decimal(figure, self.places).partition(" ")
        return " ".join(filter(None, [number, self.unit, interval]))

    @property
    def rule(self) -> str:
        """What the interval must do, in words."""
        if self.tolerance is None:
            return self._directed_rule
        numeric = f"lies within {self._distance(self.tolerance)} of the paper's figure"
        if self.direction is None:
            return numeric
        return f"{numeric}; if reduced, {self._directed_rule}"

    @property
    def _directed_rule(self) -> str:
        neutral = self.show(self.neutral, signed=False) if self.neutral else "zero"
        margin = self._distance(self.smallest_effect)
        if self.direction == 0:
            return f"lies within {margin} of {neutral}"
        side = f"lies {'above' if self.direction == 1 else 'below'} {neutral}"
        return f"{side}, and reaches {margin} from it" if self.smallest_effect else side

    def _distance(self, size: float) -> str:
        return points(size, signed=False) if self.unit in ("%", "points") else self.show(size)

    def outcome(self, estimate: Estimate, evidence: Evidence) -> Outcome:
        """Apply the rule."""
        if not (math.isfinite(estimate.low) or math.isfinite(estimate.high)):
            return "inconclusive"
        numeric = evidence != "measured, reduced"
        if numeric and self.tolerance is not None and self.paper is not None:
            return _within(estimate, self.paper, self.tolerance)
        if self.direction is None:
            return "inconclusive"
        if self.direction == 0:
            return _within(estimate, self.neutral, self.smallest_effect)
        ends = (estimate.low, estimate.high)
        least, most = sorted(self.direction * (end - self.neutral) for end in ends)
        if most < 0:
            return "not reproduced"
        if most < self.smallest_effect:
            return "negligible"
        return "reproduced" if least > 0 else "inconclusive"


def _within(estimate: Estimate, centre: float, margin: float) -> Outcome:
    if centre - margin <= estimate.low and estimate.high <= centre + margin:
        return "reproduced"
    if estimate.high < centre - margin or centre + margin < estimate.low:
        return "not reproduced"
    return "inconclusive"


@dataclass(frozen=True)
class Finding:
    """One piece of evidence on the claim with that id. Without an estimate, it is none."""

    claim: str
    estimate: Estimate | None
    evidence: Evidence
    #: What the figure was measured on: the data set, the model and how many seeds or images.
    on: str
    _: KW_ONLY
    #: How many seeds, images or models it rests on. Of two findings of one kind, more wins.
    size: int = 0
    note: str = ""
    #: Something that shouldn't pass the rule, by name, with its estimate of the same quantity.
    baseline: tuple[str, Estimate | None] | None = None
    #: Set if the figure rests on an assumption that can't be checked, and so gives no verdict.
    open_question: bool = False
    #: Where and when it was measured, if not in the run that shows it.
    contributed: str = ""

    @property
    def strength(self) -> tuple[int, int]:
        return -get_args(Evidence).index(self.evidence), self.size


@dataclass(frozen=True)
class Verdict:
    """A claim, with the strongest finding on it if there is any."""

    claim: Claim
    finding: Finding | None = None

    @property
    def evidence(self) -> str:
        return self.finding.evidence if self.finding else ""

    @property
    def is_measured(self) -> bool:
        return self.evidence.startswith("measured")

    @property
    def word(self) -> str:
        if not (self.finding and self.finding.estimate):
            return "not run"
        if self.finding.open_question:
            return "open question"
        outcome = self.claim.outcome(self.finding.estimate, self.finding.evidence)
        return outcome if self.is_measured else _REANALYSED[outcome]

    @property
    def note(self) -> str:
        if not self.finding:
            return self.claim.needs
        notes = [self.finding.note, self.finding.contributed]
        ours = self.finding.estimate
        if ours and self.claim.outcome(ours, self.finding.evidence) == "negligible":
            smallest = self.claim.show(self.claim.smallest_effect, signed=False)
            notes.append(f"Any such effect is under {smallest}, which is too small to matter.")
        name, estimate = self.finding.baseline or ("", None)
        if estimate and self.claim.outcome(estimate, self.finding.evidence) == "reproduced":
            notes.append(f"{name} would pass too, with {self.claim.show(estimate)}.")
        return " ".join(filter(None, notes))


@dataclass(frozen=True, kw_only=True)
class Paper:
    """`findings` is a function from the chapter's tidy tables to its evidence on the claims."""

    title: str
    #: Such as `Lee et al., AAAI 2023`.
    authors: str
    #: What it claims, in plain words that follow "says that".
    says: str
    claims: Sequence[Claim]
    findings: Callable[..., Iterable[Finding]]


def judge(claims: Sequence[Claim], findings: Iterable[Finding]) -> dict[str, Verdict]:
    """A verdict for each claim's id, from its strongest finding, or the first of equals."""
    verdicts = {claim.id: Verdict(claim) for claim in claims}
    for finding in findings:
        held = verdicts[finding.claim]
        if finding.estimate and not (held.finding and held.finding.strength >= finding.strength):
            verdicts[finding.claim] = Verdict(held.claim, finding)
    return verdicts


def answer(verdicts: Iterable[Verdict]) -> Answer:
    """Whether a paper held up. Only measurements of its central claims count."""
    central = [verdict for verdict in verdicts if verdict.claim.central]
    words = [verdict.word for verdict in central if verdict.is_measured]
    if not words:
        return "not tested"
    if "reproduced" in words:
        return "held up" if words.count("reproduced") == len(central) else "partly held up"
    return "did not hold up" if {"not reproduced", "negligible"} & set(words) else "not settled"
