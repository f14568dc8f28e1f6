"""The one reader of a user's labelled images, from a table or a folder in any of its layouts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from fairrepro.data import label_tables, layouts
from fairrepro.data.label_tables import CLASS_COLUMN, Columns
from fairrepro.data.labelled import LabelledImages
from fairrepro.errors import InputError, list_some
from fairrepro.io.images import is_picture, list_files
from fairrepro.io.spelling import composed, normalise, unify_spelling

MAX_LABELS_PER_COLUMN = 200
#: The group of an image whose cell is blank.
NOT_GIVEN = "not given"


@dataclass(frozen=True)
class Listing:
    """What a table or folder says about its images."""

    #: A row an image: `file`, the categorical label columns, and `split` if there are splits.
    labels: pd.DataFrame
    #: The column that holds the class.
    target: str
    #: What `file` is relative to.
    folder: Path
    #: The files in a folder that are not images, or that its table doesn't list.
    skipped: list[str] = field(default_factory=list)

    def images(self, name: str = "your images") -> LabelledImages:
        """The listed images, to be opened. Call `without_copies` before training or scoring."""
        if "file" not in self.labels:
            raise InputError(
                f"The table of {name} has no column of file names. Call it file, or name it in "
                "image_column."
            )
        images = LabelledImages(name, self.folder, self.labels.copy)
        images.skipped = self.skipped
        return images


def read_labels(
    source: Path | str,
    target: str | None = None,
    columns: Sequence[str] = (),
    *,
    groups: Sequence[str] = (),
    optional: Sequence[str] = (),
    image_column: str | None = "file",
    folder: Path | None = None,
    splits: bool = True,
    max_labels: int | None = MAX_LABELS_PER_COLUMN,
) -> Listing:
    """Read the labels of a table or a folder. With a table, no image is opened or looked for.

    `target` names the class's column, and can be left out if only one column can be it. A blank
    cell is an error there and in `columns`. In `groups` it becomes `NOT_GIVEN`. Each of `optional`
    is read if it is there, with NaN for blanks. Columns come back under the names given here.

    `file` starts from `folder`, or else from the table. A table gives none if it has no such
    column, or if `image_column` is None. `split` is `train`, `valid` or `test`. It is absent if no
    image is held out, or without `splits`.
    """
    source = Path(source)
    if source.is_dir():
        image_column = image_column or "file"
    others = Columns([*columns], [*groups], [*optional], image_column, splits)
    target = target or _guess_class_column(source, others)
    wanted = replace(others, filled=[target, *columns])
    if source.is_dir():
        listing = _read_folder(source, target, wanted)
    else:
        labels = _tidy(label_tables.read_rows(source, wanted).reset_index(drop=True), wanted)
        listing = Listing(labels, target, folder if folder and folder.is_dir() else source.parent)
    for column, cells in listing.labels.select_dtypes("category").items():
        if max_labels and (count := len(cells.cat.categories)) > max_labels:
            raise InputError(
                f"Column {column!r} of {source} has {count:,} different values, and the limit is "
                f"{max_labels}. Group them into bands."
            )
    has_splits = wanted.reads_splits and "split" in listing.labels
    if has_splits and (listing.labels["split"] == "train").all():
        return replace(listing, labels=listing.labels.drop(columns="split"))
    return listing


def class_column(source: Path, others: Sequence[str] = (), image_column: str = "file") -> str:
    """The column that holds the class, when it isn't named. `others` are known not to."""
    return _guess_class_column(source, Columns([*others], image=image_column))


def label_columns(source: Path) -> list[str]:
    """The columns of the table, or of the folder's. A folder without one has none."""
    tables = label_tables.find_tables(source, "file") if source.is_dir() else [source]
    return label_tables.header(tables[0]) if tables else []


def _guess_class_column(source: Path, others: Columns) -> str:
    if not source.is_dir():
        return label_tables.guess_class_column(source, others, in_folder=False)
    if tables := label_tables.find_tables(source, others.image):
        return label_tables.guess_class_column(tables[0], others, in_folder=True)
    return CLASS_COLUMN


def _tidy(rows: pd.DataFrame, wanted: Columns) -> pd.DataFrame:
    """Make each label column categorical, with one spelling for each label."""
    for column in rows.columns.intersection([*wanted.required, *wanted.optional]):
        cells = rows[column].mask(rows[column] == "")
        if column in wanted.groups:
            cells = cells.fillna(NOT_GIVEN)
        rows[column] = unify_spelling(cells).astype("category")
    return rows


def _read_folder(folder: Path, target: str, wanted: Columns) -> Listing:
    tables = label_tables.find_tables(folder, wanted.image)
    files = [p.relative_to(folder).as_posix() for p in list_files(folder) if p not in tables]
    names = map(normalise, label_tables.header(tables[0])) if tables else ()
    if tables and (target != CLASS_COLUMN or CLASS_COLUMN in names):
        labels = _tidy(_join_tables(folder, tables, wanted), wanted)
    else:
        pictures = [file for file in files if is_picture(folder / file)]
        labels = layouts.classes_and_splits(folder, pictures).astype({"label": "category"})
        labels = labels if wanted.splits else labels[["file", "label"]]
        labels = _add_columns(labels.rename(columns={"label": target}), folder, tables, wanted)
    listed = set(map(composed, labels["file"]))
    return Listing(labels, target, folder, [f for f in files if composed(f) not in listed])


def _join_tables(folder: Path, tables: list[Path], wanted: Columns) -> pd.DataFrame:
    """Each table's names start from its own folder. Folders give the splits, if no column does."""
    parts = [label_tables.read_rows(table, wanted) for table in tables]
    for table, rows in zip(tables, parts, strict=True):
        rows["file"] = "".join(f"{n}/" for n in table.relative_to(folder).parts[:-1]) + rows["file"]
    labels = pd.concat(parts, ignore_index=True)
    if wanted.reads_splits and "split" not in labels:
        places = [tuple(file.split("/")[:-1]) for file in labels["file"]]
        if found := layouts.split_places(folder, set(places))[0]:
            labels["split"] = [found[place] for place in places]
    if wanted.reads_splits and "split" in labels and labels["split"].isna().any():
        raise InputError(f"Only some of {list_some(tables)} have a column named split.")
    return labels


def _add_columns(
    labels: pd.DataFrame, folder: Path, tables: list[Path], wanted: Columns
) -> pd.DataFrame:
    """Add what the folder's tables say about images whose classes come from the layout."""
    target = labels.columns[1]
    rest = replace(
        wanted,
        filled=[name for name in wanted.filled if name != target],
        groups=[name for name in wanted.groups if name != target],
        splits=wanted.splits and "split" not in labels,
    )
    if not tables:
        if rest.required:
            raise InputError(
                f"The layout of {folder} gives only each image's class. For "
                f"{list_some(rest.required)}, put a metadata.csv in the folder, or give a table."
            )
        return labels
    rows = _join_tables(folder, tables, rest)
    rows = rows.set_axis(rows.pop("file").map(composed))
    files = labels["file"].map(composed)
    if len(absent := rows.index.difference(files)):
        raise InputError(f"{tables[0]} lists images that are not in {folder}: {list_some(absent)}.")
    rows = rows.reindex(files).set_axis(labels.index)
    for column in rows.columns.intersection([*rest.filled, "split"]):
        if len(unlisted := labels.loc[rows[column].isna(), "file"]):
            raise InputError(f"{tables[0]} gives no {column} for {list_some(unlisted)}.")
    return labels.join(_tidy(rows, rest))
