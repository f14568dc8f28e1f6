"""Generated inputs for the benchmarks."""

from pathlib import Path

import numpy as np
from PIL import Image


def write_pictures(folder: Path, count: int, side: int = 224, seed: int = 0) -> list[Path]:
    """Smooth random JPEG files, which decode at about the speed of photographs."""
    folder.mkdir(parents=True, exist_ok=True)
    random, paths = np.random.default_rng(seed), [folder / f"{n}.jpg" for n in range(count)]
    for path in paths:
        Image.fromarray(random.integers(256, size=(16, 16, 3), dtype=np.uint8)).resize(
            (side, side)
        ).save(path)
    return paths


def write_photograph(path: Path, scene: Image.Image, seed: int = 0) -> Path:
    """The scene at 12 megapixels, with grain that makes the file as large as a phone's."""
    pixels = np.asarray(scene.resize((4000, 3000)), np.int16)
    grain = np.random.default_rng(seed).integers(-6, 7, (3000, 4000, 1), dtype=np.int16)
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(path, quality=90)
    return path
