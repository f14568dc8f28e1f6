"""The one table reader, for files as people and spreadsheets save them, and the one writer."""

import math
import re
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from statistics import median_high

import pandas as pd

from fairrepro.errors import InputError, list_some
from fairrepro.io.files import atomic_write
from fairrepro.io.sheets import Sheet, open_sheets
from fairrepro.io.spelling import normalise

_FORMULA = r"'*(?:[=@\t\r]|[+-](?!\d+(?:\.\d+)?$))"


def read_table(
    path: Path | str,
    columns: Sequence[str],
    may_be_empty: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> pd.DataFrame:
    """Read the named columns of a text, Excel or Parquet table as text, indexed by line number.

    The header is the first row that holds every name, in any letter case, so titles may stand above
    it. Empty rows are skipped. An empty cell is an error, except in `may_be_empty`. The `optional`
    columns are read too, if the header has them all.
    """
    with open_sheets(Path(path)) as sheets:
        sheet, header_line = find_header(path, sheets, columns)
        if set(map(normalise, optional)) <= set(map(normalise, sheet.top[header_line - 1])):
            columns = list(dict.fromkeys([*columns, *optional]))
        table = _read_columns(sheet, header_line, columns)
    empty = table.drop(columns=list(may_be_empty), errors="ignore") == ""
    for line, cells in empty[empty.any(axis=1)].iterrows():
        raise InputError(f"{sheet.name}, line {line}: no value for {cells.idxmax()!r}.")
    return table


def column_names(path: Path | str, known: Sequence[str] = ()) -> list[str]:
    """The names in a table's header, as they are written, to pass to `read_table`.

    The header is the row that holds the `known` names, or without any the first full row.
    """
    with open_sheets(Path(path)) as sheets:
        sheet, header_line = find_header(path, sheets, known)
    return [name.strip() for name in sheet.top[header_line - 1] if name.strip()]


def _read_columns(sheet: Sheet, header_line: int, columns: Sequence[str]) -> pd.DataFrame:
    header = [normalise(name) for name in sheet.top[header_line - 1]]
    wanted = [normalise(column) for column in columns]
    if repeated := [name for name in wanted if header.count(name) > 1]:
        raise InputError(f"{sheet.name} has more than one column named {list_some(repeated)}.")
    positions, width = [header.index(name) for name in wanted], len(header)
    # With one more, so that it gives a tuple for a single column too.
    pick = itemgetter(*positions, *positions[:1])
    lines, rows = [], []
    for line, row in sheet.below(header_line):
        if not "".join(row).strip():
            continue
        if len(row) != width:
            # In text, a cell beyond the header means that a stray separator has shifted the others.
            if sheet.separator and "".join(row[width:]).strip():
                raise InputError(
                    f"{sheet.name}, line {line}: {len(row)} cells under {width} column names."
                )
            row = [*row, *[""] * width]
        lines.append(line)
        rows.append(pick(row))
    table = pd.DataFrame(rows, lines, range(len(columns) + 1), dtype=str).iloc[:, :-1]
    table = _without_headers(table.apply(lambda cells: cells.str.strip()), wanted)
    if table.empty:
        raise InputError(f"{sheet.name} has no rows below its header.")
    return table.set_axis(list(columns), axis=1)


def _without_headers(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Joining two files leaves the header in the middle."""
    suspects = table
    for position, name in enumerate(names):
        cells = suspects.iloc[:, position]
        suspects = suspects[
            cells.isin([cell for cell in cells.unique() if normalise(cell) == name])
        ]
    return table.drop(suspects.index)


def find_header(path: Path | str, sheets: list[Sheet], columns: Sequence[str]) -> tuple[Sheet, int]:
    """Return the sheet and line number of the row that names the columns."""
    sheets = [sheet for sheet in sheets if any(map(_width, sheet.top))]
    if not sheets:
        raise InputError(f"{path} is empty.")
    if not columns:
        return _first_full_row(sheets)
    wanted = set(map(normalise, columns))
    candidates = [
        (len(wanted.intersection(map(normalise, row))), sheet, line)
        for sheet in sheets
        for line, row in enumerate(sheet.top, start=1)
    ]
    found, sheet, line = max(candidates, key=lambda candidate: (candidate[0], -candidate[2]))
    if found < len(wanted):
        if not found:
            sheet, line = _first_full_row(sheets)
        row = sheet.top[line - 1]
        absent = [column for column in columns if normalise(column) not in map(normalise, row)]
        raise InputError(
            f"{sheet.name} has no column named {list_some(map(repr, absent))}. "
            f"Line {line} names: {list_some(row, 12)}."
        )
    for count, other, _ in candidates:
        if count == found and other.name != sheet.name:
            raise InputError(
                f"These columns are in both {sheet.name} and {other.name}. "
                "Join the sheets, or hide one."
            )
    return sheet, line


def _first_full_row(sheets: list[Sheet]) -> tuple[Sheet, int]:
    """In the widest sheet, the first row that is as wide as most. A title is narrower."""

    def usual_width(sheet: Sheet) -> int:
        return median_high(filter(None, map(_width, sheet.top)))

    sheet = max(sheets, key=usual_width)
    widths = enumerate(map(_width, sheet.top), start=1)
    return sheet, next(line for line, width in widths if width >= usual_width(sheet))


def _width(row: Sequence[str]) -> int:
    """The number of cells, up to the last that holds something."""
    return max((number for number, cell in enumerate(row, start=1) if cell.strip()), default=0)


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A CSV file in which a spreadsheet can't take text for a formula.

    The ends of an unbounded interval are left blank, and zero has no sign.
    """
    safe = table.rename(columns=defuse)
    for column in safe.select_dtypes("floating"):
        safe[column] = safe[column].mask(safe[column].abs() == math.inf) + 0.0
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].astype("category").map(defuse, na_action="ignore")
    return safe.to_csv(index=False).encode()


def write_table(table: pd.DataFrame, path: Path) -> None:
    with atomic_write(path) as scratch:
        scratch.write_bytes(csv_bytes(table))


def defuse(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run."""
    return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell


def undefuse(cells: pd.Series) -> pd.Series:
    """The text that `defuse` was given."""
    marked = cells[cells.str.startswith("'")]
    restored = cells.copy()
    restored[marked.index] = [re.sub(f"^'(?={_FORMULA})", "", cell) for cell in marked]
    return restored
