"""One execution of a chapter: where its units come from, and what it leaves behind."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from fairrepro.errors import InputError
from fairrepro.io.files import atomic_write, value_digest
from fairrepro.io.folders import cache_dir, project_root
from fairrepro.io.tables import write_table
from fairrepro.nets.devices import choose_device
from fairrepro.records import FORMAT_VERSION, Record, read_record
from fairrepro.run.measuring import compute_units
from fairrepro.run.settings import Settings
from fairrepro.run.units import Unit
from fairrepro.run.workers import default_jobs


class Run:
    """Replays the published units at the book's own settings, and computes them otherwise."""

    def __init__(self, chapter: str, settings: Settings) -> None:
        if settings.record and not (settings.are_published and (project_root() / ".git").exists()):
            raise InputError("record needs a checkout, book scale and the default settings.")
        self.chapter = chapter
        self.settings = settings
        self.device = choose_device("auto" if settings.scheduler else settings.device)
        self.replays = settings.are_published and not (settings.recompute or settings.record)
        root = (
            project_root() / "results" if self.replays or settings.record else cache_dir() / "units"
        )
        self.folder = root / chapter
        self._used: dict[str, tuple[str, Record]] = {}
        #: Whether the latest measurements used a reader's own function in place of a method's.
        self.edited = False

        # Stamps the start of a recomputation, so that one which was killed keeps what it finished.
        run_key = value_digest([chapter, settings.record, settings.experiment()])[:16]
        self._recompute_stamp = cache_dir() / "recomputing" / run_key
        if settings.recompute and not self._recompute_stamp.exists():
            self._recompute_stamp.parent.mkdir(parents=True, exist_ok=True)
            self._recompute_stamp.touch()
        self._stale_until = self._recompute_stamp.stat().st_mtime_ns if settings.recompute else 0

    @property
    def history(self) -> list[tuple[str, Record]]:
        """Every record used so far, with its origin: `replayed`, `reused` or `computed`."""
        return list(self._used.values())

    def measure(self, *groups: Sequence[Unit]) -> list[list[Record]]:
        """Return the records of each group of units, computing those that aren't stored."""
        units = [unit for group in groups for unit in group]
        self.edited = not all(unit.storable for unit in units)
        if self.edited or not self.replays:
            _announce_downloads([unit for unit in units if not (self.replays and unit.storable)])
        found = {position: self._find(unit) for position, unit in enumerate(units)}
        origin = "replayed" if self.replays else "reused"
        outcomes = {position: (origin, record) for position, record in found.items() if record}

        missing = [position for position in found if position not in outcomes]
        self._check_inputs([record.inputs for _, record in outcomes.values()], units, missing)
        for index, record in self._compute([units[position] for position in missing]):
            outcomes[missing[index]] = ("computed", record)

        self._used |= {unit.stem: outcomes[position] for position, unit in enumerate(units)}
        records = (outcomes[position][1] for position in found)
        return [[next(records) for _ in group] for group in groups]

    def finish(
        self, tables: Mapping[str, pd.DataFrame], files: Mapping[str, bytes] | None = None
    ) -> None:
        """Write `run.json`, the files and non-empty tables to `output_dir`, over the last run's."""
        if self.settings.recompute:
            self._recompute_stamp.unlink(missing_ok=True)
        if self.settings.output_dir is None:
            return
        folder = self.settings.output_dir.expanduser()
        summary = folder / "run.json"
        earlier = json.loads(summary.read_bytes()).get("files", []) if summary.exists() else []
        filled = {f"{name}.csv": table for name, table in tables.items() if len(table)}
        for name, table in filled.items():
            write_table(table, folder / name)
        for name, data in (files or {}).items():
            with atomic_write(folder / name) as scratch:
                scratch.write_bytes(data)
        written = [*filled, *(files or {})]
        for name in set(earlier) - set(written):
            (folder / Path(name).name).unlink(missing_ok=True)
        content = {
            "format_version": FORMAT_VERSION,
            "chapter": self.chapter,
            "replayed": all(origin == "replayed" for origin, _ in self.history),
            "settings": self.settings.experiment(),
            "files": written,
            "units": [{"origin": origin, **record.header} for origin, record in self.history],
        }
        with atomic_write(summary) as scratch:
            scratch.write_text(json.dumps(content, indent=1))

    def _find(self, unit: Unit) -> Record | None:
        if not unit.storable:
            return None
        if self.replays:
            return self._replay(unit)
        path = self.folder / unit.file_name
        fresh = path.exists() and path.stat().st_mtime_ns > self._stale_until
        return read_record(path) if fresh else None

    def _replay(self, unit: Unit) -> Record:
        paths = sorted(self.folder.glob(f"{unit.stem}-*.zip"))
        if not paths:
            raise InputError(
                f"results/{self.chapter} has no record of {unit.label}. "
                "Set recompute to True to measure it."
            )
        if len(paths) > 1:
            names = " and ".join(path.name for path in paths)
            raise InputError(f"{unit.label} was recorded on different inputs: keep one of {names}.")
        return read_record(paths[0])

    def _check_inputs(
        self, stored: list[dict[str, object]], units: list[Unit], missing: list[int]
    ) -> None:
        """Refuse to compare units that saw different copies of one data set or model."""
        earlier = [record.inputs for _, record in self.history]
        digests: dict[str, str] = {}
        for inputs in [*earlier, *stored, *(units[position].inputs for position in missing)]:
            for name, identity in inputs.items():
                if digests.setdefault(name, value_digest(identity)) != value_digest(identity):
                    raise InputError(
                        f"This run would mix two different copies of {name}. "
                        "Set recompute to True to measure everything on yours."
                    )

    def _compute(self, units: list[Unit]) -> list[tuple[int, Record]]:
        if not units:
            return []
        wanted, scheduler = self.settings.device, self.settings.scheduler
        seconds = [unit.method.seconds(**unit.arguments) for unit in units]
        # Starting workers takes longer than a small sweep does.
        jobs = self.settings.jobs or (default_jobs(wanted) if sum(seconds) > 30 else 1)
        where = "the cluster" if scheduler else self.device
        print(f"To compute on {where}: about {_duration(sum(seconds))} on two CPU cores.")
        for unit, estimate in zip(units, seconds, strict=True):
            print(f"  {unit.label}: {_duration(estimate)}", flush=True)
        finished = []
        for index, record in compute_units(
            units, self.folder, device=wanted, jobs=jobs, scheduler=scheduler
        ):
            finished.append((index, record))
            print(f"Finished {len(finished)} of {len(units)}: {units[index].label}", flush=True)
        return finished


def _announce_downloads(units: list[Unit]) -> None:
    sources = {source.name: source for unit in units for source in unit.sources.values()}
    sizes = {name: size for name, source in sources.items() if (size := source.download_bytes)}
    listed = ", ".join(f"{name} ({size / 1e6:,.0f} MB)" for name, size in sizes.items())
    print(f"To download: {listed or 'nothing'}.", flush=True)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
