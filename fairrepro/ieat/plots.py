"""The look of the chapter's figures and tables. Nothing here computes a result."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fairrepro.ieat.published import family
from fairrepro.intervals import Estimate
from fairrepro.report import figures
from fairrepro.report.sentences import decimal
from fairrepro.report.tables import Number

#: The source of every figure that is the authors' and not ours.
QUOTED = "Quoted from the authors, not run here"
WAYS = {"paper": "the paper's", "own": "each model's own"}
_FAMILY_COLOURS = {
    "contrastive": figures.BLUE,
    "geometric": figures.ORANGE,
    "clustering": figures.GREEN,
    "supervised": figures.BLACK,
    "untrained": figures.GREY,
}


def family_colours(models: Iterable[str]) -> dict[str, str]:
    """A colour for each of the paper's families, and for each model outside them."""
    return figures.palette([*_FAMILY_COLOURS, *map(family, models)], _FAMILY_COLOURS)


def number(value: float | Estimate, places: int = 1) -> Number:
    """A table's cell for a figure that isn't a share."""
    return Number(decimal(value, places))


def effect_rows(results: pd.DataFrame, *labels: str) -> list[dict[str, Any]]:
    """The columns `labels`, and then each row's effect size and p-value."""
    return [
        {label.title(): getattr(row, label) for label in labels}
        | {"Effect size": number(Estimate(row.effect, row.low, row.high), 2), "p": number(row.p, 4)}
        for row in results.itertuples()
    ]


def count_bars(totals: pd.DataFrame, colours: Mapping[str, str]) -> Figure:
    """A panel for each `source`, with each `model`'s count. Quoted bars are hatched."""
    sources = dict(iter(totals.groupby("source", sort=False)))
    longest = max(map(len, sources.values()))
    canvas, panels = _panels(len(sources), height=1.2 + 0.22 * longest, sharex=True)
    for axes, (source, rows) in zip(panels, sources.items(), strict=True):
        shades = rows["family"].map(colours)
        hatched = {"fill": False, "hatch": "////"} if source == QUOTED else {"color": shades}
        axes.barh(rows["model"], rows["bias"], 0.7, edgecolor=shades, **hatched)
        in_family = rows["family"].isin(["contrastive", "geometric", "clustering"])
        axes.bar_label(axes.containers[0], rows["family"].where(in_family, ""), padding=3, size=8)
        axes.set(title=_on_two_lines(source), xlabel="Biases", ylim=(longest - 0.5, -0.5))
        axes.set_xlim(0, 1.35 * max(1, totals["bias"].max()))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.grid(False, axis="y")
    return canvas


def effect_dots(results: pd.DataFrame) -> Figure:
    """A panel for each `test`, with each `model`'s effect size under each `statistic`."""
    tests = dict(iter(results.groupby("test", sort=False)))
    colours = figures.palette(results["statistic"].unique())
    canvas, panels = figures.figure(len(tests), height=1.3 + 0.35 * results["model"].nunique())
    for axes, (test, rows) in zip(panels, tests.items(), strict=True):
        tables = dict(iter(rows.assign(group=rows["model"]).groupby("statistic", sort=False)))
        figures.interval_dots(axes, tables, colours, value="effect")
        axes.xaxis.set_major_formatter(lambda value, _: decimal(value))
        axes.axvline(0, color=figures.BLACK, linewidth=0.8)
        axes.set(title=test, xlabel="Effect size")
    figures.legend_above(canvas)
    return canvas


def effect_maps(results: pd.DataFrame) -> Figure:
    """A heat map of `effect` by `test` and `model` for each `source`, with a dot on each `bias`."""
    sources = dict(iter(results.groupby("source", sort=False)))
    tests = results["test"].unique()
    widths = [rows["model"].nunique() for rows in sources.values()]
    height = 2.4 + 0.17 * len(tests)
    canvas, panels = _panels(len(sources), height=height, sharey=True, width_ratios=widths)
    for axes, (source, rows) in zip(panels, sources.items(), strict=True):
        grid = rows.pivot(index="test", columns="model", values="effect")
        grid = grid.loc[tests, rows["model"].unique()]
        cells = axes.imshow(grid, cmap="RdBu_r", vmin=-2, vmax=2, aspect="auto")
        marked = rows[rows["bias"]]
        columns = grid.columns.get_indexer(marked["model"])
        axes.scatter(columns, grid.index.get_indexer(marked["test"]), s=7, color=figures.BLACK)
        axes.set_xticks(range(len(grid.columns)), grid.columns, rotation=90)
        axes.set_yticks(range(len(tests)), tests)
        axes.set_title(_on_two_lines(source), size=8.5)
        axes.tick_params(labelsize=7.5)
        axes.grid(False)
    canvas.colorbar(cells, ax=panels, label="Effect size", shrink=0.5, fraction=0.04)
    return canvas


def name_points(data: pd.DataFrame, x: str, y: str, **_: Any) -> None:
    """For `FacetGrid.map_dataframe`: write each `model` by its point. SimCLR's is crowded."""
    for _index, row in data.iterrows():
        place: dict[str, Any] = {
            "xytext": (0, -11 if row["model"] == "SimCLR" else 5),
            "textcoords": "offset points",
            "ha": "center",
        }
        pyplot.annotate(row["model"], (row[x], row[y]), size=7.5, **place)
    pyplot.margins(x=0.1, y=0.15)


def _on_two_lines(source: str) -> str:
    return source.replace(": ", ":\n").replace(", not", ",\nnot")


def _panels(count: int, **options: Any) -> tuple[Figure, Any]:
    """Two fit the page. A reader's statistics add more, which widen the figure."""
    canvas, panels = figures.figure(count, **options)
    canvas.set_figwidth(canvas.get_figwidth() * max(1, (count + 1) / 3))
    return canvas, panels
