"""A run's folder of outputs. `run.json` lists them, so that the next run knows which are ours."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fairrepro.errors import InputError, list_some
from fairrepro.io.files import atomic_write
from fairrepro.io.ownership import listed_files, set_aside, unchanged

SUMMARY = "run.json"


def earlier_run(folder: Path) -> dict[str, Any]:
    """The summary of the run that is in the folder, if any. Another tool's is refused."""
    path = folder / SUMMARY
    if not path.exists():
        return {}
    try:
        summary = json.loads(path.read_bytes())
    except ValueError:
        summary = None
    if not (isinstance(summary, dict) and {"chapter", "files", "units"} <= summary.keys()):
        raise InputError(f"{path} was not written by fairrepro. Choose another output folder.")
    return summary


def write_run(folder: Path, summary: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
    """Write a run's files in place of the earlier run's.

    Those are deleted only if they are unedited and this run has the same `key`, and so repeats
    them. Otherwise they move to `earlier/`. What the run `reads` stays, as does any other file.
    """
    earlier = earlier_run(folder)
    # The notebook may be the user's to write, and so is ours only where we write one.
    notebooks = [name for name in files if name.endswith(".ipynb")]
    ours = set(listed_files(folder, [*earlier.get("files", []), *notebooks]))
    inputs = {name for name in ours if str((folder / name).resolve()) in summary["reads"]}
    replaceable = ours - inputs
    if blocked := [name for name in files if (folder / name).exists() and name not in replaceable]:
        raise InputError(
            f"This run would overwrite {list_some(blocked)} in {folder}, which it reads or which "
            "no earlier run wrote. Choose another output folder: finished measurements are kept."
        )

    repeated = summary["key"] is not None and summary["key"] == earlier.get("key")
    disposable = unchanged(folder, earlier["digests"]) - inputs if repeated else set()
    if kept := replaceable - disposable:
        moved = [*kept, SUMMARY] if earlier else kept
        print(f"The earlier run is kept in {set_aside(folder, moved, folder / 'earlier')}.")
    for name in disposable - files.keys():
        (folder / name).unlink()

    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    listing = {**summary, "files": [*files, *sorted(inputs)], "digests": digests}
    # The list goes first, so that a run which is killed here leaves no file unaccounted for.
    for name, content in {SUMMARY: json.dumps(listing, indent=1).encode(), **files}.items():
        with atomic_write(folder / name) as scratch:
            scratch.write_bytes(content)
