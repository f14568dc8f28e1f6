"""The rows of a text file, an Excel workbook or a Parquet file, as numbered lists of text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from bs4 import UnicodeDammit

from fairrepro.errors import InputError, list_some

MAX_BYTES = 1_000_000_000
#: For workbooks and Parquet, in which a few bytes can stand for a great many cells.
MAX_CELLS = 50_000_000
_MAX_TITLE_ROWS = 50
_SEPARATORS = ",;\t|"

Rows = Iterator[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Sheet:
    """One place where a file's table may be: a worksheet, or its text split at one separator."""

    #: What messages call it.
    name: str
    #: The first rows, among which is the header.
    top: list[Sequence[str]]
    #: From the header's line number to the rows below it, each with its own.
    below: Callable[[int], Rows]
    #: What stands between the cells, if the file is text.
    separator: str = ""


@contextmanager
def open_sheets(path: Path) -> Iterator[list[Sheet]]:
    """The file's sheets. Its first bytes tell its format, whatever its name is."""
    start = _read_bytes(path, 4)
    if start == b"PK\x03\x04":
        with warnings.catch_warnings(), path.open("rb") as file:
            # They are about styles and extensions that it would drop on saving.
            warnings.filterwarnings("ignore", module="openpyxl")
            yield _worksheets(path, file)
    elif start == b"PAR1":
        with path.open("rb") as file:
            yield [_parquet_sheet(path, file)]
    else:
        # Joining two files leaves the second one's byte-order mark.
        text = read_text(path).replace("\n\ufeff", "\n")
        yield _text_sheets(path, text)


def read_text(path: Path) -> str:
    """A file of labels in UTF-8, UTF-16 or Windows-1252, within the size limit."""
    text = UnicodeDammit(_read_bytes(path), user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text[:1000]:
        raise InputError(f"{path} is not text that can be read. Save it as 'CSV UTF-8'.")
    if re.match(r"\s*<(!doctype|html)", text, re.IGNORECASE):
        raise InputError(f"{path} is a web page, not a table. Did its download fail?")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def _read_bytes(path: Path, count: int = -1) -> bytes:
    try:
        _check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            content = file.read(count)
    except OSError as error:
        raise InputError(f"Can't read the table {path}: {error.strerror}.") from None
    return content


def _check_size(path: Path, size: int, cells: int = 0) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path} holds more than the limit of {MAX_BYTES // 10**6:,} MB for a table."
        )
    if cells > MAX_CELLS:
        raise InputError(f"{path} holds more than the limit of {MAX_CELLS:,} cells for a table.")


def _text_sheets(path: Path, text: str) -> list[Sheet]:
    # Each line is split alone, so that a quotation mark in a title can't swallow the header.
    lines = [line[:100_000] for line in text.split("\n", _MAX_TITLE_ROWS)[:_MAX_TITLE_ROWS]]
    return [
        Sheet(
            str(path),
            [next(_split([line], separator)) for line in lines],
            partial(_text_rows, path, text, separator),
            separator,
        )
        for separator in _SEPARATORS
    ]


def _split(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _text_rows(path: Path, text: str, separator: str, header_line: int) -> Rows:
    # Only a cell that is never closed takes in the empty line that is added here.
    lines, added_line = io.StringIO(text + "\n\n"), text.count("\n") + 2
    *_, header = islice(lines, header_line)
    # A comma in prose has a space after it. One between cells has none, unless the header's do.
    between_cells = re.escape(separator) + ("" if f"{separator} " in header else "(?! )")
    reader, line = _split(lines, separator), header_line + 1
    try:
        for row in reader:
            last_line = header_line + reader.line_num
            if last_line == added_line > line:
                raise csv.Error("a quotation mark is never closed")
            if last_line > line and _holds_rows(row, between_cells):
                raise csv.Error(
                    f"a quotation mark joins several rows into one, down to line {last_line}. "
                    "Remove it, or if they are one cell, save the table as .xlsx"
                )
            yield line, row
            line = last_line + 1
    except csv.Error as error:
        hint = " Is a quotation mark never closed?" if "field limit" in str(error) else ""
        raise InputError(f"{path}, line {line}: {error}.{hint}") from None


def _holds_rows(row: list[str], between_cells: str) -> bool:
    """Whether a cell of several lines is rather some rows between two stray quotation marks.

    Then it holds the rest of its first row and the start of its last, or a whole row between them.
    """
    for before, cell in enumerate(row):
        if "\n" in cell:
            first, *middle, last = (len(re.findall(between_cells, s)) for s in cell.split("\n"))
            after = len(row) - 1 - before
            if (first >= after and last >= before) or max(middle, default=0) >= before + after:
                return True
    return False


def _worksheets(path: Path, file: io.BufferedReader) -> list[Sheet]:
    import openpyxl  # It is slow to import.

    def cells(sheet: Any) -> Iterator[Sequence[object]]:
        # The size that a sheet states for itself is often wrong.
        sheet.reset_dimensions()
        return sheet.iter_rows(values_only=True)

    with _reading(path, "an Excel workbook"):
        _check_size(path, sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    return [
        _sheet(path, f"{path}, sheet {sheet.title!r}", "an Excel workbook", partial(cells, sheet))
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    ]


def _parquet_sheet(path: Path, file: io.BufferedReader) -> Sheet:
    with _reading(path, "Parquet"):
        parquet = pq.ParquetFile(file)
        fields, metadata = list(parquet.schema_arrow), parquet.metadata
    # Such as pictures and embeddings.
    left_out = [f.name for f in fields if pa.types.is_nested(f.type) or "binary" in str(f.type)]
    names = [field.name for field in fields if field.name not in left_out]
    size = sum(metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups))
    _check_size(path, size, metadata.num_rows * len(names))

    def cells() -> Iterator[Sequence[object]]:
        yield names
        for batch in parquet.iter_batches(1024, columns=names):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    aside = f" (apart from the lists or bytes in {list_some(left_out)})" if left_out else ""
    return _sheet(path, f"{path}{aside}", "Parquet", cells)


def _sheet(
    path: Path, name: str, kind: str, cells: Callable[[], Iterator[Sequence[object]]]
) -> Sheet:
    def below(header_line: int) -> Rows:
        size = count = 0
        with _reading(path, kind):
            for line, values in islice(enumerate(cells(), start=1), header_line, None):
                row = [value if isinstance(value, str) else _as_text(value) for value in values]
                size, count = size + sum(map(len, row)), count + max(len(row), 1)
                _check_size(path, size, count)
                yield line, row

    return Sheet(name, [row for _, row in islice(below(0), _MAX_TITLE_ROWS)], below)


def _as_text(value: object) -> str:
    """A number or date as a spreadsheet shows it: 1 and not 1.0, and a day without its midnight."""
    if value is None or value != value:
        return ""
    return str(value).removesuffix(".0").removesuffix(" 00:00:00")


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The libraries raise many kinds for a damaged file.
        raise InputError(f"Can't read {path} as {kind}: {error}") from None
