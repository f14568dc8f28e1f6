"""Running one version's notebook in a process of its own, with an empty cache."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from fairrepro.errors import InputError
from fairrepro.io.files import value_digest
from fairrepro.io.folders import REPLAY_ONLY, cache_dir, project_root
from fairrepro.nets.devices import describe_hardware
from fairrepro.records import Record, read_record
from fairrepro.run.measuring import library_versions
from fairrepro.run.runs import VOUCHING
from fairrepro.run.vouching.history import Commit

#: Smoke units by the part of their name that their settings decide.
Trial = dict[str, Record]


def published_units(chapter: str) -> dict[str, dict[str, Any]]:
    """Today's `code` and `functions` for each file in `results/` that the chapter replays."""
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "listing.json")
        variables = {VOUCHING: str(listing), REPLAY_ONLY: "1"}
        _execute(project_root(), chapter, "book", Path(scratch), variables, "Today's code")
        return json.loads(listing.read_bytes())


def new_trial(chapter: str, *, evidence: bool) -> Trial:
    with tempfile.TemporaryDirectory() as scratch:
        return _read(_smoke(project_root(), chapter, Path(scratch), evidence, "Today's code"))


def old_trial(chapter: str, commit: Commit, *, evidence: bool) -> Trial:
    """It is run once for each machine and set of libraries."""
    key = [commit.name, chapter, evidence, library_versions(), describe_hardware("cpu")]
    kept = cache_dir() / "vouching" / value_digest(key)[:24]
    if kept.exists():
        try:
            return _read(kept)
        except InputError:
            shutil.rmtree(kept)
    kept.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
        _smoke(commit.folder, chapter, Path(scratch), evidence, commit.name[:12]).rename(kept)
    return _read(kept)


def _smoke(root: Path, chapter: str, scratch: Path, evidence: bool, version: str) -> Path:
    variables = {VOUCHING: str(scratch / "listing.json") if evidence else ""}
    _execute(root, chapter, "smoke", scratch, variables, version)
    return scratch / "units" / chapter


def _read(folder: Path) -> Trial:
    return {path.name.rpartition("-")[0]: read_record(path) for path in folder.glob("*.zip")}


def _execute(
    root: Path, chapter: str, scale: str, scratch: Path, variables: dict[str, str], version: str
) -> None:
    print(f"{chapter}: running {version.lower()} at {scale} scale.", flush=True)
    # Given one path and a pipe, papermill would read the pipe and write over the notebook.
    command = [sys.executable, "-m", "papermill", f"notebooks/{chapter}.ipynb", "-"]
    command += ["-p", "scale", scale, "-p", "device", "cpu", "-p", "jobs", "1", "--no-progress-bar"]
    environment = os.environ | variables
    environment |= {
        "PYTHONPATH": str(root),
        "FAIRREPRO_CACHE": str(scratch.absolute()),
        "FAIRREPRO_DATA": "",
        # The number of threads changes the last bits.
        "OMP_NUM_THREADS": "1",
        "MKL_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, check=False)
    if done.returncode:
        output = re.sub(r"\x1b\[[\d;]*m", "", done.stderr.decode(errors="replace"))
        cause = output.strip().rpartition("\n")[2]
        raise InputError(f"{version} can't run {chapter} at {scale} scale. {cause}")
