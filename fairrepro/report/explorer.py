"""Drop-down lists that choose among prepared panels, with no kernel and no script to load."""

from collections.abc import Mapping, Sequence

from fairrepro import metrics
from fairrepro.intervals import Estimate
from fairrepro.report.html import Html, markup, paragraph
from fairrepro.report.sentences import percent, points
from fairrepro.report.tables import table

_SWITCH = (
    "const key = [...this.querySelectorAll('select')].map(list => list.selectedIndex).join();"
    "for (const panel of this.querySelectorAll('[data-key]'))"
    " panel.hidden = panel.dataset.key != key"
)


def explorer(titles: Sequence[str], panels: Mapping[tuple[str, ...], Html]) -> Html:
    """One list a title. `panels` holds the content for every combination of their options."""
    options = [list(dict.fromkeys(choices)) for choices in zip(*panels, strict=True)]
    lists = "".join(
        f'<label>{markup(title)} <select autocomplete="off">'
        + "".join(f"<option>{markup(choice)}</option>" for choice in choices)
        + "</select></label> "
        for title, choices in zip(titles, options, strict=True)
    )
    content = "".join(
        f'<div data-key="{",".join(str(o.index(c)) for o, c in zip(options, key, strict=True))}"'
        f"{' hidden' if number else ''}>{panel}</div>"
        for number, (key, panel) in enumerate(panels.items())
    )
    return Html(f'<div class="explorer" onchange="{_SWITCH}">{lists}{content}</div>')


def group_panel(y_true: metrics.Column, y_pred: metrics.Column, sensitive: metrics.Column) -> Html:
    """The overall figures in a sentence, and the accuracy of each group in a table."""
    groups = metrics.group_table(y_true, y_pred, sensitive)
    sentences = [f"Accuracy {percent(metrics.accuracy(y_true, y_pred))}."]
    if len(groups) > 1:
        sentences += [
            metrics.find_worst(groups).sentence(),
            f"Lowest accuracy {percent(metrics.worst_group(y_true, y_pred, sensitive))}.",
            f"Gap {points(metrics.gap(y_true, y_pred, sensitive), signed=False)}.",
        ]
    rows = [
        {
            "Group": row.group,
            "Images": row.images,
            "Accuracy, %": Estimate(row.accuracy, row.low, row.high),
            "": Html(f'<meter aria-hidden="true" value="{row.accuracy:.3f}"></meter>'),
        }
        for row in groups.itertuples()
    ]
    return paragraph(*sentences) + table(rows)
