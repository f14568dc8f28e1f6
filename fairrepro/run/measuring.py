"""Computing units, serially or side by side, and storing each as soon as it is done."""

import platform
import re
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import torch
from joblib import Parallel, delayed

from fairrepro.errors import InputError, list_some
from fairrepro.io.folders import project_root
from fairrepro.nets.devices import describe_hardware, one_thread
from fairrepro.records import Record, write_record
from fairrepro.run.code import Code, describe_code, differences
from fairrepro.run.units import Unit
from fairrepro.run.workers import cluster, own_device, spare_page_faults

_LIBRARIES = (
    "fairrepro",
    "torch",
    "open_clip_torch",
    "timm",
    "numpy",
    "pillow",
    "scikit-learn",
    "transformers",
)


def compute_units(
    units: Sequence[Unit], folder: Path, *, device: str, jobs: int, scheduler: str | None = None
) -> Iterator[tuple[int, Record]]:
    """Yield each unit's position and record as it finishes.

    Units that don't train go first, here and on all cores. They fill caches that training reads.
    """
    commit = _commit()

    def compute(position: int, unit: Unit, code: Code) -> tuple[int, Record]:
        if edited := differences(code, unit.code):
            raise InputError(
                f"A worker has other code for {list_some(edited)}. Give it this version of "
                "fairrepro, or if you have just edited that, restart the kernel."
            )
        remote = scheduler and unit.method.trains
        # With a cluster, the device that was asked for is the workers'.
        record = _compute(unit, own_device(device if remote or not scheduler else "auto"), commit)
        if not remote:
            _store(unit, record, folder)
        return position, record

    tasks = [(position, unit, unit.code) for position, unit in enumerate(units)]
    yield from (compute(*task) for task in tasks if not task[1].method.trains)
    training = [delayed(compute)(*task) for task in tasks if task[1].method.trains]
    if not training:
        return
    spare_page_faults()
    with cluster(scheduler) if scheduler else nullcontext():
        workers = -1 if scheduler else min(jobs, len(training))
        sweep = Parallel(workers, return_as="generator_unordered", batch_size=1, pre_dispatch="all")
        for position, record in sweep(training):
            # A cluster's workers may not share this machine's disk.
            if scheduler:
                _store(units[position], record, folder)
            yield position, record


def _store(unit: Unit, record: Record, folder: Path) -> None:
    if unit.storable:
        write_record(record, folder / unit.file_name)


def _compute(unit: Unit, device: str, commit: str | None) -> Record:
    started = time.perf_counter()
    try:
        with (
            one_thread() if unit.method.trains else nullcontext(),
            torch.cuda.device(device) if device.startswith("cuda") else nullcontext(),
        ):
            tables = unit.method.function(**unit.arguments, device=device)
    except RuntimeError as error:
        # Only CUDA has a class for it.
        if not re.search(r"out of memory|can't allocate memory", str(error)):
            raise
        raise InputError(
            f"{unit.label} ran out of memory on {device}. {unit.method.to_save_memory}."
        ) from None
    provenance = {
        "commit": commit,
        **describe_code(unit.code),
        "hardware": describe_hardware(device),
        "versions": library_versions(),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.perf_counter() - started, 1),
    }
    return Record(
        unit.kind, unit.label, unit.method.revision, unit.settings, unit.inputs, provenance, tables
    )


def library_versions() -> dict[str, str]:
    """Of Python and of the libraries that are installed. A bare checkout of this one is not."""
    versions = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def _commit() -> str | None:
    """The checkout's commit, marked if the code differs from it. None outside a checkout."""
    if not ((project_root() / ".git").exists() and shutil.which("git")):
        return None

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(project_root()), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()

    edited = git("status", "--porcelain", "fairrepro", "notebooks")
    return git("rev-parse", "--short=12", "HEAD") + ("+edits" if edited else "")
