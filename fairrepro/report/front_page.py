"""What a chapter hands to the front page and the scoreboard, through MyST-NB's glue."""

from collections.abc import Collection

from IPython.display import display

from fairrepro.report.claims import Paper, Verdict, answer
from fairrepro.report.html import Html, folded, joined, link, markup, paragraph
from fairrepro.report.sentences import counted
from fairrepro.report.verdicts import badge, by_kind, claims_table, tally

_HIDDEN = "application/papermill.record/"
#: Each kind of evidence, with its class in the book's style and its name in the picture.
_KINDS = {
    "measured": ("full", "re-run in full"),
    "measured, reduced": ("reduced", "re-run smaller"),
    "reanalysis": ("quoted", "their figures only"),
    "": ("none", "not run"),
}


def headline(paper: Paper, verdicts: Collection[Verdict], page: str = "") -> Html:
    """Who claims what, and whether that held up."""
    title = link(paper.title, page) if page else Html(markup(paper.title))
    claim = markup(f"({paper.authors}) says that {paper.says}.")
    return Html(f"<strong>{title}</strong> {claim} {badge(answer(verdicts))}")


def offer(chapter: str, paper: Paper, verdicts: Collection[Verdict], in_brief: str) -> None:
    """Store the outputs `answer` and `claims`. Neither shows in the notebook."""
    page = f"../notebooks/{chapter}.html"
    contributed = [each for each in verdicts if each.finding and each.finding.contributed]
    others = f"Contributed runs decide {counted(len(contributed), 'claim')}." if contributed else ""
    words = paragraph(headline(paper, verdicts, page) + Html("<br>"), in_brief, others)
    _glue("answer", Html(f'<div class="answer">{words}{_evidence(verdicts)}</div>'))
    _glue("claims", _scoreboard(verdicts, page))


def _evidence(verdicts: Collection[Verdict]) -> Html:
    """A square for each claim, shaded by its kind of evidence."""
    squares, counts = "", []
    for evidence, (shade, name) in _KINDS.items():
        if count := sum(verdict.evidence == evidence for verdict in verdicts):
            squares += f'<i class="square {shade}"></i>' * count
            counts.append(f"{count} {name}")
    described = ", ".join(counts)
    return Html(
        f'<div class="evidence"><div aria-hidden="true">{squares}</div>'
        f"<small>{described}</small></div>"
    )


def _scoreboard(verdicts: Collection[Verdict], page: str) -> Html:
    measured, reanalysed, not_run = by_kind(verdicts).values()
    lists = {
        f"Measured: {tally(measured)}": measured,
        f"Checked against the authors' own figures: {tally(reanalysed)}": reanalysed,
        f"Not run: {len(not_run)}": not_run,
    }
    return joined(
        paragraph("Its central claims:", badge(answer(verdicts))),
        *(
            folded(title, claims_table(listed, page=page))
            for title, listed in lists.items()
            if listed
        ),
    )


def _glue(name: str, content: Html) -> None:
    marker = {"scrapbook": {"name": name, "mime_prefix": _HIDDEN}}
    display({f"{_HIDDEN}text/html": content._repr_html_()}, raw=True, metadata=marker)
