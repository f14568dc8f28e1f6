"""Which model to save: the plain one, unless another is shown to be better."""

import pandas as pd

from fairrepro.tools.mitigate.scores import PLAIN

#: One point: what a narrower gap may cost in balanced accuracy, and the least gain worth having.
MARGIN = 0.01


def is_better(change: pd.Series) -> bool:
    """Whether a row of `changes` shows a gain on one measure that the other doesn't undo."""
    balanced, odds = change["balanced"], change.get("odds")
    if odds is None:
        return balanced.low > 0
    more_accurate = balanced.low > 0 and odds.low <= 0
    more_even = odds.high < 0 and balanced.value > -MARGIN
    return more_accurate or more_even


def choose(changes: pd.DataFrame) -> str:
    """Of the methods that are shown to be better, the one that gains most. Otherwise plain."""
    gains = {name: _gain(change) for name, change in changes.iterrows() if is_better(change)}
    return max(gains, key=lambda name: gains[name], default=PLAIN)


def is_ruled_out(change: pd.Series) -> bool:
    """Whether the intervals leave no room for a gain worth having, as they do with few images."""
    odds = change.get("odds")
    no_more_even = odds is None or odds.low > -MARGIN or change["balanced"].high < -MARGIN
    return change["balanced"].high < MARGIN and no_more_even


def _gain(change: pd.Series) -> float:
    """With two groups, this is the change in the mean accuracy of each class's worse group."""
    odds = change.get("odds")
    return change["balanced"].value - (0 if odds is None else odds.value / 2)
