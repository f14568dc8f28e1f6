"""A run's folder of outputs. `run.json` lists them, so that the next run knows which are ours."""

import hashlib
import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from fairrepro.errors import InputError, list_some
from fairrepro.io.files import atomic_write, value_digest
from fairrepro.io.ownership import listed_files, set_aside, unchanged

SUMMARY = "run.json"
TOOL_SUMMARY = "summary.json"
#: What tells each kind of summary from another program's file of that name.
_KEYS = {SUMMARY: {"chapter", "files", "units"}, TOOL_SUMMARY: {"tool", "files", "digests"}}


def earlier_run(folder: Path, summary_name: str = SUMMARY) -> dict[str, Any]:
    """The summary of the run that is in the folder, if any. Another tool's is refused."""
    path = folder / summary_name
    if not path.exists():
        return {}
    try:
        summary = json.loads(path.read_bytes())
    except ValueError:
        summary = None
    if not (isinstance(summary, dict) and _KEYS[summary_name] <= summary.keys()):
        raise InputError(f"{path} was not written by fairrepro. Choose another output folder.")
    return summary


def write_run(folder: Path, summary: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
    """Write a run's files in place of the earlier run's.

    Those are deleted only if they are unedited and this run has the same `key`, and so repeats
    them. Otherwise they move to `earlier/`. What the run `reads` stays, as does any other file.
    """
    _replace(folder, SUMMARY, summary, files, summary["reads"])


def write_tool_run(
    folder: Path,
    tool: str,
    summary: Mapping[str, Any],
    files: Mapping[str, bytes],
    reads: Collection[Path] = (),
) -> None:
    """`write_run` for a tool. Its `summary.json` may be passed on, and so names no path.

    A run repeats the earlier one if it writes the very same files.
    """
    key = value_digest(_digests(files))
    paths = [str(path.resolve()) for path in reads]
    _replace(folder, TOOL_SUMMARY, {"tool": tool, **summary, "key": key}, files, paths)


def _digests(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def _replace(
    folder: Path,
    summary_name: str,
    summary: Mapping[str, Any],
    files: Mapping[str, bytes],
    reads: Collection[str],
) -> None:
    earlier = earlier_run(folder, summary_name)
    # The notebook may be the user's to write, and so is ours only where we write one.
    notebooks = [name for name in files if name.endswith(".ipynb")]
    ours = set(listed_files(folder, [*earlier.get("files", []), *notebooks]))
    inputs = {name for name in ours if str((folder / name).resolve()) in reads}
    replaceable = ours - inputs
    if blocked := [name for name in files if (folder / name).exists() and name not in replaceable]:
        raise InputError(
            f"This run would overwrite {list_some(blocked)} in {folder}, which it reads or which "
            "no earlier run wrote. Choose another output folder: finished measurements are kept."
        )

    repeated = summary["key"] is not None and summary["key"] == earlier.get("key")
    disposable = unchanged(folder, earlier["digests"]) - inputs if repeated else set()
    if kept := replaceable - disposable:
        moved = [*kept, summary_name] if earlier else kept
        print(f"The earlier run is kept in {set_aside(folder, moved, folder / 'earlier')}.")
    for name in disposable - files.keys():
        (folder / name).unlink()

    listing = {**summary, "files": [*files, *sorted(inputs)], "digests": _digests(files)}
    # The list goes first, so that a run which is killed here leaves no file unaccounted for.
    for name, content in {summary_name: json.dumps(listing, indent=1).encode(), **files}.items():
        with atomic_write(folder / name) as scratch:
            scratch.write_bytes(content)
