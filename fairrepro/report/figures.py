"""The figure theme, and the kinds of plot that the chapters share."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import display
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from fairrepro.report.fonts import font_families
from fairrepro.report.html import paragraph

#: Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
PALETTE = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY]
GREY, BLACK, OLIVE = "#8A8A8A", "#222222", "#999933"
#: How a published figure is marked beside ours.
PAPER_MARK: dict[str, Any] = {
    "marker": "|",
    "color": BLACK,
    "s": 90,
    "linewidths": 1.3,
    "zorder": 4,
}

_SPARE = [OLIVE, "#882255", "#44AA99", "#332288", "#8C564B"]
_WIDTH_INCHES = 8
_THEME = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "figure.figsize": (_WIDTH_INCHES, 3.2),
    "grid.color": "#E8E8E8",
    "legend.frameon": False,
    # A dollar sign in a reader's label is a dollar sign.
    "text.parse_math": False,
}


def use_theme() -> None:
    """Give every figure from now on the book's look and width."""
    sns.set_theme("paper", "whitegrid", PALETTE, font=font_families(), font_scale=1.05, rc=_THEME)


def palette(names: Iterable[str], usual: Mapping[str, str] | None = None) -> dict[str, str]:
    """A colour for each name. Those without a usual one, such as a reader's, get spare ones."""
    usual = usual or {}
    spare = cycle(colour for colour in [*PALETTE, *_SPARE] if colour not in usual.values())
    return {name: usual.get(name) or next(spare) for name in names}


def markers(names: Iterable[str]) -> dict[str, str]:
    """A shape for each name. None is a cross, which marks a failure."""
    return dict(zip(names, cycle("osD^v<>ph*d")))


def figure(
    columns: int = 1, *, rows: int | None = None, height: float = 3.2, **options: Any
) -> tuple[Figure, Any]:
    """A page-wide figure with a line of axes, or with `rows` a grid."""
    canvas = Figure((_WIDTH_INCHES, min(height, 30)), layout="constrained")
    grid = canvas.subplots(rows or 1, columns, squeeze=False, **options)
    return canvas, grid if rows else grid[0]


def legend_above(canvas: Figure, columns: int = 6) -> None:
    """One legend for all the axes, clear of the data."""
    entries: dict[str, Any] = {}
    for axes in canvas.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        if legend := axes.get_legend():
            legend.remove()
    canvas.legend(list(entries.values()), list(entries), loc="outside upper center", ncols=columns)


@dataclass(frozen=True)
class Picture:
    """A sharp PNG, whose caption also describes it to screen readers."""

    png: bytes
    caption: str

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        return self.png, {"alt": self.caption, "width": 760}

    def __repr__(self) -> str:
        return "<Picture>"


def picture(plot: Any, caption: str, percent: str = "") -> Picture:
    """Render a figure, some axes or a seaborn grid.

    `percent` names the axes, `x`, `y` or `xy`, whose fractions are labelled in percent.
    """
    canvas = plot.figure
    for axes in canvas.axes:
        for name in percent:
            as_percent(getattr(axes, f"{name}axis"))
    buffer = io.BytesIO()
    margins = None if canvas.get_constrained_layout() else "tight"
    canvas.savefig(buffer, format="png", dpi=170, bbox_inches=margins)
    # Or the notebook would draw it again when the cell ends.
    pyplot.close(canvas)
    return Picture(buffer.getvalue(), caption)


def show(plot: Any, caption: str, name: str = "", *, percent: str = "") -> None:
    """Show a plot under its caption. A claim can link to its `name`."""
    display(paragraph(caption, kind="caption", name=name), picture(plot, caption, percent))


def as_percent(axis: Any) -> None:
    """Label an axis of fractions in percent."""
    axis.set_major_formatter(
        FuncFormatter(lambda share, _: f"{round(100 * share, 6):g}".replace("-", "−"))
    )


def interval_dots(
    axes: Axes,
    tables: Mapping[str, pd.DataFrame],
    colours: Mapping[str, str],
    *,
    value: str = "accuracy",
    paper: Mapping[str, pd.Series] | None = None,
) -> None:
    """A row for each `group`, and in it a dot with its `low` to `high` line for each table."""
    groups = pd.Index(pd.unique(pd.concat([table["group"] for table in tables.values()])))
    offsets = (np.arange(len(tables)) - (len(tables) - 1) / 2) * min(0.24, 0.75 / len(tables))
    for (name, table), offset in zip(tables.items(), offsets, strict=True):
        rows = groups.get_indexer(table["group"]) + offset
        axes.hlines(rows, table["low"], table["high"], color=colours[name], linewidth=1.6)
        axes.scatter(table[value], rows, s=26, color=colours[name], label=name, zorder=3)
    for name, figures in (paper or {}).items():
        rows = groups.get_indexer(figures.index) + offsets[list(tables).index(name)]
        axes.scatter(figures, rows, label="published", **PAPER_MARK)
    axes.set_yticks(range(len(groups)), [str(group).replace("_", " ") for group in groups])
    axes.set_ylim(len(groups) - 0.5, -0.5)
    axes.set_yticks(np.arange(len(groups) - 1) + 0.5, minor=True)
    axes.grid(False, axis="y")
    axes.grid(True, axis="y", which="minor")
    as_percent(axes.xaxis)


def seed_rows(axes: Axes, values: Mapping[str, pd.Series], colours: Mapping[str, str]) -> None:
    """A row for each name, with a dot for each of its shares and a bar over their range."""
    for row, (name, shares) in enumerate(values.items()):
        axes.hlines(row, shares.min(), shares.max(), color=colours[name], alpha=0.35, linewidth=7)
        axes.scatter(shares, [row] * len(shares), color=colours[name], s=20, zorder=3)
    axes.set_yticks(range(len(values)), list(values))
    axes.set_ylim(len(values) - 0.5, -0.5)
    as_percent(axes.xaxis)


def heat_map(axes: Axes, shares: pd.DataFrame, *, colours: str = "Blues", **options: Any) -> None:
    """Fractions as shaded cells, each printed in percent while there is room."""
    readable = shares.rename(index=_spaced, columns=_spaced) * 100
    annotate = max(shares.shape) <= 15
    sns.heatmap(
        readable,
        ax=axes,
        cmap=colours,
        annot=annotate,
        fmt=".0f",
        cbar=not annotate,
        linewidths=1 if annotate else 0,
        **options,
    )
    axes.grid(False)
    axes.tick_params(axis="y", rotation=0)
    for label in axes.get_xticklabels():
        label.set(rotation=35, ha="right", rotation_mode="anchor")


def gallery(rows: Mapping[str, Mapping[str, np.ndarray]]) -> Figure:
    """Small pictures by row and column title. One-channel pictures are drawn as heat maps."""
    titles = list(dict.fromkeys(title for pictures in rows.values() for title in pictures))
    side = min(1.5, (_WIDTH_INCHES - 1) / len(titles))
    canvas, grid = figure(len(titles), rows=len(rows), height=0.3 + side * len(rows))
    for (name, pictures), line in zip(rows.items(), grid, strict=True):
        for title, axes in zip(titles, line, strict=True):
            axes.set(xticks=[], yticks=[], frame_on=False)
            if title in pictures:
                axes.imshow(pictures[title], cmap="magma")
        line[0].set_ylabel(name, rotation=0, ha="right", va="center")
    for title, axes in zip(titles, grid[0], strict=True):
        axes.set_title(title, loc="center", weight="normal")
    return canvas


def _spaced(label: object) -> str:
    return str(label).replace("_", " ")
