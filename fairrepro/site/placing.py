"""Putting a built book into a folder that may hold other things, such as a CNAME and .git."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from fairrepro.errors import InputError, list_some
from fairrepro.io.files import atomic_write, file_digest
from fairrepro.io.ownership import listed_files, set_aside, unchanged

_MANIFEST = ".fairrepro-files.json"
#: A book whose manifest is missing is known by this page, and its files by these patterns.
_OUR_PAGE = "notebooks/bias_ensemble.html"
_SPHINX_FILES = ["_*/**/*", "book/*", "notebooks/*", "*.html", "*.js", "*.inv", ".buildinfo"]


def check_folder(folder: Path, names: Iterable[str]) -> None:
    """Refuse to write these files over ones that aren't an earlier book's."""
    ours = _earlier_book(folder)
    if foreign := [name for name in names if (folder / name).exists() and name not in ours]:
        raise InputError(
            f"The book would overwrite {list_some(foreign)} in {folder}, which fairrepro didn't "
            "write. Choose another --out."
        )


def place_book(built: Path, folder: Path) -> None:
    """Replace the earlier book's files. Those that we can't show to be unedited are set aside."""
    digests = {name: file_digest(built / name) for name in _files(built, ["**/*"])}
    check_folder(folder, digests)
    earlier = _earlier_book(folder)
    disposable = unchanged(folder, earlier)
    if doubtful := set(listed_files(folder, earlier)) - disposable:
        shelf = set_aside(folder, doubtful, folder.parent / "earlier")
        print(f"Files of the earlier book that may have been edited are kept in {shelf}.")
    for name in disposable:
        (folder / name).unlink()
    with atomic_write(folder / _MANIFEST) as scratch:
        scratch.write_text(json.dumps(digests, indent=1))
    shutil.copytree(built, folder, dirs_exist_ok=True)


def _earlier_book(folder: Path) -> dict[str, str]:
    """Each file of the book that is there, with its digest if that is known."""
    if (folder / _MANIFEST).exists():
        return json.loads((folder / _MANIFEST).read_bytes())
    if (folder / _OUR_PAGE).exists():
        return dict.fromkeys(_files(folder, _SPHINX_FILES), "")
    return {}


def _files(folder: Path, patterns: list[str]) -> list[str]:
    paths = (path for pattern in patterns for path in folder.glob(pattern))
    return [path.relative_to(folder).as_posix() for path in paths if path.is_file()]
