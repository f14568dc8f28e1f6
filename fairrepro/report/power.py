"""How many seeds an inconclusive claim would need."""

import math

from scipy import special

from fairrepro.intervals import TAIL, Estimate
from fairrepro.report.claims import Claim, Evidence

_MOST_SEEDS = 100


def seeds_note(claim: Claim, estimate: Estimate, evidence: Evidence, seeds: int) -> str:
    """When Student's interval would give a verdict, if its mean and spread stayed as they are.

    The mean may as well move the wrong way, so that many seeds settle it about half of the time.
    """
    if claim.outcome(estimate, evidence) != "inconclusive":
        return ""
    if seeds < 2:
        return "One seed can't say how many would settle it."
    deviation = (estimate.high - estimate.value) / _margin(seeds)
    for count in range(seeds + 1, _MOST_SEEDS + 1):
        margin = deviation * _margin(count)
        narrower = Estimate(estimate.value, estimate.value - margin, estimate.value + margin)
        if claim.outcome(narrower, evidence) != "inconclusive":
            return f"At this mean and spread, it would take {count} seeds to settle."
    return f"At this mean and spread, {_MOST_SEEDS} seeds would not settle it."


def _margin(seeds: int) -> float:
    """Half the interval's width, in standard deviations of one seed."""
    return float(special.stdtrit(seeds - 1, 1 - TAIL)) / math.sqrt(seeds)
