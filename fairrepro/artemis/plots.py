"""The chapter's colours, and the figures that are mostly layout."""

import io
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from fairrepro.artemis.emotions import ELSE, POLARITIES
from fairrepro.report import figures

COLOURS = {
    "positive": figures.ORANGE,
    "negative": figures.BLUE,
    ELSE: "#C8C8C8",
    "v1": figures.GREY,
    "Contrastive": figures.PURPLE,
    "Combined": figures.GREEN,
    "union": figures.SKY,
}
WAY_COLOURS = {
    "the start": figures.GREY,
    "opposite, nearby": figures.GREEN,
    "opposite, anywhere": figures.BLUE,
    "anything": figures.ORANGE,
}
_NARROWEST_LABELLED = 0.04


def polarity_bars(panels: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each table of polarity shares, with a stacked bar a row."""
    rows = max(map(len, panels.values()))
    canvas, line = figures.figure(len(panels), height=1.4 + 0.22 * rows, sharey=True)
    for axes, (title, shares) in zip(line, panels.items(), strict=True):
        names = [str(name).replace("_", " ") for name in shares.index]
        left = np.zeros(len(shares))
        for polarity in POLARITIES:
            widths = shares[polarity].to_numpy()
            bars = axes.barh(names, widths, 0.75, left, color=COLOURS[polarity], label=polarity)
            texts = [
                f"{100 * width:.0f}" if width > _NARROWEST_LABELLED else "" for width in widths
            ]
            ink = "white" if polarity == "negative" else figures.BLACK
            axes.bar_label(bars, texts, label_type="center", size=8, color=ink)
            left += widths
        axes.set(title=title, xlim=(0, 1), ylim=(len(shares) - 0.5, -0.5), xlabel="Labels, %")
        axes.grid(False)
        figures.as_percent(axes.xaxis)
    figures.legend_above(canvas)
    return canvas


def neighbour_gallery(examples: pd.DataFrame) -> Figure:
    """A row for each `query`, titled by its artist, with the `jpeg` of each `rank`."""
    rows = {}
    for number, (query, shown) in enumerate(examples.groupby("query", sort=False)):
        # The spaces keep two paintings by one artist apart.
        title = str(query).partition("_")[0].replace("-", "\n").title() + " " * number
        rows[title] = {
            f"neighbour {rank}" if rank else "query": np.asarray(Image.open(io.BytesIO(jpeg)))
            for rank, jpeg in zip(shown["rank"], shown["jpeg"], strict=True)
        }
    return figures.gallery(rows)
