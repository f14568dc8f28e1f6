"""Verdicts as tables: for a page, and for `claims.csv`."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from fairrepro.report.claims import Verdict
from fairrepro.report.html import Html, folded, joined, link, markup, paragraph
from fairrepro.report.sentences import counted, series
from fairrepro.report.tables import Number, flatten, table

_TONES = {
    "for": ["reproduced", "held up"],
    "against": ["not reproduced", "negligible", "did not hold up"],
    "mixed": ["inconclusive", "partly held up", "not settled"],
    "quoted": ["consistent", "inconsistent", "unclear", "open question"],
}
_KEY = (
    "Brackets hold 95% intervals. “Reduced” means a smaller protocol or a substitute model, so "
    "only the direction is judged. “Negligible” means that any effect is too small to matter. "
    "A figure close to the paper's is “inconclusive” if its interval is wider than the rule allows."
)


def badge(word: str) -> Html:
    tone = next((tone for tone, words in _TONES.items() if word in words), "none")
    return Html(f'<span class="verdict {tone}">{markup(word)}</span>')


def tally(verdicts: Iterable[Verdict]) -> str:
    """`9 reproduced and 8 inconclusive`."""
    words = Counter(verdict.word for verdict in verdicts)
    return series(f"{count} {word}" for word, count in words.most_common())


def by_kind(verdicts: Collection[Verdict]) -> dict[str, list[Verdict]]:
    """The three kinds that are never counted together."""
    return {
        "measured": [verdict for verdict in verdicts if verdict.is_measured],
        "reanalysed": [verdict for verdict in verdicts if verdict.evidence == "reanalysis"],
        "not run": [verdict for verdict in verdicts if not verdict.finding],
    }


def claims_table(verdicts: Iterable[Verdict], caption: str = "", page: str = "") -> Html:
    """A row a claim, which links to its evidence on `page`, or on this one."""
    rows = table([_row(verdict, page) for verdict in verdicts], caption)
    return Html(f'<div class="claims">{rows}</div>')


def _row(verdict: Verdict, page: str) -> dict[str, Any]:
    claim, finding = verdict.claim, verdict.finding
    statement: str | Html = claim.statement
    details = verdict.note
    figure = None
    if finding and finding.estimate:
        figure = Number(claim.show(finding.estimate))
        details = f"{claim.quantity}. On {finding.on}. {details}"
        if claim.tolerance is not None and verdict.word in ("inconclusive", "unclear"):
            details += f" It holds if the whole interval {claim.rule}."
        if not finding.contributed:
            statement = link(claim.statement, f"{page}#see-{claim.shown_in}")
    return {
        "Claim": joined(statement, _small(details[:1].upper() + details[1:])),
        "Paper": None if claim.paper is None else Number(claim.show(claim.paper)),
        "Ours": figure if verdict.is_measured else None,
        "From their figures": None if verdict.is_measured else figure,
        "Verdict": badge(verdict.word) + _small(verdict.evidence),
    }


def _small(text: str) -> Html:
    return Html(f"<br><small>{markup(text)}</small>" if text else "")


def all_claims(verdicts: Collection[Verdict]) -> Html:
    """A chapter's whole list, with each rule and every change to one."""
    measured, reanalysed, not_run = by_kind(verdicts).values()
    parts = [paragraph(_KEY, kind="notice")]
    if measured:
        parts.append(claims_table(measured, f"Claims that we measured: {tally(measured)}"))
    if reanalysed:
        caption = f"Claims checked only against the authors' own figures: {tally(reanalysed)}"
        parts.append(claims_table(reanalysed, caption))
    if not_run:
        parts.append(folded(f"{counted(len(not_run), 'claim')} not run", claims_table(not_run)))
    claims = [verdict.claim for verdict in verdicts]
    rules = [
        {"Claim": claim.statement, "Holds if the interval": claim.rule, "Source": claim.source}
        for claim in claims
    ]
    parts.append(folded("The rule and the source behind each verdict", table(rules)))
    changes: dict[str, list[str]] = {}
    for claim in claims:
        if claim.changed:
            changes.setdefault(claim.changed, []).append(claim.statement)
    if changes:
        rows = [{"Change": text, "Claims": "; ".join(names)} for text, names in changes.items()]
        parts.append(folded("Rules and statements that changed after measuring", table(rows)))
    return joined(*parts)


def as_frame(verdicts: Iterable[Verdict], withheld: str = "") -> pd.DataFrame:
    """The rows of `claims.csv`. `withheld` is the reason, if any, why there are no verdicts."""
    rows = []
    for verdict in verdicts:
        claim, finding = verdict.claim, verdict.finding
        ours, low, high = finding.estimate if finding and finding.estimate else (None, None, None)
        rows.append(
            {
                "claim": claim.id,
                "paper": claim.paper,
                "ours": ours,
                "low": low,
                "high": high,
                "verdict": verdict.word,
                "evidence": verdict.evidence,
                "statement": claim.statement,
                "quantity": claim.quantity,
                "rule": claim.rule,
                "source": claim.source,
                "note": withheld or verdict.note,
                "unit": "fraction" if claim.unit in ("%", "points") else claim.unit,
                "on": finding.on if finding else "",
                "central": claim.central,
            }
        )
    return flatten(rows)
