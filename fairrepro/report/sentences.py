"""Generated prose, and the numbers in it."""

import math
from collections.abc import Iterable

from IPython.display import display

from fairrepro.intervals import Estimate, format_percent
from fairrepro.report.html import Html, paragraph


def say(*sentences: str | Html) -> None:
    """Show generated prose, as one paragraph. Empty sentences are dropped."""
    if any(sentences):
        display(paragraph(*sentences))


def series(items: Iterable[object]) -> str:
    """`a, b and c`."""
    words = list(map(str, items))
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def counted(count: int, noun: str) -> str:
    """`1 seed`, or `1,200 images`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def percent(value: float | Estimate) -> str:
    """`95.0%`, or `95.0% [94.6, 95.4]`."""
    if isinstance(value, Estimate):
        number, space, interval = value.percent().partition(" ")
        return f"{number}%{space}{interval}"
    return f"{format_percent(value)}%"


def points(value: float | Estimate, *, signed: bool = True) -> str:
    """A difference of two shares: `+6.7 points`, or `+6.7 points [5.9, 7.5]`."""
    if isinstance(value, Estimate):
        number, space, interval = value.percent(signed=signed).partition(" ")
        return f"{number} points{space}{interval}"
    return f"{format_percent(value, signed=signed)} points"


def decimal(value: float | Estimate, places: int = 2) -> str:
    """A figure that isn't a share: `0.62`, or `0.62 [0.21, 0.98]`."""
    if isinstance(value, Estimate):
        number, low, high = (decimal(end, places) for end in value)
        return f"{number} [{low}, {high}]" if math.isfinite(value.low) else number
    return f"{round(value, places) + 0.0:,.{places}f}".replace("-", "\N{MINUS SIGN}")


def noise_reading(change: Estimate, seeds: int) -> str:
    """Whether a paired difference stands out, as the end of a sentence."""
    if change.low > 0 or change.high < 0:
        return "is clear of seed noise"
    return f"can't be told from noise with {counted(seeds, 'seed')}"
