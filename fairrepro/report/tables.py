"""Tables as notebook output, and as the numbers behind them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd
from IPython.display import display
from pandas.api.types import is_float, is_integer

from fairrepro.intervals import Estimate, format_percent
from fairrepro.report.html import Html, anchor, markup

Rows: TypeAlias = pd.DataFrame | Sequence[dict[str, Any]]


@dataclass(frozen=True)
class Number:
    """A figure that is already formatted, which a table aligns like its other numbers."""

    text: str


def show_table(rows: Rows, caption: str = "", name: str = "") -> None:
    """Show the rows, if any. Floats and estimates are in percent. A claim can link to `name`."""
    if len(rows):
        display(table(rows, caption, name))


def table(rows: Rows, caption: str = "", name: str = "") -> Html:
    """A table without blank columns. An index is shown if it has a name."""
    # As objects, cells keep their types: a column of counts with a gap would become floats.
    frame = _with_index(pd.DataFrame(rows, dtype=object)).dropna(axis=1, how="all")
    numeric = [any(map(_figure, cells)) for _, cells in frame.items()]
    kinds = ["number" if is_numeric else "text" for is_numeric in numeric]
    titles = [markup(title) for title in frame.columns]
    head = "".join(
        f'<th scope="col" class="{kind}">{title}</th>'
        for kind, title in zip(kinds, titles, strict=True)
    )
    body = "".join(
        f"<tr>{''.join(map(_cell, row, kinds, titles))}</tr>"
        for row in frame.itertuples(index=False)
    )
    title = f"<caption>{markup(caption)}</caption>" if caption else ""
    content = f"{title}<thead><tr>{head}</tr></thead><tbody>{body}</tbody>"
    # On a phone, the book's style turns each row of a wide table into a card.
    width = "wide" if len(titles) > 3 else "narrow"
    return Html(f'<div class="scrolls {width}"{anchor(name)}><table>{content}</table></div>')


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.reset_index(drop=not any(frame.index.names))


def _figure(value: Any) -> str:
    """A cell's number as text, or nothing if it holds none."""
    if isinstance(value, Number):
        return value.text
    if isinstance(value, Estimate):
        return value.percent()
    if is_integer(value):
        return f"{value:,}"
    return format_percent(value) if is_float(value) and not math.isnan(value) else ""


def _cell(value: object, kind: str, title: str) -> str:
    if figure := _figure(value):
        number, bracket, interval = markup(figure).partition("[")
        content = f"<span>{number}<small>{bracket}{interval}</small></span>"
    else:
        content = "" if pd.isna(value) else markup(value)
    return f'<td class="{kind}" data-title="{title}">{content}</td>'


def flatten(rows: Rows) -> pd.DataFrame:
    """Split each estimate into `name`, `name_low` and `name_high`."""
    frame = _with_index(pd.DataFrame(rows))
    columns: dict[str, pd.Series] = {}
    for name, cells in frame.items():
        if cells.dtype == object and any(isinstance(cell, Estimate) for cell in cells):
            triples = [cell if isinstance(cell, Estimate) else [math.nan] * 3 for cell in cells]
            names = [name, f"{name}_low", f"{name}_high"]
            columns |= dict(pd.DataFrame(triples, frame.index, names).items())
        else:
            columns[name] = cells
    return pd.DataFrame(columns)
