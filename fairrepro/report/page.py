"""Sentences, tables and source code as notebook output. Whatever a reader typed stays text."""

import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Any, TypeAlias

import pandas as pd
from IPython.display import Markdown, display

from fairrepro.intervals import Estimate, format_percent

# The two `ignore` classes keep MathJax from reading a label as a formula.
_CLASSES = "fairrepro tex2jax_ignore mathjax_ignore"
_NUMBER = '<td class="number">'

Rows: TypeAlias = pd.DataFrame | Sequence[dict[str, Any]]


class Html(str):
    """Markup that is already safe. Any other text is escaped."""

    def _repr_html_(self) -> str:
        return f'<div class="{_CLASSES}">{self}</div>'

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text("<HTML>")


class Number(str):
    """A figure that is already formatted, which a table aligns like its other numbers."""


def markup(content: object) -> str:
    return content if isinstance(content, Html) else escape(str(content))


def paragraph(*sentences: str, kind: str = "reading") -> Html:
    return Html(f'<p class="{kind}">{" ".join(map(markup, filter(None, sentences)))}</p>')


def say(*sentences: str) -> None:
    """Show generated prose, as one paragraph."""
    display(paragraph(*sentences))


def series(items: Iterable[object]) -> str:
    """`a, b and c`."""
    *rest, last = map(str, items)
    return f"{', '.join(rest)} and {last}" if rest else last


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


def noise_reading(change: Estimate, seeds: int) -> str:
    """Whether a paired difference stands out, as the end of a sentence."""
    if change.low > 0 or change.high < 0:
        return "is clear of seed noise"
    return f"can't be told from noise with {seeds} seed{'s' * (seeds > 1)}"


def decimal(value: float | Estimate, places: int = 2) -> str:
    """A figure that isn't a share: `0.62`, or `0.62 [0.21, 0.98]`."""
    if isinstance(value, Estimate):
        number, low, high = (decimal(end, places) for end in value)
        return f"{number} [{low}, {high}]" if math.isfinite(value.low) else number
    return f"{round(value, places) + 0.0:.{places}f}".replace("-", "\N{MINUS SIGN}")


def table(rows: Rows, caption: str = "") -> Html:
    """A table without its index or blank columns. Floats and estimates are shown in percent."""
    # As objects, cells keep their types: pandas would turn safe markup back into plain text.
    frame = pd.DataFrame(rows, dtype=object).dropna(axis=1, how="all")
    cells = [list(map(_cell, row)) for row in frame.itertuples(index=False)]
    numeric = [
        any(cell.startswith(_NUMBER) for cell in column) for column in zip(*cells, strict=True)
    ]
    head = "".join(
        f'<th scope="col" class="{"number" * is_number}">{markup(name)}</th>'
        for name, is_number in zip(frame.columns, numeric, strict=False)
    )
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in cells)
    title = f"<caption>{markup(caption)}</caption>" if caption else ""
    content = f"{title}<thead><tr>{head}</tr></thead><tbody>{body}</tbody>"
    return Html(f'<div class="scrolls"><table>{content}</table></div>')


def _cell(value: object) -> str:
    if isinstance(value, Estimate | Number):
        text = value if isinstance(value, Number) else value.percent()
        number, _, interval = escape(text).partition(" ")
        return f"{_NUMBER}{number} <small>{interval}</small></td>"
    if value is None or (isinstance(value, float) and pd.isna(value)):
        return "<td></td>"
    if isinstance(value, float):
        return f"{_NUMBER}{format_percent(value)}</td>"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{_NUMBER}{value:,}</td>"
    return f"<td>{markup(value)}</td>"


def show_table(rows: Rows, caption: str = "") -> None:
    display(table(rows, caption))


def badge(verdict: str, count: int | None = None) -> Html:
    text = verdict if count is None else f"{count} {verdict}"
    return Html(f'<span class="verdict {verdict.replace(" ", "-")}">{text}</span>')


def folded(summary: str, content: Html) -> Html:
    """Content that opens on a click."""
    return Html(f"<details><summary>{markup(summary)}</summary>{content}</details>")


def show_source(*functions: Callable[..., Any], fold: str = "") -> None:
    """Show the package's own code, so that the page can't drift from what ran.

    With `fold`, it is hidden under that title until it is clicked.
    """
    source = "\n\n".join(map(inspect.getsource, functions))
    block = f"```python\n{source}```"
    folded_block = f"<details><summary>{markup(fold)}</summary>\n\n{block}\n\n</details>"
    display(Markdown(folded_block if fold else block))


def flatten(rows: Sequence[dict[str, Any]]) -> pd.DataFrame:
    """Split each estimate into `name`, `name_low` and `name_high`, for a CSV file or a plot."""
    return pd.DataFrame(
        {
            f"{name}{suffix}": part
            for name, value in row.items()
            for suffix, part in (
                zip(("", "_low", "_high"), value, strict=True)
                if isinstance(value, Estimate)
                else [("", value)]
            )
        }
        for row in rows
    )
