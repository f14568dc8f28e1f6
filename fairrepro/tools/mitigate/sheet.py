"""`suspects.html`: each class's odd images beside its typical ones. It holds users' pictures."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from fairrepro.io.images import thumbnail
from fairrepro.records import Record
from fairrepro.report.html import Html, markup, paragraph
from fairrepro.report.sentences import percent, series
from fairrepro.tools.page import heading, page

_SIDE = 200
_IN_A_ROW = 6
#: With more classes than this, each gets one row of suspects in place of three.
_FEW_CLASSES = 30
_STYLE = """<style>
.sheet { display: grid; grid-template-columns: repeat(auto-fill, minmax(7.5em, 1fr)); gap: .6em }
.sheet figure { margin: 0; font-size: .75em; line-height: 1.25; overflow-wrap: anywhere }
.sheet img { width: 100%; aspect-ratio: 1; object-fit: contain; background: #f2f2f2 }
</style>"""


def contact_sheet(survey: Record, paths: Mapping[str, Path], title: str) -> bytes:
    """`paths` gives the place of each `file`."""
    classes = survey["suspects"].groupby("truth", observed=True)
    hints = survey.tables.get("hints", pd.DataFrame(columns=["truth", "word"]))
    shown = _IN_A_ROW * (3 if len(classes) <= _FEW_CLASSES else 1)
    parts = [
        Html(_STYLE),
        paragraph(
            "For each class, the training images that look least like it, and then those that",
            "look most like it. Expect wrong labels among the first, and images that lack a",
            "shortcut. What only the typical ones share may be that shortcut.",
            kind="lead",
        ),
        paragraph(
            "This file holds your pictures and their names, so take care whom you give it to.",
            "A percentage is the chance given to its label by a model that hadn't seen the image.",
            kind="notice",
        ),
    ]
    for name, images in classes:
        odd = images.head(min(shown, len(images) // 2))
        typical = images.iloc[len(odd) :].tail(_IN_A_ROW).iloc[::-1]
        words = [f"“{word}”" for word in hints.loc[hints["truth"] == name, "word"]]
        parts += [
            heading(str(name)),
            paragraph(f"The {len(odd)} least typical of {len(images):,}:"),
            _row(odd, paths),
            paragraph(
                "The most typical" + (f", which show more of {series(words)}:" if words else ":")
            ),
            _row(typical, paths),
        ]
    return page(f"{title}: suspects", *parts)


def _row(images: pd.DataFrame, paths: Mapping[str, Path]) -> Html:
    cards = []
    for image in images.itertuples():
        source = f"data:image/jpeg;base64,{b64encode(thumbnail(paths[image.file], _SIDE)).decode()}"
        name = markup(image.file).replace("/", "/<wbr>")
        doubt = f", more like {image.rival}" if image.probability < 0.5 else ""
        cards.append(
            f'<figure><img src="{source}" alt="{markup(image.file)}"><figcaption>'
            f"<b>{markup(percent(image.probability) + doubt)}</b><br>{name}"
            "</figcaption></figure>"
        )
    return Html(f'<div class="sheet">{"".join(cards)}</div>')
