"""The parts that every chapter shows: its opening, settings, verdicts and provenance."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from IPython.display import Image, display

from fairrepro.intervals import Estimate
from fairrepro.report import front_page, page
from fairrepro.report.page import Html
from fairrepro.run.settings import Settings

if TYPE_CHECKING:
    from fairrepro.report.claims import Scoreboard
    from fairrepro.run.runs import Run

_KEY = (
    "Figures are in percent or points, with 95% intervals. “Reduced” means a smaller protocol or a "
    "substitute model, so only the direction is judged."
)


class Opening:
    """Holds the top of the page for findings that are computed at the bottom."""

    def __init__(self) -> None:
        waiting = page.paragraph("The findings appear here once the whole notebook has run.")
        self._slots = [display(part, display_id=True) for part in (waiting, Html(), Html())]

    def fill(
        self,
        run: "Run",
        scoreboard: "Scoreboard",
        *,
        story: Sequence[Sequence[str]],
        figure: Image | None,
        caption: str,
        key: str,
        preface: Html | str = "",
    ) -> None:
        """Show `story`'s paragraphs, the figure and the verdicts, here and on the front page."""
        lead = Html("".join(page.paragraph(*part, kind="lead") for part in story if part))
        note = page.paragraph(caption, kind="caption")
        verdicts = Html(note + preface + verdict_table(scoreboard, key) + origin_note(run))
        for slot, content in zip(self._slots, (lead, figure or Html(), verdicts), strict=True):
            slot.update(content)
        front_page.offer(run.chapter, scoreboard, lead, figure, note)


def settings_in_force(settings: Settings) -> Html:
    """The effective values. Paths are cut to their last part, as the page may be published."""
    pairs = [
        f"{name} = {value.name if isinstance(value, Path) else value}"
        for name, value in settings
        if value is not None and name not in settings.OPERATIONAL
    ]
    return page.paragraph("In force:", "; ".join(pairs), kind="specimen")


def verdict_table(scoreboard: "Scoreboard", key: str = "") -> Html:
    """The claims, apart by how they were tested. `key` explains the chapter's terms."""
    if scoreboard.withheld:
        return page.paragraph(scoreboard.withheld, kind="notice")
    claims = scoreboard.table()
    measured = claims[claims["evidence"].str.startswith("measured")]
    reanalysed = claims[claims["evidence"] == "reanalysis"]
    not_run = claims[claims["verdict"] == "not run"]
    rules = claims[["statement", "rule", "source"]].set_axis(
        ["Claim", "Reproduced if", "The paper's figure is from"], axis=1
    )
    parts = [page.paragraph(_KEY, key, kind="notice")]
    if len(measured):
        parts.append(_claims_table(measured, "Ours", "Claims that we measured"))
    if len(reanalysed):
        title = "Claims checked only against the authors' own tables"
        parts.append(_claims_table(reanalysed.drop(columns="paper"), "From their figures", title))
    if len(not_run):
        listed = _claims_table(not_run, "", "Claims that we couldn't test")
        parts.append(page.folded(f"{len(not_run)} more claims were not run", listed))
    parts.append(page.folded("The rule and the source behind each verdict", page.table(rules)))
    return Html("".join(parts))


def _claims_table(claims: pd.DataFrame, estimate_title: str, title: str) -> Html:
    rows = [
        {
            "Claim": Html(
                f'<span id="claim-{row.claim}"></span>'
                f"{page.markup(row.statement)}<br><small>{page.markup(_detail(row))}</small>"
            )
        }
        | ({"Paper": row.paper} if "paper" in claims else {})
        | ({estimate_title: Estimate(row.ours, row.low, row.high)} if estimate_title else {})
        | {"Verdict": Html(f"{page.badge(row.verdict)}<br><small>{row.evidence}</small>")}
        for row in claims.itertuples()
    ]
    counts = (f"{count} {verdict}" for verdict, count in Counter(claims["verdict"]).most_common())
    return page.table(rows, f"{title}: {page.series(counts)}")


def _detail(claim: Any) -> str:
    if claim.verdict == "not run":
        return str(claim.note)
    return f"{claim.quantity}. {claim.note}".removesuffix(". ")


def origin_note(run: "Run") -> Html:
    """Whether the numbers were replayed, on which data, and where and when they were measured."""
    records = [record for _, record in run.history]
    origins = Counter(origin for origin, _ in run.history)
    phrases = {
        "replayed": "replayed from the published record",
        "reused": "reused from an earlier run with the same inputs",
        "computed": "computed in this run",
    }
    days = sorted({record.provenance["finished"][:10] for record in records})
    when = f"on {days[0]}" if len(days) == 1 else f"from {days[0]} to {days[-1]}"
    where = page.series(sorted({record.provenance["hardware"] for record in records}))
    name, identity = next(iter(records[0].inputs.items()))
    return page.paragraph(
        f"At {run.settings.scale} scale,",
        page.series(
            f"{n} {'measurements were' if n > 1 else 'measurement was'} {phrases[o]}"
            for o, n in origins.items()
        )
        + ".",
        f"They were taken {when} ({where}), on the copy of {name} with digest",
        f"{identity['digest'][:12]}.",
        "Every statistic, figure and verdict was computed afresh from them.",
        kind="notice",
    )


def provenance(run: "Run") -> Html:
    """The inputs and the software behind the page, and a line for each unit."""
    records = [record for _, record in run.history]
    inputs = {name: identity for record in records for name, identity in record.inputs.items()}
    digests = pd.DataFrame(
        {"Input": name, "SHA-256": (identity.get("weights") or identity["digest"])[:16]}
        for name, identity in inputs.items()
    )
    units = pd.DataFrame(
        {
            "Unit": record.label,
            "Origin": origin,
            "Commit": record.provenance["commit"],
            "Seconds": round(record.provenance["seconds"]),
        }
        for origin, record in run.history
    )
    versions = sorted(
        {f"{n} {v}" for record in records for n, v in record.provenance["versions"].items()}
    )
    caption = "Times leave out work that an earlier unit or run had cached."
    return Html(
        page.paragraph(f"Measured with {page.series(versions)}.")
        + page.table(digests)
        + page.folded("Every unit", page.table(units, caption))
    )
