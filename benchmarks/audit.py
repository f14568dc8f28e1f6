"""`fairrepro audit` from command to report, against a fairlearn script, in processor time."""

import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.timing import Comparison, Timing, measure_command
from fairrepro.io.folders import cache_dir
from fairrepro.tools.audit.example import clip_on_fairface

_RESAMPLES = 1000
#: The baseline is timed with one resample and with this many more, and the difference scaled up.
_TIMED_RESAMPLES = 50


def compare() -> Iterator[Comparison]:
    faces = clip_on_fairface()
    # As numbers, which scikit-learn scores faster than text.
    table = faces.groups.assign(
        truth=(faces.truth == "Male").astype(int),
        guess=(faces.models.iloc[:, 0] == "Male").astype(int),
    )
    table.to_csv(cache_dir() / "table.csv", index=False)
    for groups in (["race"], ["race", "age"]):
        ours = _audit(groups, repeats=3)
        baseline = _plain(groups)
        both = [cache_dir() / "runs/audit/groups.csv", cache_dir() / "plain.csv"]
        first, second = (pd.read_csv(path, index_col="group")["accuracy"] for path in both)
        job = f"Auditing {len(table):,} predictions in {len(first)} groups"
        yield Comparison(job, baseline, ours, (first - second).abs().max(skipna=False))

    table.sample(10**6, replace=True, random_state=0).to_csv(cache_dir() / "table.csv", index=False)
    yield Comparison(f"Auditing a million in {len(first)} groups", None, _audit(groups))


def _audit(groups: list[str], repeats: int = 1) -> Timing:
    command = [str(Path(sys.executable).with_name("fairrepro")), "audit", "table.csv"]
    options = ["--truth=truth", "--prediction=guess", *(f"--group={name}" for name in groups)]
    return measure_command([*command, *options], repeats)


def _plain(groups: list[str]) -> Timing:
    script = [sys.executable, "-P", str(Path(__file__).with_name("plain_audit.py")), "table.csv"]
    one, more = (
        measure_command([*script, str(count), *groups]) for count in (1, 1 + _TIMED_RESAMPLES)
    )
    each = (more.seconds - one.seconds) / _TIMED_RESAMPLES
    return Timing(one.seconds + each * (_RESAMPLES - 1), more.memory)
