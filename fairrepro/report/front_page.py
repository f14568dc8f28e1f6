"""What a chapter hands to the book's front page, through MyST-NB's glue."""

import base64
from typing import Any, get_args

from IPython.display import Image, display

from fairrepro.intervals import Estimate
from fairrepro.report import page
from fairrepro.report.claims import Scoreboard, Verdict
from fairrepro.report.page import Html

_HIDDEN = "application/papermill.record/"


def offer(
    chapter: str, scoreboard: Scoreboard, lead: Html, figure: Image | None, caption: Html
) -> None:
    """Store the outputs `findings` and `claims`. Neither shows in the notebook."""
    claims = scoreboard.table()
    counts = claims["verdict"].value_counts()
    tally = " ".join(page.badge(name, counts[name]) for name in get_args(Verdict) if name in counts)
    picture = ""
    if figure:
        source = f"data:image/png;base64,{base64.b64encode(figure.data).decode()}"
        picture = f'<img src="{source}" alt="{page.markup(figure.alt)}">'
    _glue("findings", Html(f'{lead}{picture}{caption}<p class="tally">{tally}</p>'))
    tested_first = claims.sort_values(
        "verdict", key=lambda verdicts: verdicts == "not run", kind="stable"
    )
    _glue("claims", page.table([_row(chapter, claim) for claim in tested_first.itertuples()]))


def _row(chapter: str, claim: Any) -> dict[str, Any]:
    address = f"../notebooks/{chapter}.html#claim-{claim.claim}"
    link = f'<a href="{address}">{page.markup(claim.statement)}</a>'
    return {
        "Claim": Html(f"{link}<br><small>{page.markup(claim.quantity)}</small>"),
        "Paper": claim.paper,
        "Ours": None if claim.verdict == "not run" else Estimate(claim.ours, claim.low, claim.high),
        "Verdict": Html(f"{page.badge(claim.verdict)}<br><small>{claim.evidence}</small>"),
    }


def _glue(name: str, content: Html) -> None:
    marker = {"scrapbook": {"name": name, "mime_prefix": _HIDDEN}}
    display({f"{_HIDDEN}text/html": content._repr_html_()}, raw=True, metadata=marker)
