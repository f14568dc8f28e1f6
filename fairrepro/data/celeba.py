"""CelebA (Liu, Luo, Wang and Tang, 2015; for non-commercial research), official or from Kaggle."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from fairrepro.data.labelled import LabelledImages, clean_file_names, locate
from fairrepro.errors import InputError, list_some
from fairrepro.io.sheets import read_text
from fairrepro.io.spelling import speller
from fairrepro.io.tables import read_table

SIZE = 202_599
_PARTITIONS = {"0": "train", "1": "valid", "2": "test"}


def images(folder: Path, attributes: Sequence[str]) -> LabelledImages:
    """The named attributes, as `Male` or `not Male`, and the official `split`."""
    return LabelledImages("CelebA", folder, partial(_load, folder, attributes))


def _load(folder: Path, attributes: Sequence[str]) -> pd.DataFrame:
    path, table = _read(folder, "list_attr_celeba", attributes)
    for name in attributes:
        spelt = name.replace("_", " ")
        values = {"-1": f"not {spelt}", "1": spelt}
        kind = pd.CategoricalDtype(list(values.values()))
        table[name] = _translate(table[name], values, path).astype(kind)
    path, partition = _read(folder, "list_eval_partition", ["partition"])
    splits = _translate(partition["partition"], _PARTITIONS, path).set_axis(partition["file"])
    table["split"] = table["file"].map(splits)
    if len(unplaced := table.loc[table["split"].isna(), "file"]):
        raise InputError(f"{path} doesn't list {list_some(unplaced)}.")
    aligned = [path for path in folder.rglob("img_align_celeba") if path.is_dir()]
    table["file"] = locate(table["file"], folder, min(aligned, default=folder))
    return table.sort_values("file")


def _read(folder: Path, stem: str, columns: Sequence[str]) -> tuple[Path, pd.DataFrame]:
    """Kaggle's CSV file or the official text file, as `file` and the columns."""
    found = (
        sorted(folder.glob(f"{up}{stem}.{kind}")) for up in ("", "*/") for kind in ("csv", "txt")
    )
    if (path := next((paths[0] for paths in found if paths), None)) is None:
        raise InputError(f"{folder} has no {stem}.txt or {stem}.csv, which CelebA comes with.")
    if path.suffix == ".csv":
        table = read_table(path, ["image_id", *columns]).rename(columns={"image_id": "file"})
    else:
        table = _read_official(path, columns, has_header=stem == "list_attr_celeba")
    table["file"] = clean_file_names(table["file"], path)
    return path, table


def _read_official(path: Path, columns: Sequence[str], *, has_header: bool) -> pd.DataFrame:
    """Cells between spaces. A header is a count of rows, then names for all but the file."""
    lines = ((n, line.split()) for n, line in enumerate(read_text(path).splitlines(), start=1))
    rows = ((number, cells) for number, cells in lines if cells)
    names = list(columns)
    if has_header:
        names = next((cells for _, cells in rows if not cells[0].isdigit()), [])
    spell = speller(f"attribute in {path}:", names)
    wanted = [0, *(1 + names.index(spell(column)) for column in columns)]
    table = {}
    for number, cells in rows:
        if len(cells) != 1 + len(names):
            raise InputError(f"{path}, line {number}: {len(cells)} cells, not {1 + len(names)}.")
        table[number] = [cells[position] for position in wanted]
    return pd.DataFrame(list(table.values()), index=list(table), columns=["file", *columns])


def _translate(cells: pd.Series, meanings: dict[str, str], path: Path) -> pd.Series:
    cells = cells.str.removesuffix(".0").str.replace("\N{MINUS SIGN}", "-")
    for line, value in cells[~cells.isin(meanings)].items():
        raise InputError(f"{path}, line {line}: {value!r} is not one of {list_some(meanings)}.")
    return cells.map(meanings)
