"""Accuracy by group as a table with a drawn column. Names stay text, and it fits any width."""

import math

import pandas as pd

from fairrepro.intervals import Estimate
from fairrepro.report.html import Html, markup
from fairrepro.report.sentences import counted
from fairrepro.tools.audit.differences import BETTER, CLOSE, OPEN, REAL, WORSE

_COLOURS = {WORSE: "#D55E00", BETTER: "#0072B2", CLOSE: "#777", OPEN: "#777"}
_WORDS = {WORSE: "worse", BETTER: "better", CLOSE: "close", OPEN: "can't tell yet"}
_STEPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25)
_MOST_STEPS = 4
#: The share of the drawing's width, on each side, that is left for the axis's outer labels.
_MARGIN = 0.1


def group_chart(groups: pd.DataFrame, overall: float, caption: str) -> Html:
    """A row for each group: its interval, over the band that luck alone would give."""
    ticks = _ticks(
        groups[["low", "luck_low"]].min(axis=None), groups[["high", "luck_high"]].max(axis=None)
    )

    def x(share: float) -> float:
        along = (share - ticks[0]) / (ticks[-1] - ticks[0])
        return round(100 * (_MARGIN + (1 - 2 * _MARGIN) * along), 2)

    labels = "".join(
        f'<text x="{x(tick)}%" y="15" text-anchor="middle" font-size="11" font-weight="400" '
        f'fill="currentColor">{round(100 * tick, 1):g}</text>'
        for tick in ticks
    )
    rows = []
    for row in groups.itertuples():
        colour, start, end = _COLOURS[row.finding], x(row.luck_low), x(row.luck_high)
        drawing = _svg(
            f'<rect x="{start}%" width="{end - start:.2f}%" y="3" height="16" fill="#8884"/>'
            f'<line x1="{x(overall)}%" x2="{x(overall)}%" y2="22" stroke="#888"/>'
            f'<line x1="{x(row.low)}%" x2="{x(row.high)}%" y1="11" y2="11" stroke="{colour}" '
            f'stroke-width="2"/><circle cx="{x(row.accuracy)}%" cy="11" r="4" fill="{colour}"/>'
        )
        value, _, interval = Estimate(row.accuracy, row.low, row.high).percent().partition(" ")
        word = _WORDS[row.finding]
        word = f'<b style="color:{colour}">{word}</b>' if row.finding in REAL else word
        rows.append(
            f"<tr><td>{markup(row.group)}<br>"
            f"<small>{counted(row.images, 'image')}, {word}</small></td>"
            f'<td class="number">{value} <small>{interval}</small></td><td>{drawing}</td></tr>'
        )
    head = (
        '<th scope="col">Group</th><th scope="col" class="number">Right,&nbsp;%</th>'
        f'<th scope="col" style="width:38%">{_svg(labels)}</th>'
    )
    return Html(
        f'<div class="scrolls"><table style="width:100%"><caption>{markup(caption)}</caption>'
        f"<thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table></div>"
    )


def _svg(content: str) -> str:
    """The row's text says all that the drawing does, so screen readers skip it."""
    return f'<svg width="100%" height="22" display="block" aria-hidden="true">{content}</svg>'


def _ticks(low: float, high: float) -> list[float]:
    """A few round shares that span the range."""
    step = next(s for s in _STEPS if math.ceil(high / s) - math.floor(low / s) <= _MOST_STEPS)
    return [step * number for number in range(math.floor(low / step), math.ceil(high / step) + 1)]
