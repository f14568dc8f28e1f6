"""Generated landscapes to try the form on. They and their answers are in a temporary folder."""

import atexit
import colorsys
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from fairrepro.artemis.gallery import CANDIDATES
from fairrepro.io.tables import write_table

_WIDTH, _HEIGHT = 640, 480


def practice_files() -> tuple[Path, Path, Path]:
    """The pictures' folder, made-up labels for all but two of them, and a file for the answers."""
    folder = Path(tempfile.mkdtemp(prefix="practice-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    (pictures := folder / "generated").mkdir()
    random, labels = np.random.default_rng(0), []
    for number in range(CANDIDATES + 1):
        light = random.uniform(0.3, 1)
        _landscape(light, random).save(pictures / f"landscape-{number:02}.jpg", quality=90)
        emotion = "contentment" if light > 0.6 else "sadness"
        labels.append([pictures.name, f"landscape-{number:02}", emotion, "Made up."])
    table = pd.DataFrame(labels[2:], columns=["art_style", "painting", "emotion", "utterance"])
    write_table(table, folder / "labels.csv")
    return pictures, folder / "labels.csv", folder / "answers.csv"


def _landscape(light: float, random: np.random.Generator) -> Image.Image:
    """A sky, a sun and three ranges of hills. `light` runs from 0 at night to 1."""

    def colour(hue: float, saturation: float, value: float) -> tuple[int, ...]:
        return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue, saturation, value))

    sky, ground = random.uniform(0.5, 0.75), random.uniform(0.05, 0.45)
    fade = np.linspace(colour(sky, 0.6, light), colour(0.08, 0.4, light), _HEIGHT)
    image = Image.fromarray(fade[:, None].astype(np.uint8)).resize((_WIDTH, _HEIGHT))
    pen, across = ImageDraw.Draw(image), np.arange(0, _WIDTH + 1, 8)
    sun = random.uniform(60, _WIDTH - 60), random.uniform(60, 220)
    pen.circle(sun, random.uniform(20, 55), colour(0.13, 0.5 * light, 1))
    for near in range(3):
        waves = np.sin(across[:, None] / random.uniform(20, 140, 3) + random.uniform(0, 7, 3))
        ridge = np.column_stack([across, 250 + 70 * near + 18 * waves.sum(axis=1)]).tolist()
        shade = colour(ground, 0.35 + 0.15 * near, light * (0.75 - 0.18 * near))
        pen.polygon([*ridge, [_WIDTH, _HEIGHT], [0, _HEIGHT]], shade)
    return image
