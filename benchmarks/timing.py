"""Timing a job against its baseline."""

import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Comparison:
    """Seconds for the same work done both ways, and how far apart the answers were."""

    job: str
    baseline: float
    ours: float
    #: None where both ways draw at random, and the tests compare them.
    difference: float | None = None

    def __str__(self) -> str:
        times = f"{self.baseline:.3g} s | {self.ours:.3g} s | {self.baseline / self.ours:,.1f}×"
        difference = "" if self.difference is None else f"{self.difference:.1g}"
        return f"| {self.job} | {times} | {difference} |"


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median time of a call."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def seconds_to_finish(steps: Iterable[object]) -> float:
    """The time that the rest of an iterator takes."""
    return seconds(lambda: list(steps))
