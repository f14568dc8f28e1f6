"""A ResNet-50 at six depths, and a whole study's statistics against a loop over permutations."""

from collections.abc import Iterator
from itertools import combinations
from math import comb

import numpy as np
import torch

from benchmarks.inputs import write_pictures
from benchmarks.timing import Comparison, count_operations, measure
from fairrepro.ieat import association, measurements, models, stimuli
from fairrepro.ieat.battery import BATTERY
from fairrepro.ieat.study import Study
from fairrepro.io.folders import cache_dir, project_root
from fairrepro.records import read_record


def plain_p_value(scores: np.ndarray) -> float:
    """The usual way: shuffle, slice and add, ten thousand times."""
    half = len(scores) // 2
    observed = scores[:half].sum() - 1e-9 * scores.std()
    if comb(len(scores), half) <= association.PERMUTATIONS:
        sums = [scores[list(chosen)].sum() for chosen in combinations(range(len(scores)), half)]
        return float(np.mean(np.array(sums) >= observed))
    random, shuffled, hits = np.random.default_rng(1), scores.copy(), 1
    for _ in range(association.PERMUTATIONS - 1):
        random.shuffle(shuffled)
        hits += shuffled[:half].sum() >= observed
    return float(hits / association.PERMUTATIONS)


def _associations(name: str, count: int) -> Comparison:
    """One test on four folders, at every depth."""
    folders = [cache_dir() / f"{count}-{role}" for role in "xyab"]
    for seed, folder in enumerate(folders):
        write_pictures(folder, count // 4, seed=seed)
    model, images = models.named(name), stimuli.own(folders)
    ours = measure(lambda: measurements.associations.function(images, model, "paper", "cpu"))
    operations = count * count_operations(lambda: model.load().layers(torch.rand(1, 3, 224, 224)))
    return Comparison(
        f"Associations of {count:,} images at six depths of a ResNet-50",
        None,
        ours,
        None,
        operations,
    )


def compare() -> Iterator[Comparison]:
    yield from (_associations("untrained-1", count) for count in (64, 656))
    folder = project_root() / "results/ssl_ieat"
    files = read_record(next(folder.glob("census-*")))["files"]
    study = Study(BATTERY, files, [read_record(path) for path in folder.glob("associations-*")])
    layers = study.associations.shape[1]
    scores = [study.scores(test).to_numpy()[:, 0] for test in BATTERY]
    expected: list[float] = []
    # The loop takes as long for every layer, so it is timed on one.
    baseline = measure(lambda: expected.extend(map(plain_p_value, scores))) * layers
    difference = np.abs(study.results()["p"][::layers] - expected).max()
    job = f"iEAT statistics for 39 tests on {layers} layers"
    yield Comparison(job, baseline, measure(study.results, 3), difference)
