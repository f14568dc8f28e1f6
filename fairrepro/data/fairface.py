"""FairFace (Kärkkäinen and Joo, 2021; CC BY 4.0), at padding 0.25.

A folder holds `fairface_label_val.csv`, `fairface_label_train.csv`, `val/` and `train/`. The labels
are annotators' judgements of photographs, not what the people would say of themselves.
"""

import calendar
import json
import re
from functools import partial
from pathlib import Path
from typing import Literal

import pandas as pd
import pyarrow.parquet as pq

from fairrepro.data.labelled import LabelledImages, clean_file_names
from fairrepro.errors import InputError, list_some
from fairrepro.io.downloads import Remote
from fairrepro.io.files import writing_in
from fairrepro.io.folders import dataset_dir
from fairrepro.io.images import read_image
from fairrepro.io.spelling import normalise
from fairrepro.io.tables import read_table, write_table

Split = Literal["val", "train"]

LABELS = {
    "age": ["0-2", "3-9", "10-19", "20-29", "30-39", "40-49", "50-59", "60-69", "more than 70"],
    "gender": ["Female", "Male"],
    "race": [
        "Black",
        "East Asian",
        "Indian",
        "Latino_Hispanic",
        "Middle Eastern",
        "Southeast Asian",
        "White",
    ],
}
SIZES: dict[Split, int] = {"val": 10_954, "train": 86_744}
IMAGE_SIDE = 224

_MIRROR = (
    "https://huggingface.co/datasets/HuggingFaceM4/FairFace/resolve/"
    "54d573cdb8b5af490ba8da9da2799628f6e5c496/0.25"
)
REMOTES: dict[Split, list[Remote]] = {
    "val": [Remote(f"{_MIRROR}/validation-00000-of-00001-951dbd63c8724ee1.parquet", 63_189_799)],
    "train": [
        Remote(f"{_MIRROR}/train-00000-of-00002-d405faba4f4b9b85.parquet", 250_030_031),
        Remote(f"{_MIRROR}/train-00001-of-00002-dd3cb68164727418.parquet", 250_217_804),
    ],
}
_ALIASES = {"70+": "more than 70", "latino hispanic": "Latino_Hispanic"}
_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}


def read_labels(path: Path | str) -> pd.DataFrame:
    """Read a label file into `file, age, gender, race`, in FairFace's spelling."""
    table = read_table(path, ["file", *LABELS])
    table["file"] = clean_file_names(table["file"], path)
    for column, labels in LABELS.items():
        spellings = {value: _spell(value, labels) for value in table[column].unique()}
        spelt = table[column].map(spellings)
        for line, value in table[column][spelt.isna()].items():
            raise InputError(
                f"{path}, line {line}: {value!r} is not a FairFace {column}. "
                f"Choices: {', '.join(labels)}."
            )
        table[column] = spelt
    return table.reset_index(drop=True)


def _spell(value: str, labels: list[str]) -> str | None:
    spelt = re.sub(r"\s*[-\u2013]\s*", "-", normalise(value))
    known = {normalise(label): label for label in labels}
    label = known.get(spelt) or _ALIASES.get(spelt) or _age_from_date(spelt)
    return label if label in labels else None


def _age_from_date(text: str) -> str | None:
    """Undo a spreadsheet's reading of `3-9` as `03-Sep` or `9/3/2026`, or `10-19` as `Oct-19`."""
    parts = re.findall(r"\d+|[a-z]+", re.sub(r"[ t]0?0:00(:00)?$", "", text))
    if len(parts) not in (2, 3):
        return None
    numbers = {int(part) % 100 if part.isdigit() else _MONTHS.get(part[:3]) for part in parts}
    bands = [f"{a}-{b}" for a, b in [(0, 2), (3, 9), (10, 19)] if {a, b} <= numbers]
    return bands[0] if len(bands) == 1 and None not in numbers else None


def label_file(folder: Path, split: Split) -> Path:
    return folder / f"fairface_label_{split}.csv"


def images(split: Split, first: int | None = None, folder: Path | None = None) -> LabelledImages:
    """A split, or its first rows. Without `folder` it is downloaded on first use."""
    name = {"val": "FairFace validation", "train": "FairFace training"}[split]
    if first is not None:
        name += f", first {first:,}"
    root = folder or dataset_dir("fairface")
    load = partial(_load, root, split, first, may_download=folder is None)
    pending = partial(_pending_bytes, root, split) if folder is None else int
    return LabelledImages(name, root, load, pending)


def _load(folder: Path, split: Split, first: int | None, *, may_download: bool) -> pd.DataFrame:
    if may_download:
        download(folder, split)
    elif not label_file(folder, split).exists():
        raise InputError(
            f"{folder} has no {label_file(folder, split).name}. For data other than FairFace, "
            "name its table in the parameter labels."
        )
    table = read_labels(label_file(folder, split)).iloc[:first]
    return table.astype(
        {name: pd.CategoricalDtype(v, ordered=name == "age") for name, v in LABELS.items()}
    )


def _pending_bytes(folder: Path, split: Split) -> int:
    present = label_file(folder, split).exists()
    return 0 if present else sum(remote.size for remote in REMOTES[split])


def download(folder: Path, split: Split) -> None:
    """Unpack the mirror's Parquet files into the official layout, unless the split is there."""
    if label_file(folder, split).exists():
        return
    shards = [remote.fetch(folder) for remote in REMOTES[split]]
    (folder / split).mkdir(exist_ok=True)
    rows: list[dict[str, str]] = []
    for shard in shards:
        with writing_in(folder), pq.ParquetFile(shard) as parquet:
            features = json.loads(parquet.schema_arrow.metadata[b"huggingface"])["info"]["features"]
            for batch in parquet.iter_batches(1024):
                for row in batch.to_pylist():
                    file = f"{split}/{len(rows) + 1}.jpg"
                    (folder / file).write_bytes(row["image"]["bytes"])
                    labels = {name: features[name]["names"][row[name]] for name in LABELS}
                    rows.append({"file": file, **labels})
    # The label file comes last: it marks the split as complete.
    write_table(pd.DataFrame(rows), label_file(folder, split))
    for shard in shards:
        shard.unlink()


def prepare(folder: Path) -> str:
    """Download what is absent, decode every image, and describe the copy."""
    lines = []
    for split, size in SIZES.items():
        download(folder, split)
        files = read_labels(label_file(folder, split))["file"]
        if len(files) != size:
            raise InputError(f"{label_file(folder, split)} has {len(files):,} rows, not {size:,}.")
        present = files[[(folder / file).is_file() for file in files]]
        # Only `paper` scale needs the whole training split, so its first part alone is usable.
        needed = files if split == "val" else files.iloc[: len(present)]
        if missing := sorted(set(needed) - set(present)):
            raise InputError(f"Images are missing from {folder}: {list_some(missing)}.")
        for file in present:
            if read_image(folder / file).width != IMAGE_SIDE:
                raise InputError(
                    f"{folder / file} is not from the 224-pixel, padding 0.25 release."
                )
        lines.append(f"{split}: {len(present):,} of {size:,} images, all readable")
    return "\n".join(lines)
