"""One execution of a chapter: where its units come from, and what it leaves behind."""

import json
import os
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from fairrepro.errors import InputError, list_some
from fairrepro.io.files import value_digest
from fairrepro.io.folders import REPLAY_ONLY, cache_dir, project_root
from fairrepro.io.tables import csv_bytes
from fairrepro.nets.devices import choose_device
from fairrepro.records import EVIDENCE, FORMAT_VERSION, Record, Records, read_record
from fairrepro.run import outputs
from fairrepro.run.code import RUNNING, Code, check_running, differences
from fairrepro.run.measuring import compute_units
from fairrepro.run.settings import Settings
from fairrepro.run.units import Unit
from fairrepro.run.vouchers import Vouchers
from fairrepro.run.workers import default_jobs

#: Set by `fairrepro vouch` to a file. The run lists its records' code there, and has no outputs.
VOUCHING = "FAIRREPRO_VOUCHING"


class Run:
    """Replays the published units at the book's own settings, and computes them otherwise."""

    def __init__(self, chapter: str, settings: Settings) -> None:
        if settings.record:
            if not (project_root() / ".git").exists():
                raise InputError("record needs a checkout.")
            settings.check_protocol()
        if settings.output_dir:
            outputs.earlier_run(settings.output_dir.expanduser())
        self.chapter = chapter
        self.settings = settings
        self.device = choose_device("auto" if settings.scheduler else settings.device)
        published = settings.are_published
        self.replays = published and not (settings.recompute or settings.record)
        #: Whether it records evidence beyond the book's own, whose units stay in the cache.
        self.contributes = settings.record and not published
        self.results = project_root() / "results" / chapter
        self._publishes = settings.record and published
        #: Where computed units go.
        self.folder = self.results if self._publishes else cache_dir() / "units" / chapter
        self.vouching = os.environ.get(VOUCHING)
        self._listing: dict[str, dict[str, Any]] = {}
        self._used: dict[str, tuple[str, Record]] = {}
        #: Whether any measurement used a reader's own function, or was added to the book's.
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

    def measure(self, units: Sequence[Unit]) -> Records:
        """Return the units' records, computing those that aren't stored."""
        check_running({name: digest for unit in units for name, digest in unit.code.items()})
        published = [self._replay(unit) for unit in units]
        others = [unit for unit, record in zip(units, published, strict=True) if not record]
        self.edited |= any(self.replays or not unit.storable for unit in others)
        _announce_downloads(others)
        outcomes = {}
        for position, (unit, record) in enumerate(zip(units, published, strict=True)):
            if record:
                outcomes[position] = ("replayed", record)
            elif record := self._reuse(unit):
                outcomes[position] = ("reused", record)

        missing = [position for position in range(len(units)) if position not in outcomes]
        self._check_inputs([record.inputs for _, record in outcomes.values()], units, missing)
        for index, record in self._compute([units[position] for position in missing]):
            outcomes[missing[index]] = ("computed", record)

        self._used |= {unit.stem: outcomes[position] for position, unit in enumerate(units)}
        return Records(outcomes[position][1] for position in range(len(units)))

    def contributions(self) -> list[Record]:
        """The evidence that others have added to `results/`."""
        records = {
            path: read_record(path) for path in sorted(self.results.glob(f"{EVIDENCE}-*.zip"))
        }
        for path, record in records.items():
            # It has no unit to ask, so today's code is what its own names reach today.
            known = self._vouchers.codes(path, record)
            today = [RUNNING.reach(code) for code in known]
            same = [code for code in today if code in known]
            self._admit(path, record, next(iter(same + today), {}), {})
        return list(records.values())

    def close(self) -> None:
        """End the measuring, so that the next recomputation starts afresh."""
        if self.vouching:
            Path(self.vouching).write_text(json.dumps(self._listing))
        if self.settings.recompute:
            self._recompute_stamp.unlink(missing_ok=True)

    def finish(
        self,
        tables: Mapping[str, pd.DataFrame],
        files: Mapping[str, bytes] | None = None,
        lacking: Collection[str] = (),
    ) -> None:
        """Write `run.json`, the files and the tables that aren't empty to `output_dir`."""
        self.close()
        if self.vouching or self.settings.output_dir is None:
            return
        units = [_summarise(origin, record) for origin, record in self.history]
        repeatable = [
            self.settings.experiment(),
            [[unit["settings"], unit["inputs"], unit["provenance"].get("code")] for unit in units],
        ]
        summary = {
            "format_version": FORMAT_VERSION,
            "chapter": self.chapter,
            "replayed": all(origin == "replayed" for origin, _ in self.history),
            "settings": self.settings.experiment(),
            "reads": [str(path) for paths in self.settings.paths.values() for path in paths],
            "lacking": sorted(lacking),
            "key": None if self.edited else value_digest(repeatable),
            "units": units,
        }
        filled = {f"{name}.csv": csv_bytes(table) for name, table in tables.items() if len(table)}
        outputs.write_run(
            self.settings.output_dir.expanduser(), summary, {**filled, **(files or {})}
        )

    def _reuse(self, unit: Unit) -> Record | None:
        if not unit.storable:
            return None
        # A published record keeps its file name through a refactor.
        paths = self._published(unit) if self._publishes else self.folder.glob(unit.file_name)
        for path in paths:
            record = self._read_current(unit, path)
            fresh = path.stat().st_mtime_ns > self._stale_until
            if record and fresh and _same_inputs(unit, record):
                return record
        return None

    def _published(self, unit: Unit) -> list[Path]:
        return sorted(self.results.glob(f"{unit.stem}-*.zip")) if unit.storable else []

    def _retire(self, unit: Unit) -> None:
        """Remove the published files that this unit's new one replaces."""
        for path in self._published(unit):
            record = self._read_current(unit, path)
            if path.name != unit.file_name and (not record or _same_inputs(unit, record)):
                path.unlink()

    def _replay(self, unit: Unit) -> Record | None:
        """The published record. A unit that a reader added to the notebook has none."""
        if not self.replays:
            return None
        paths = self._published(unit)
        if not paths and os.environ.get(REPLAY_ONLY):
            raise InputError(
                f"results/{self.chapter} has no record of {unit.label}. "
                "Run its notebook with record set to True to measure it."
            )
        if len(paths) > 1:
            names = " and ".join(path.name for path in paths)
            raise InputError(f"{unit.label} was recorded on different inputs: keep one of {names}.")
        if not paths:
            return None
        record = read_record(paths[0])
        self._admit(paths[0], record, unit.code, unit.functions)
        return record

    def _admit(self, path: Path, record: Record, code: Code, functions: dict[str, str]) -> None:
        """Refuse a published record that isn't of today's `code`."""
        if self.vouching:
            self._listing[path.name] = {"code": code, "functions": functions}
        elif code not in (known := self._vouchers.codes(path, record)):
            edited = list_some(differences(known[0], code)) if known else "its code"
            raise InputError(
                f"{record.label} was recorded before {edited} changed, so undo the edit, "
                "measure for yourself with recompute or at quick scale, or, if it alters no "
                f"result, run `fairrepro vouch {self.chapter}`."
            )

    def _read_current(self, unit: Unit, path: Path) -> Record | None:
        """The record, unless it is damaged or of other code."""
        try:
            record = read_record(path)
        except InputError:
            return None
        return record if unit.code in self._vouchers.codes(path, record) else None

    @cached_property
    def _vouchers(self) -> Vouchers:
        return Vouchers(self.results)

    def _check_inputs(
        self, stored: list[dict[str, object]], units: Sequence[Unit], missing: list[int]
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
            if self._publishes:
                self._retire(units[index])
            print(f"Finished {len(finished)} of {len(units)}: {units[index].label}", flush=True)
        return finished


def _same_inputs(unit: Unit, record: Record) -> bool:
    return value_digest(unit.inputs) == value_digest(record.inputs)


def _summarise(origin: str, record: Record) -> dict[str, Any]:
    provenance = {name: each for name, each in record.provenance.items() if name != "definitions"}
    return {"origin": origin, **record.header, "provenance": provenance}


def _announce_downloads(units: list[Unit]) -> None:
    sources = {source.name: source for unit in units for source in unit.sources.values()}
    sizes = {name: size for name, source in sources.items() if (size := source.download_bytes)}
    if listed := ", ".join(f"{name} ({size / 1e6:,.0f} MB)" for name, size in sizes.items()):
        print(f"To download: {listed}.", flush=True)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
