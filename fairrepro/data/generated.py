"""Generated stand-ins in the real data sets' layouts, for `smoke` scale and the tests."""

from collections.abc import Sequence
from itertools import cycle, islice, product
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from fairrepro.data import fairface, mnist, utkface
from fairrepro.data.labelled import LabelledImages
from fairrepro.io.files import atomic_write
from fairrepro.io.folders import cache_dir
from fairrepro.io.seals import is_damaged, seal
from fairrepro.io.tables import write_table


def write_picture(path: Path, values: np.ndarray, side: int | None = None) -> None:
    """Write values of shape (height, width, 3), cut off at 0 and 255, and perhaps resized."""
    image = Image.fromarray(values.clip(0, 255).astype(np.uint8))
    with atomic_write(path) as scratch:
        resized = image.resize((side, side)) if side else image
        resized.save(scratch, Image.registered_extensions()[path.suffix])


def write_fairface(folder: Path, split: fairface.Split, count: int = 126) -> None:
    """Write noise tinted by its made-up race label, so that there is something to learn."""
    rows = list(islice(cycle(product(*fairface.LABELS.values())), count))
    table = pd.DataFrame(rows, columns=list(fairface.LABELS))
    table.insert(0, "file", [f"{split}/{number + 1}.png" for number in range(count)])
    races = fairface.LABELS["race"]
    tints = dict(zip(races, product([48, 208], repeat=3), strict=False))
    random = np.random.default_rng(list(fairface.SIZES).index(split))
    for file, race in zip(table["file"], table["race"], strict=True):
        write_picture(folder / file, random.normal(tints[race], 40, (32, 32, 3)))
    write_table(table, fairface.label_file(folder, split))


def fairface_images(split: fairface.Split, first: int | None = None) -> LabelledImages:
    """Coloured noise with made-up FairFace labels."""
    folder = cache_dir() / "generated" / "fairface"
    labels = fairface.label_file(folder, split)
    if not labels.exists() or is_damaged(labels, folder / split):
        write_fairface(folder, split)
        seal(labels, folder / split)
    images = fairface.images(split, first, folder)
    images.name = images.name.replace("FairFace", "generated noise for")
    return images


def write_mnist(folder: Path, training: int = 1200, test: int = 300) -> None:
    """Write idx files in which each "digit" is a fixed scatter of pixels, half of them missing."""
    random = np.random.default_rng(0)
    shapes = random.random((10, 28, 28)) < 0.2
    arrays = []
    for count in (training, test):
        labels = np.arange(count) % 10
        strokes = shapes[labels] & (random.random((count, 28, 28)) < 0.5)
        arrays += [strokes * random.integers(40, 256, strokes.shape), labels]
    for name, array in zip(mnist.FILES, arrays, strict=True):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">i4").tobytes()
        with atomic_write(folder / name) as scratch:
            scratch.write_bytes(header + array.astype(np.uint8).tobytes())


def mnist_digits() -> mnist.Mnist:
    """Made-up digits."""
    folder = cache_dir() / "generated" / "mnist"
    if not mnist.holds_mnist(folder) or is_damaged(folder):
        write_mnist(folder)
        seal(folder)
    return mnist.Mnist(folder, "generated digits")


def write_utkface(folder: Path, count: int = 480, side: int = 32) -> None:
    """Write noise under UTKFace's names: stripes run by "gender", and brightness goes by "race"."""
    random = np.random.default_rng(0)
    stripes = np.tile(50 * np.sign(np.sin(np.arange(32) * np.pi / 4 + 0.1)), (32, 1))
    labels = cycle(product((20, 50), (0, 1), (0, 2)))
    for number, (age, gender, race) in enumerate(islice(labels, count)):
        pattern = (stripes.T if gender else stripes)[..., None] + 150 - 25 * race
        pixels = random.normal(pattern, 25, (32, 32, 3))
        write_picture(folder / f"{age}_{gender}_{race}_{number:017}.jpg", pixels, side)


def utkface_images(count: int = 480) -> LabelledImages:
    """Stripes with made-up UTKFace labels."""
    folder = cache_dir() / "generated" / "utkface"
    if len(list(folder.glob("*.jpg"))) != count or is_damaged(folder):
        write_utkface(folder, count)
        seal(folder)
    images = utkface.images(folder)
    images.name = "generated stripes"
    return images


def stripes_table(count: int = 240) -> Path:
    """A table of stripes whose `direction` mostly goes with its `colour`, except in `test`."""
    folder = cache_dir() / "generated" / f"stripes-{count}"
    if not (folder / "labels.csv").exists() or is_damaged(folder):
        random, rows = np.random.default_rng(0), []
        stripes = np.tile(40 * np.sign(np.sin(np.arange(32) * np.pi / 4 + 0.1)), (32, 1))
        for number in range(count):
            tested, across = number % 3 == 0, number % 2 == 0
            red = random.random() < (0.5 if tested else 0.85 if across else 0.15)
            pattern = (stripes.T if across else stripes)[..., None] + (
                (160, 110, 110) if red else (110, 110, 160)
            )
            write_picture(folder / f"{number}.png", random.normal(pattern, 40))
            labels = ("across" if across else "down", "red" if red else "blue")
            rows.append((f"{number}.png", *labels, "test" if tested else "train"))
        columns = ["file", "direction", "colour", "split"]
        write_table(pd.DataFrame(rows, columns=columns), folder / "labels.csv")
        seal(folder)
    return folder / "labels.csv"


def ieat_folder(sets: Sequence[str]) -> Path:
    """Six pictures of noise for each named set, around a colour of its own."""
    root = cache_dir() / "generated" / "ieat"
    for number, name in enumerate(sorted(set(sets))):
        if (root / name / "5.png").exists() and not is_damaged(root / name):
            continue
        random = np.random.default_rng(number)
        colour = random.uniform(90, 170, 3)
        for image in range(6):
            pixels = random.normal(colour + random.normal(0, 15, 3), 30, (12, 16, 3))
            write_picture(root / name / f"{image}.png", pixels)
        seal(root / name)
    return root
