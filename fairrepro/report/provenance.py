"""Where a page's numbers came from: the settings, the inputs, the software and each unit."""

from collections import Counter
from collections.abc import Sequence

from fairrepro.records import Record
from fairrepro.report.html import Html, folded, joined, paragraph
from fairrepro.report.sentences import counted, series
from fairrepro.report.tables import table
from fairrepro.run.settings import Settings

History = Sequence[tuple[str, Record]]
_ORIGINS = {
    "replayed": "replayed from the published record",
    "reused": "reused from an earlier run with the same inputs",
    "computed": "computed in this run",
}


def parameter_values(settings: Settings) -> Html:
    """What each parameter came to, with the choices that were left to the scale filled in.

    Paths are left out, as the page may be published.
    """
    rows = [
        {"Parameter": name, "Value": show_value(value)}
        for name, value in settings
        if value is not None and name not in settings.OPERATIONAL and name not in settings.paths
    ]
    return folded(f"The parameters' values at {settings.scale} scale", table(rows))


def show_value(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(show_value, value)) or "none"
    return str(value)


def origin_note(scale: str, history: History) -> Html:
    """Whether the measurements were replayed, and where and when they were taken."""
    records = [record for _, record in history]
    origins = Counter(origin for origin, _ in history)
    days = sorted({record.provenance["finished"][:10] for record in records})
    when = f"on {days[0]}" if len(days) == 1 else f"from {days[0]} to {days[-1]}"
    where = "; ".join(sorted({record.provenance["hardware"] for record in records}))
    counts = series(
        f"{counted(count, 'measurement')} {_ORIGINS[origin]}" for origin, count in origins.items()
    )
    return paragraph(
        f"This page is at {scale} scale, with {counts}. They were taken {when} ({where}).",
        kind="notice",
    )


def provenance(history: History) -> Html:
    """The inputs and the software behind the page, and a line for each unit."""
    records = [record for _, record in history]
    inputs = {name: identity for record in records for name, identity in record.inputs.items()}
    digests = [
        {"Input": name, "SHA-256": (identity.get("weights") or identity["digest"])[:16]}
        for name, identity in inputs.items()
    ]
    units = [
        {
            "Unit": record.label,
            "Origin": origin,
            "Commit": record.provenance["commit"],
            "Seconds": round(record.provenance["seconds"]),
        }
        for origin, record in history
    ]
    versions = {
        f"{library} {version}"
        for record in records
        for library, version in record.provenance["versions"].items()
    }
    content = joined(
        paragraph(f"Measured with {series(sorted(versions))}."),
        table(digests),
        table(units, "Times leave out work that an earlier unit or run had cached."),
    )
    return folded("Inputs, software and every unit", content)
