"""Reading ArtEmis's tables: captions of either release, label counts and genres."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from fairrepro.artemis.emotions import EMOTIONS
from fairrepro.data.wikiart import KEY
from fairrepro.errors import InputError, list_some
from fairrepro.io.images import list_files
from fairrepro.io.spelling import normalise, respellings, unify_spelling
from fairrepro.io.tables import read_table, undefuse

ANCHOR = ["anchor_art_style", "anchor_painting"]
#: Stands in `painting` where an annotator found no neighbour with the opposite emotion.
NO_IMAGE = "No image available"
#: Stands in `anchor_painting` where the form asked about a painting by itself, as v1 did.
FIRST_ROUND = "First round"


def read_annotations(path: Path | str) -> pd.DataFrame:
    """One row an annotation: `art_style, painting, emotion, utterance, repetition`.

    A contrastive file also gives `anchor_art_style` and `anchor_painting`, the query. Its "No image
    available" rows are no annotations, and are counted in `attrs["no_image"]`.
    """
    rows = read_answers(Path(path))
    refused = _map_distinct(rows["painting"], normalise) == normalise(NO_IMAGE)
    rows = rows[~refused]
    for line in rows.index[rows["art_style"] == ""]:
        raise InputError(f"{path}, line {line}: no value for 'art_style'.")
    rows = rows.assign(emotion=as_emotions(rows["emotion"], path))
    return _recounted(rows, int(refused.sum()))


def read_rounds(*paths: Path | str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The first round's annotations and the contrastive ones, from the form's files together.

    A folder stands for its CSV files. Both tables are as `read_annotations` gives them.
    """
    tables = [read_annotations(file) for file in answer_files(paths)]
    rows = tables[0]
    for table in tables[1:]:
        rows = pd.concat([rows, named_like(table, rows)], ignore_index=True)
    is_first = rows.reindex(columns=ANCHOR)["anchor_painting"] == FIRST_ROUND
    declined = sum(table.attrs["no_image"] for table in tables)
    first = rows[is_first].drop(columns=ANCHOR, errors="ignore")
    return _recounted(first, 0), _recounted(rows[~is_first], declined)


def answer_files(paths: Iterable[Path | str]) -> list[Path]:
    """The files that are named, and the CSV files of the folders, each once."""
    files = []
    for path in (Path(path).expanduser().resolve() for path in paths):
        inside = [file for file in list_files(path) if file.suffix.lower() == ".csv"]
        if path.is_dir() and not inside:
            raise InputError(f"{path} holds no CSV file of answers.")
        files += inside or [path]
    return list(dict.fromkeys(files))


def _recounted(rows: pd.DataFrame, declined: int) -> pd.DataFrame:
    rows = rows.assign(repetition=rows.groupby(KEY, sort=False)["painting"].transform("size"))
    rows.attrs["no_image"] = declined
    return rows.reset_index(drop=True)


def read_answers(path: Path) -> pd.DataFrame:
    """Every row of such a file as text, by line number."""
    may_be_empty = ["art_style", "emotion", "utterance", *ANCHOR]
    rows = read_table(path, [*KEY, "emotion", "utterance"], may_be_empty, optional=ANCHOR)
    return _with_plain_names(rows.apply(undefuse))


def read_histograms(path: Path | str) -> pd.DataFrame:
    """`image-emotion-histogram.csv`, as `art_style, painting` and a column of counts an emotion."""
    rows = _with_plain_names(read_table(path, [*KEY, "emotion_histogram"]))
    counts = []
    for line, text in rows["emotion_histogram"].items():
        if not re.fullmatch(r"\[?\s*(\d{1,9}(\.0*)?\s*[,; ]\s*){8}\d{1,9}(\.0*)?\s*\]?", text):
            raise InputError(f"{path}, line {line}: {text[:80]!r} is not a list of nine counts.")
        counts.append(re.findall(r"(\d+)(?:\.0*)?", text))
    _refuse_repeats(rows, path)
    table = pd.DataFrame(np.array(counts).astype(int), columns=EMOTIONS)
    return rows[KEY].reset_index(drop=True).join(table)


def read_genres(path: Path, labelled: pd.DataFrame) -> pd.DataFrame:
    """A reader's table of `art_style, painting, genre`, for the `labelled` paintings."""
    rows = named_like(_with_plain_names(read_table(path, [*KEY, "genre"])), labelled)
    rows = rows.assign(genre=unify_spelling(rows["genre"])).drop_duplicates()
    _refuse_repeats(rows, path)
    if rows.merge(labelled[KEY]).empty:
        example = ", ".join(labelled[KEY].iloc[0])
        raise InputError(f"{path} lists none of the labelled paintings, such as {example}.")
    return rows


def named_like(rows: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """The rows, with styles and paintings in the reference's spelling, so that the two join."""
    spellings = {name: respellings(rows[name].unique(), reference[name].unique()) for name in KEY}
    return rows.assign(**{name: rows[name].map(spellings[name]) for name in KEY})


def as_emotions(labels: pd.Series, source: Path | str) -> pd.Categorical:
    """The labels in ArtEmis's spelling. Any other is an error that counts them."""
    spelt = _map_distinct(labels.astype("str").fillna(""), normalise)
    if len(odd := labels[~spelt.isin(EMOTIONS)]):
        found = (
            f"{name!r} ({count:,})"
            for name, count in odd.value_counts(dropna=False).items()
            if count
        )
        raise InputError(
            f"{source} has {len(odd):,} unknown emotions, the first in row {odd.index[0]}: "
            f"{list_some(found)}. The labels are {', '.join(EMOTIONS)}."
        )
    return pd.Categorical(spelt, EMOTIONS)


def _map_distinct(cells: pd.Series, change: Callable[[str], str]) -> pd.Series:
    codes, values = cells.factorize()
    return pd.Series(values.map(change).take(codes), cells.index)


def _with_plain_names(rows: pd.DataFrame) -> pd.DataFrame:
    """The two releases compose accents differently, and would otherwise not join."""
    for column in rows.columns.intersection([*KEY, *ANCHOR]):
        codes, values = rows[column].factorize()
        rows[column] = values.str.normalize("NFC").take(codes)
    return rows.assign(art_style=unify_spelling(rows["art_style"]))


def _refuse_repeats(rows: pd.DataFrame, path: Path | str) -> None:
    for line, painting in rows.loc[rows.duplicated(KEY), "painting"].items():
        raise InputError(f"{path}, line {line}: {painting} is listed twice.")
