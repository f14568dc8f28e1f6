"""LfF on Colored MNIST, against the usual loop. Times are for one step."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
from joblib import cpu_count

from benchmarks.plain_lff import PngFiles, dense_copies, plain_steps
from benchmarks.timing import Comparison, seconds_to_finish
from fairrepro.data.mnist import Mnist
from fairrepro.debias import measurements, objectives
from fairrepro.debias.batches import Feed
from fairrepro.debias.colored_mnist import ColoredMnist
from fairrepro.debias.recipes import RECIPES
from fairrepro.debias.training import Training
from fairrepro.devices import one_thread
from fairrepro.measuring import compute_units

_BASELINE_STEPS = 60
_SWEEP_STEPS = 15_000


def compare() -> Iterator[Comparison]:
    data, recipe = ColoredMnist(Mnist()), RECIPES["mnist"]
    feed = Feed(data.load(1, 0)["train"], recipe, "cpu")
    run = Training(feed, "pair", 0)
    batches = [index.tolist() for index, _ in islice(feed.shuffled(0), _BASELINE_STEPS)]
    with tempfile.TemporaryDirectory() as folder:
        files = PngFiles(feed.split, Path(folder), chain(*batches))
        times = []
        # The baseline gets every core, and the better of loading with and without workers.
        for workers in (0, cpu_count()):
            steps = plain_steps(files, batches, dense_copies(run.networks), workers=workers)
            expected = list(islice(steps, 10))
            times.append(seconds_to_finish(steps) / (_BASELINE_STEPS - 10))

        with one_thread():
            ours = run.steps(objectives.lff, 1010)
            difference = np.abs(np.subtract(list(islice(ours, 10)), expected)).max()
            yield Comparison(
                "One LfF step, on one thread",
                min(times),
                seconds_to_finish(ours) / 1000,
                difference,
            )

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
        sweep = seconds_to_finish(
            compute_units(units, Path(folder), device="cpu", jobs=cpu_count())
        )
        job = "One LfF step in a sweep, with start-up and evaluation"
        yield Comparison(job, min(times), sweep / (_SWEEP_STEPS * len(units)), difference)
