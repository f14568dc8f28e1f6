"""The one table reader, for files as people and spreadsheets save them, and the one writer."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from fairrepro.errors import InputError, list_some
from fairrepro.files import atomic_write

MAX_BYTES = 1_000_000_000
_SEPARATORS = ",;\t|"
_MAX_TITLE_ROWS = 50


def normalise(label: str) -> str:
    """Reduce a name to what a person would count as its spelling."""
    return " ".join(unicodedata.normalize("NFKC", label).replace("_", " ").split()).casefold()


def read_table(path: Path | str, columns: Sequence[str]) -> pd.DataFrame:
    """Read the named columns of a UTF-8 table as text, indexed by line number.

    The header is the first row that holds every name, in any letter case, so titles may stand above
    it. Empty rows are skipped. An empty cell in one of the columns is an error.
    """
    path = Path(path)
    text = read_text(path)
    wanted = [normalise(column) for column in columns]
    separator, header_line, header = _find_header(path, text, columns)
    if repeated := [name for name in wanted if header.count(name) > 1]:
        raise InputError(f"{path} has more than one column named {list_some(repeated)}.")
    positions = [header.index(name) for name in wanted]

    rows = {}
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if reader.line_num <= header_line or not "".join(row).strip():
                continue
            if "".join(row[len(header) :]).strip():
                raise csv.Error(f"{len(row)} cells under {len(header)} column names")
            cells = [row[index].strip() if index < len(row) else "" for index in positions]
            if not all(cells):
                raise csv.Error(f"no value for {columns[cells.index('')]!r}")
            if "\n" in "".join(row) and text.count('"') % 2:
                raise csv.Error("a quotation mark above this line is never closed")
            # Joining two files leaves the header in the middle.
            if normalise(cells[0]) != wanted[0] or list(map(normalise, cells)) != wanted:
                rows[reader.line_num] = cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from None
    if not rows:
        raise InputError(f"{path} has no rows below its header.")
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=list(columns))


def column_names(path: Path, columns: Sequence[str]) -> list[str]:
    """Every normalised name in the header that holds these columns."""
    return _find_header(path, read_text(path), columns)[2]


def read_text(path: Path) -> str:
    """A UTF-8 file of labels, within the size limit."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6:,} MB for a table.")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise InputError(f"Can't read the table {path}: {error.strerror}.") from None
    if re.match(r"\s*<(!doctype|html)", text, re.IGNORECASE):
        raise InputError(f"{path} is a web page, not a table. Did its download fail?")
    return text


def _find_header(path: Path, text: str, columns: Sequence[str]) -> tuple[str, int, list[str]]:
    """Return the separator, line number and normalised names of the row that names the columns."""
    wanted = set(map(normalise, columns))
    candidates = [
        (separator, number, [normalise(cell) for cell in row])
        for number, line in enumerate(islice(io.StringIO(text), _MAX_TITLE_ROWS), start=1)
        for separator in _SEPARATORS
        for row in csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)
    ]
    if not candidates:
        raise InputError(f"{path} is empty.")
    best = max(candidates, key=lambda candidate: len(wanted & set(candidate[2])))
    if absent := [column for column in columns if normalise(column) not in best[2]]:
        raise InputError(
            f"{path} has no column named {list_some(map(repr, absent))}. "
            f"Line {best[1]} names: {list_some(best[2], 12)}."
        )
    return best


def unify_spelling(labels: pd.Series) -> pd.Series:
    """Give labels that differ only in case or spacing their most common spelling."""
    spellings: dict[str, str] = {}
    for label in labels.value_counts().index:
        spellings.setdefault(normalise(label), label)
    return labels.map({label: spellings[normalise(label)] for label in labels.unique()})


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a CSV file in which a spreadsheet can't take text for a formula."""
    safe = table.rename(columns=_defuse)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].astype("category").map(_defuse, na_action="ignore")
    with atomic_write(path) as scratch:
        safe.to_csv(scratch, index=False)


def _defuse(cell: object) -> object:
    risky = isinstance(cell, str) and re.match(r"[=@\t\r]|[+-](?!\d+(\.\d+)?$)", cell)
    return f"'{cell}" if risky else cell
