"""Reading large photographs, against Pillow's plain decode and resize."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from torchvision.datasets.folder import pil_loader

from benchmarks.inputs import write_photograph, write_pictures
from benchmarks.timing import Comparison, Timing, measure
from fairrepro.io.folders import cache_dir
from fairrepro.io.images import read_image

_COUNT = 50
_SIDE = 224


def compare() -> Iterator[Comparison]:
    scenes = write_pictures(cache_dir() / "photographs", _COUNT)
    paths = [write_photograph(path, read_image(path), seed) for seed, path in enumerate(scenes)]
    ours, drafted = _read_all(paths, partial(read_image, side=_SIDE))
    baselines: dict[str, Callable[[Path], Image.Image]] = {
        f"Reading {_COUNT} photographs of 12 megapixels": Image.open,
        "The same, against torchvision's loader": pil_loader,
    }
    for job, read in baselines.items():
        baseline, plain = _read_all(paths, read)
        yield Comparison(job, baseline, ours, np.abs(plain - drafted).max())


def _read_all(paths: list[Path], read: Callable[[Path], Image.Image]) -> tuple[Timing, np.ndarray]:
    """The processor time that it takes, and the resized pixels from 0 to 1."""
    pictures = {}

    def work() -> None:
        for path in paths:
            pictures[path] = read(path).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)

    timing = measure(work, repeats=3, clock=time.process_time)
    return timing, np.array(list(pictures.values())) / 255
