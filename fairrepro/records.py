"""A finished unit on disk: one ZIP file of Parquet tables and their provenance."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from fairrepro.errors import InputError, check_format_version
from fairrepro.io.files import atomic_write
from fairrepro.run.units import Tables

FORMAT_VERSION = 1
#: The kind of record that someone contributed from a run beyond the book's own.
EVIDENCE = "evidence"
_HEADER = "unit.json"


@dataclass(frozen=True)
class Record:
    """What a unit measured, with the settings, inputs and circumstances that produced it."""

    kind: str
    label: str
    revision: int
    settings: dict[str, Any]
    inputs: dict[str, Any]
    provenance: dict[str, Any]
    tables: Tables

    def __getitem__(self, table: str) -> pd.DataFrame:
        return self.tables[table]

    @property
    def header(self) -> dict[str, Any]:
        """Everything but the tables."""
        return {name: value for name, value in vars(self).items() if name != "tables"}


def write_record(record: Record, path: Path) -> None:
    """Write the whole file or nothing."""
    header = json.dumps({"format_version": FORMAT_VERSION, **record.header}, indent=1)
    with atomic_write(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr(_HEADER, header)
        for name, table in record.tables.items():
            file.writestr(f"{name}.parquet", table.to_parquet(index=False, compression="zstd"))


def read_record(path: Path) -> Record:
    """Open a stored unit. The ZIP's checksums catch a damaged one."""
    try:
        with zipfile.ZipFile(path) as file:
            header = json.loads(file.read(_HEADER))
            members = {name: file.read(name) for name in file.namelist() if name != _HEADER}
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, zlib.error) as error:
        raise InputError(f"The stored unit {path} is damaged ({error}). Delete it.") from None
    check_format_version(path, header.pop("format_version"), FORMAT_VERSION)
    tables = {
        name.removesuffix(".parquet"): pd.read_parquet(io.BytesIO(content))
        for name, content in members.items()
    }
    return Record(**header, tables=tables)


class Records(list[Record]):
    """The records of several units, in their order."""

    def where(self, **settings: Any) -> "Records":
        """Those that were measured with these settings."""
        return Records(record for record in self if settings.items() <= record.settings.items())

    def table(self, name: str, *settings: str) -> pd.DataFrame:
        """Stack the table `name` from those that have it, with a column for each named setting."""
        frames = [
            record[name].assign(**{setting: record.settings[setting] for setting in settings})
            for record in self
            if name in record.tables
        ]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=settings)
