"""Replacing a folder's earlier output without losing anything that can't be written again."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import count
from pathlib import Path

from fairrepro.io.files import file_digest


def listed_files(folder: Path, names: Iterable[str]) -> list[str]:
    """Those of a manifest's names that are files inside the folder."""
    inside = [
        name for name in names if (folder / name).parent.resolve().is_relative_to(folder.resolve())
    ]
    return [name for name in inside if (folder / name).is_file()]


def unchanged(folder: Path, digests: Mapping[str, str]) -> set[str]:
    """The files that are still as we wrote them."""
    present = listed_files(folder, digests)
    return {name for name in present if file_digest(folder / name) == digests[name]}


def set_aside(folder: Path, names: Iterable[str], shelf: Path) -> Path:
    """Move files from `folder` to a new folder in `shelf`, and return that."""
    stamp = datetime.now().strftime("%Y-%m-%d-%H%M%S")
    candidates = (shelf / (f"{stamp}-{number}" if number else stamp) for number in count())
    target = next(path for path in candidates if not path.exists())
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).rename(target / name)
    return target
