"""Reading labels from a table, or from Hugging Face's `metadata.csv` or `metadata.jsonl`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from fairrepro.data.labelled import clean_file_names
from fairrepro.data.split_names import find_splits, name_only_splits
from fairrepro.errors import InputError, list_some, unknown
from fairrepro.io.sheets import read_text
from fairrepro.io.spelling import normalise
from fairrepro.io.tables import column_names, read_table

#: The class's column, where folders or file names give it and nobody names it.
CLASS_COLUMN = "label"
_CLASS_COLUMNS = [CLASS_COLUMN, "labels", "class", "target"]
_METADATA = ["metadata.csv", "metadata.jsonl", "metadata.parquet"]
#: What the column of file names is taken to be called, in order of preference.
_FILE_COLUMNS = [
    *("file", "file name", "filename", "file path", "filepath", "path"),
    *("image", "image path", "image name", "image id"),
]


@dataclass(frozen=True)
class Columns:
    """What to read from a table. `read_labels` says what each kind of column means."""

    filled: list[str]
    groups: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    image: str | None = "file"
    splits: bool = True

    @property
    def required(self) -> list[str]:
        return list(dict.fromkeys([*self.filled, *self.groups]))

    @property
    def reads_splits(self) -> bool:
        """A column `split` that is asked for by name is a label like any other."""
        return self.splits and "split" not in map(normalise, self.required)


def find_tables(folder: Path, image_column: str | None) -> list[Path]:
    """A folder's own table of images, or else its subfolders' metadata, two levels down at most."""
    for pattern in ("labels.csv", "metadata.*", "[!.]*/metadata.*", "[!.]*/[!.]*/metadata.*"):
        named = (path for path in folder.glob(pattern) if path.name in ["labels.csv", *_METADATA])
        wanted = Columns([], image=image_column)
        found = sorted(path for path in named if _file_column(header(path), wanted))
        if len({path.parent for path in found}) < len(found):
            raise InputError(f"A folder can have one metadata file, not {list_some(found)}.")
        if found:
            return found
    return []


def header(table: Path, known: Sequence[str] = ()) -> list[str]:
    """The table's column names. Those `known` to be there tell the header from a title."""
    if table.suffix.lower() == ".jsonl":
        return list(dict.fromkeys(key for row in _json_rows(table).values() for key in row))
    return column_names(table, known)


def guess_class_column(table: Path, others: Columns, *, in_folder: bool) -> str:
    """The one column with a name such as `label`, or else the only one that isn't among `others`.

    In a folder the classes may be in the layout, so a column of another name is never assumed.
    """
    names = header(table, others.required)
    files = _file_column(names, others)
    taken = {"split", *map(normalise, [*others.required, *others.optional, files or "file"])}
    free = [name for name in names if normalise(name) not in taken]
    likely = [name for name in free if normalise(name) in _CLASS_COLUMNS]
    if len(likely) == 1 or (len(free) == 1 and not in_folder):
        return (likely or free)[0]
    if in_folder and not free:
        return CLASS_COLUMN
    choices = f"It could be {list_some(likely or free, 12)}" if free else "No column is left for it"
    if in_folder and not likely:
        choices += f". If folders or file names give the class, name {CLASS_COLUMN}"
    raise InputError(f"Name the column of {table} that holds the class. {choices}.")


def read_rows(table: Path, wanted: Columns) -> pd.DataFrame:
    """`file`, the label columns as text, and `split`, as far as they are there, by line number."""
    required = list(map(normalise, wanted.required))
    if {"file", normalise(wanted.image or "file")} & set(required):
        raise InputError(f"The file names in {table} can't be used as labels.")
    names = header(table, wanted.required)
    files = _file_column(names, wanted)
    unread = set(map(normalise, names)) - set(required)
    extra = [*wanted.optional, *(["split"] if wanted.splits else [])]
    present = [name for name in extra if normalise(name) in unread]
    may_be_blank = [n for n in [*wanted.groups, *wanted.optional] if n not in wanted.filled]
    read = _read_json_lines if table.suffix.lower() == ".jsonl" else read_table
    rows = read(table, [*([files] if files else []), *wanted.required, *present], may_be_blank)
    if files:
        rows.insert(0, "file", clean_file_names(rows.pop(files), table))
    if "split" in present:
        rows["split"] = _as_splits(rows["split"], table)
    return rows


def _file_column(names: Sequence[str], wanted: Columns) -> str | None:
    """Which of a table's columns holds the file names, if any. It is none of the labels."""
    if wanted.image != "file":
        return wanted.image
    known = {normalise(name): name for name in names}
    free = set(known) - set(map(normalise, wanted.required))
    return next((known[name] for name in _FILE_COLUMNS if name in free), None)


def _as_splits(cells: pd.Series, table: Path) -> pd.Series:
    """A table's split column as `train`, `valid` and `test`."""
    found = find_splits(cells.unique())
    if not name_only_splits(found):
        found = {name: split for name, split in found.items() if find_splits([name])}
    for line, name in cells[~cells.isin(found)].items():
        raise InputError(f"{table}, line {line}: {name!r} is not train, valid or test.")
    return cells.map(found)


def _json_rows(table: Path) -> dict[int, dict[str, object]]:
    rows = {}
    for number, line in enumerate(read_text(table).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            rows[number] = json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(f"{table}, line {number}: not JSON ({error.msg}).") from None
        if not isinstance(rows[number], dict):
            raise InputError(f"{table}, line {number}: not a JSON object.")
    if not rows:
        raise InputError(f"{table} is empty.")
    return rows


def _read_json_lines(
    table: Path, columns: Sequence[str], may_be_empty: Sequence[str]
) -> pd.DataFrame:
    """As `read_table`, for a JSON object on each line."""
    rows = _json_rows(table)
    cells = pd.DataFrame(list(rows.values()), list(rows), dtype=object)
    keys = {normalise(key): key for key in cells}
    texts = {}
    for column in columns:
        if normalise(column) not in keys:
            raise unknown(f"column in {table}:", column, keys.values())
        values = cells[keys[normalise(column)]]
        for line in values.index[~values.map(pd.api.types.is_scalar)]:
            raise InputError(f"{table}, line {line}: {column!r} must be a single value.")
        texts[column] = values.fillna("").astype(str).str.strip()
        if column not in may_be_empty:
            for line in values.index[texts[column] == ""]:
                raise InputError(f"{table}, line {line}: no value for {column!r}.")
    return pd.DataFrame(texts)
