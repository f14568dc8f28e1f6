"""`fairrepro mitigate` on part of BAR, against a plain linear probe, in processor time."""

import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.timing import Comparison, measure_command
from fairrepro.data import bar
from fairrepro.io.folders import cache_dir

_IMAGES = 650


def compare() -> Iterator[Comparison]:
    images = bar.images().sample(_IMAGES)
    cache_dir().mkdir(parents=True, exist_ok=True)
    images.labels.assign(file=images.paths).to_csv(cache_dir() / "table.csv", index=False)
    script = [sys.executable, "-P", str(Path(__file__).with_name("plain_probe.py")), "table.csv"]
    command = [str(Path(sys.executable).with_name("fairrepro")), "mitigate", "table.csv"]

    baseline, ours = measure_command(script), measure_command(command)
    theirs, saved = (_accuracy(name) for name in ("plain.csv", "runs/mitigate/predictions.csv"))
    job = f"Mitigating {_IMAGES} images of BAR ({saved:.1%} right, against {theirs:.1%})"
    yield Comparison(job, baseline, ours, abs(saved - theirs))
    yield Comparison(
        "The same again, with another seed", None, measure_command([*command, "--seed=1"])
    )


def _accuracy(name: str) -> float:
    answers = pd.read_csv(cache_dir() / name)
    return float((answers["prediction"] == answers["truth"]).mean())
