"""Noticing that files which we built in the cache have changed since, so as to build them again."""

from pathlib import Path

from fairrepro.io.files import atomic_write, file_digest, value_digest
from fairrepro.io.folders import cache_dir


def seal(*paths: Path) -> None:
    """Remember what these files and folders hold."""
    with atomic_write(_seal_file(paths)) as scratch:
        scratch.write_text(_contents(paths))


def is_damaged(*paths: Path) -> bool:
    """Whether they hold something else than when they were sealed, if they ever were."""
    stored = _seal_file(paths)
    return stored.exists() and stored.read_bytes() != _contents(paths).encode()


def _seal_file(paths: tuple[Path, ...]) -> Path:
    return cache_dir() / "seals" / value_digest([str(path) for path in paths])[:24]


def _contents(paths: tuple[Path, ...]) -> str:
    files = [file for path in paths for file in [path, *sorted(path.rglob("[!.]*"))]]
    # Another run may be writing the same files.
    finished = [file for file in files if file.suffix != ".partial" and file.is_file()]
    return value_digest([[file.name, file_digest(file)] for file in finished])
