"""Where the book's sources, the cache and the data sets are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parents[1]
_TOOLS = {"audit", "mitigate", "collect"}
#: Set while the book is built or tested, where a record missing from `results/` is a fault.
REPLAY_ONLY = "FAIRREPRO_REPLAY_ONLY"


def project_root() -> Path:
    """The folder of `notebooks/`, `book/` and `results/`: the checkout, or the wheel's copy."""
    bundled = _PACKAGE / "_project"
    return bundled if bundled.is_dir() else _PACKAGE.parent


def notebooks() -> list[str]:
    return sorted(path.stem for path in (project_root() / "notebooks").glob("*.ipynb"))


def chapters() -> list[str]:
    """The notebooks that are about a paper."""
    return [name for name in notebooks() if name not in _TOOLS]


def notebook_path(chapter: str) -> Path:
    return project_root() / "notebooks" / f"{chapter}.ipynb"


def cache_dir() -> Path:
    """The user's cache of embeddings, units and downloads. `FAIRREPRO_CACHE` moves it."""
    return Path(os.environ.get("FAIRREPRO_CACHE") or user_cache_path("fairrepro")).expanduser()


def dataset_dir(name: str) -> Path:
    """The folder of a standard data set, under `FAIRREPRO_DATA` or else in the cache."""
    return Path(os.environ.get("FAIRREPRO_DATA") or cache_dir() / "data").expanduser() / name
