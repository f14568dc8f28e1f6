"""Computing units, serially or side by side, and storing each as soon as it is done."""

import platform
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from fairrepro.devices import describe_hardware, one_thread
from fairrepro.locations import project_root
from fairrepro.records import Record, write_record
from fairrepro.units import Unit

_LIBRARIES = ("fairrepro", "torch", "open_clip_torch", "timm", "numpy", "pillow", "scikit-learn")


def compute_units(
    units: Sequence[Unit], folder: Path, *, device: str, jobs: int
) -> Iterator[tuple[int, Record]]:
    """Yield each unit's position and record as it finishes.

    Units that don't train go first, on all cores: they fill the caches that training reads.
    """
    context = {
        "commit": _commit(),
        "hardware": describe_hardware(device),
        "versions": {"python": platform.python_version(), **{n: version(n) for n in _LIBRARIES}},
    }

    def compute(position: int, unit: Unit) -> tuple[int, Record]:
        return position, _compute(unit, folder, device, context)

    yield from (compute(*pair) for pair in enumerate(units) if not pair[1].method.trains)
    training = [delayed(compute)(*pair) for pair in enumerate(units) if pair[1].method.trains]
    if training:
        workers = min(jobs, len(training))
        yield from Parallel(workers, return_as="generator_unordered", batch_size=1)(training)


def _compute(unit: Unit, folder: Path, device: str, context: dict[str, Any]) -> Record:
    started = time.perf_counter()
    with one_thread() if unit.method.trains else nullcontext():
        tables = unit.method.function(**unit.arguments, device=device)
    provenance = {
        **context,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.perf_counter() - started, 1),
    }
    record = Record(
        unit.kind, unit.label, unit.method.revision, unit.settings, unit.inputs, provenance, tables
    )
    if unit.storable:
        write_record(record, folder / unit.file_name)
    return record


def _commit() -> str | None:
    """The checkout's commit, marked if the code differs from it. None outside a checkout."""
    if not ((project_root() / ".git").exists() and shutil.which("git")):
        return None

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(project_root()), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()

    edited = git("status", "--porcelain", "fairrepro", "notebooks")
    return git("rev-parse", "--short=12", "HEAD") + ("+edits" if edited else "")
