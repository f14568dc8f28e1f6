"""LfF on Colored MNIST, against the usual loop. Times are for one step."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
from joblib import cpu_count

from benchmarks.plain_lff import PngFiles, dense_copies, plain_steps
from benchmarks.timing import Comparison, Timing, measure_rest
from fairrepro.data.mnist import Mnist
from fairrepro.debias import measurements, objectives
from fairrepro.debias.batches import Feed
from fairrepro.debias.colored_mnist import ColoredMnist
from fairrepro.debias.recipes import RECIPES
from fairrepro.debias.training import Training
from fairrepro.io.folders import cache_dir
from fairrepro.nets.devices import one_thread
from fairrepro.run.measuring import compute_units

_BASELINE_STEPS = 60
_SWEEP_STEPS = 15_000


def _plain_step(feed: Feed, device: str) -> tuple[Timing, list[float]]:
    """The time of a plain step, and its first losses. It may use every core, or loading workers."""
    networks = Training(feed, "pair", 0).networks
    batches = [index.tolist() for index, _ in islice(feed.shuffled(0), _BASELINE_STEPS)]
    times = []
    with tempfile.TemporaryDirectory() as folder:
        files = PngFiles(feed.split, Path(folder), chain(*batches))
        for workers in (0, cpu_count()):
            steps = plain_steps(
                files, batches, dense_copies(networks), workers=workers, device=device
            )
            losses = list(islice(steps, 10))
            times.append(measure_rest(steps) / (_BASELINE_STEPS - 10))
    return min(times), losses


def _our_step(feed: Feed, count: int, expected: list[float]) -> tuple[Timing, float]:
    steps = Training(feed, "pair", 0).steps(objectives.lff, 10 + count)
    difference = np.abs(np.subtract([loss.item() for loss in islice(steps, 10)], expected)).max()
    return measure_rest(steps) / count, difference


def on_gpu(digits: Mnist, device: str, steps: int) -> Iterator[Comparison]:
    """A GPU takes a sweep's runs one after another, so a step's ratio is the sweep's."""
    feed = Feed(ColoredMnist(digits).load(1, 0)["train"], RECIPES["mnist"], device)
    baseline, expected = _plain_step(feed, device)
    yield Comparison("One LfF step", baseline, *_our_step(feed, steps, expected))


def compare() -> Iterator[Comparison]:
    data, recipe = ColoredMnist(Mnist()), RECIPES["mnist"]
    feed = Feed(data.load(1, 0)["train"], recipe, "cpu")
    baseline, expected = _plain_step(feed, "cpu")
    with one_thread():
        ours, difference = _our_step(feed, 1000, expected)
    yield Comparison("One LfF step, on one core", baseline, ours, difference)

    arguments = {
        "name": "LfF",
        "data": data,
        "percent": 1,
        "objective": objectives.lff,
        "layout": "pair",
    }
    arguments |= {"ensemble": None, "pretrained": None, "keep_model": False}
    # As many evaluations a step as a full run has.
    arguments["recipe"] = replace(recipe, steps=_SWEEP_STEPS, evaluations=_SWEEP_STEPS // 500)
    units = [measurements.training(**arguments, seed=seed) for seed in range(cpu_count())]
    sweep = measure_rest(compute_units(units, cache_dir(), device="cpu", jobs=cpu_count()))
    job = "One LfF step in a sweep, with start-up and evaluation"
    yield Comparison(job, baseline, sweep / (_SWEEP_STEPS * len(units)), difference)
