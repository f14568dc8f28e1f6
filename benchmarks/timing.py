"""Timing a job against its baseline."""

import os
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import psutil
import torch
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

from fairrepro.io.folders import cache_dir
from fairrepro.nets.matmul import linear

HEADER = (
    "| Job | Baseline | Ours | Ratio | Largest difference | Peak memory | Share of peak speed |\n"
    "|---|---|---|---|---|---|---|"
)


@dataclass(frozen=True, order=True)
class Timing:
    """`memory` is the most that this process and its children held meanwhile, in bytes."""

    seconds: float
    memory: int

    def __mul__(self, factor: float) -> "Timing":
        return replace(self, seconds=self.seconds * factor)

    def __truediv__(self, count: float) -> "Timing":
        return self * (1 / count)


@dataclass(frozen=True)
class Comparison:
    """The same work done both ways, and how far apart the answers were."""

    job: str
    baseline: Timing | None
    ours: Timing
    #: None where both ways draw at random, and the tests compare them.
    difference: float | None = None
    #: The arithmetic in our matrix products, for jobs that are mostly those.
    operations: float | None = None

    def __str__(self) -> str:
        cells = [
            self.job,
            self.baseline and _duration(self.baseline.seconds),
            _duration(self.ours.seconds),
            self.baseline and f"{self.baseline.seconds / self.ours.seconds:,.1f}×",
            self.difference is not None and f"{self.difference:.1g}",
            f"{self.ours.memory / 1e9:.1f} GB",
            self.operations and f"{self.operations / self.ours.seconds / peak_speed():.0%}",
        ]
        return f"| {' | '.join(str(cell or '') for cell in cells)} |"


def measure(
    work: Callable[[], object], repeats: int = 1, clock: Callable[[], float] = time.perf_counter
) -> Timing:
    """The median time of a call."""
    done, memory, times = threading.Event(), [_memory()], []

    def watch() -> None:
        while not done.wait(0.2):
            memory.append(_memory())

    threading.Thread(target=watch, daemon=True).start()
    for _ in range(repeats):
        started = clock()
        work()
        times.append(clock() - started)
    done.set()
    return Timing(statistics.median(times), max(memory))


def measure_command(command: list[str], repeats: int = 1) -> Timing:
    """The processor time of a command that runs in the cache's folder."""

    def call() -> None:
        subprocess.run(command, cwd=cache_dir(), capture_output=True, check=True)

    return measure(call, repeats, lambda: os.times().children_user + os.times().children_system)


def measure_rest(steps: Iterable[object]) -> Timing:
    """The time that the rest of an iterator takes."""

    def finish() -> None:
        list(steps)
        if torch.cuda.is_available():
            torch.cuda.synchronize()

    return measure(finish)


def count_operations(work: Callable[[], object]) -> int:
    with FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops()


@cache
def peak_speed() -> float:
    """Operations a second in a large float32 product, on every core, by the faster library."""
    rows, weight = torch.rand(4096, 2048), torch.rand(512, 2048)
    products = (partial(way, rows, weight) for way in (functional.linear, linear))
    return 2 * rows.numel() * len(weight) / min(measure(product, 9) for product in products).seconds


def _memory() -> int:
    total, own = 0, psutil.Process()
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def _duration(seconds: float) -> str:
    return (
        f"{1000 * seconds:.3g} ms"
        if seconds < 0.9995
        else f"{seconds:,.{1 if seconds < 100 else 0}f} s"
    )
