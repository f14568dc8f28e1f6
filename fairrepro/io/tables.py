"""The one table reader, for files as people and spreadsheets save them, and the one writer."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path

import pandas as pd

from fairrepro.errors import InputError, list_some
from fairrepro.io.files import atomic_write
from fairrepro.io.spelling import normalise

MAX_BYTES = 1_000_000_000
_SEPARATORS = ",;\t|"
_MAX_TITLE_ROWS = 50
_FORMULA = r"'*(?:[=@\t\r]|[+-](?!\d+(?:\.\d+)?$))"


def read_table(
    path: Path | str,
    columns: Sequence[str],
    may_be_empty: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> pd.DataFrame:
    """Read the named columns of a UTF-8 table as text, indexed by line number.

    The header is the first row that holds every name, in any letter case, so titles may stand above
    it. Empty rows are skipped. An empty cell is an error, except in `may_be_empty`. The `optional`
    columns are read too, if the header has them all.
    """
    path = Path(path)
    # Joining two files leaves the second one's byte-order mark.
    text = read_text(path).replace("\n\ufeff", "\n")
    separator, header_line, header = _find_header(path, text, columns)
    if set(map(normalise, optional)) <= set(header):
        columns = list(dict.fromkeys([*columns, *optional]))
    wanted = [normalise(column) for column in columns]
    if repeated := [name for name in wanted if header.count(name) > 1]:
        raise InputError(f"{path} has more than one column named {list_some(repeated)}.")
    positions = [header.index(name) for name in wanted]

    unclosed, width = text.count('"') % 2, len(header)
    # With one more, so that it gives a tuple for a single column too.
    pick = itemgetter(*positions, *positions[:1])
    lines, rows = [], []
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if reader.line_num <= header_line or not (content := "".join(row)).strip():
                continue
            if "\n" in content and unclosed:
                raise csv.Error("a quotation mark above this line is never closed")
            if "\n" in content and separator == "\t" and "\t" in content:
                raise csv.Error("a quotation mark above this line joins several rows into one")
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise csv.Error(f"{len(row)} cells under {width} column names")
                row += [""] * width
            lines.append(reader.line_num)
            rows.append(pick(row))
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from None
    table = pd.DataFrame(rows, lines, range(len(columns) + 1), dtype=str).iloc[:, :-1]
    table = _without_headers(table.apply(lambda cells: cells.str.strip()), wanted)
    if table.empty:
        raise InputError(f"{path} has no rows below its header.")
    table = table.set_axis(list(columns), axis=1)
    empty = table.drop(columns=list(may_be_empty), errors="ignore") == ""
    for line, cells in empty[empty.any(axis=1)].iterrows():
        raise InputError(f"{path}, line {line}: no value for {cells.idxmax()!r}.")
    return table


def _without_headers(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Joining two files leaves the header in the middle."""
    suspects = table
    for position, name in enumerate(names):
        cells = suspects.iloc[:, position]
        suspects = suspects[
            cells.isin([cell for cell in cells.unique() if normalise(cell) == name])
        ]
    return table.drop(suspects.index)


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
        (separator, number, row)
        for number, line in enumerate(islice(io.StringIO(text), _MAX_TITLE_ROWS), start=1)
        for separator in _SEPARATORS
        for row in csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)
    ]
    if not candidates:
        raise InputError(f"{path} is empty.")
    separator, number, row = max(
        candidates, key=lambda candidate: len(wanted.intersection(map(normalise, candidate[2])))
    )
    names = [normalise(cell) for cell in row]
    if absent := [column for column in columns if normalise(column) not in names]:
        raise InputError(
            f"{path} has no column named {list_some(map(repr, absent))}. "
            f"Line {number} names: {list_some(row, 12)}."
        )
    return separator, number, names


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a CSV file in which a spreadsheet can't take text for a formula."""
    safe = table.rename(columns=defuse)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].astype("category").map(defuse, na_action="ignore")
    with atomic_write(path) as scratch:
        safe.to_csv(scratch, index=False)


def defuse(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run."""
    return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell


def undefuse(cells: pd.Series) -> pd.Series:
    """The text that `defuse` was given."""
    marked = cells[cells.str.startswith("'")]
    restored = cells.copy()
    restored[marked.index] = [re.sub(f"^'(?={_FORMULA})", "", cell) for cell in marked]
    return restored
