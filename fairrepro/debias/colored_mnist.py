"""Colored MNIST, generated from the real digits. Two different data sets go by that name.

Recipe A imitates the release that DisEnt and BiasEnsemble use. No generator was published, so its
colours and threshold were read from the pixels of DisEnt's sample figure. Recipe B is LfF's.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from fairrepro.data.mnist import Mnist
from fairrepro.debias.splits import Split

DIGITS = [str(digit) for digit in range(10)]
COLOURS_A = np.array(
    [
        [255, 0, 0],
        [255, 128, 0],
        [255, 255, 0],
        [128, 255, 0],
        [0, 255, 0],
        [0, 255, 255],
        [0, 0, 255],
        [128, 0, 255],
        [255, 0, 128],
        [255, 0, 255],
    ],
    dtype=np.uint8,
)
COLOURS_B = np.array(
    [
        [0.9837, 0.3125, 0.1686],
        [0.9905, 0.9156, 0.3515],
        [0.6730, 0.4611, 0.5798],
        [0.7833, 0.8316, 0.6013],
        [0.0880, 0.7780, 0.9818],
        [0.3214, 0.9611, 0.4464],
        [0.0246, 0.2357, 0.7587],
        [0.5552, 0.1016, 0.7618],
        [0.2077, 0.3929, 0.0187],
        [0.8337, 0.2024, 0.2669],
    ]
)
_STROKE_THRESHOLD = 100
_NOISE_B = 0.005
# 5,000 of MNIST's 60,000 training digits validate.
_VALIDATION_SHARE = 1 / 12


@dataclass(frozen=True)
class ColoredMnist:
    """Training and validation digits mostly have their class's colour. Test digits have any."""

    digits: Mnist
    recipe: Literal["A", "B"] = "A"

    @property
    def name(self) -> str:
        return f"{self.digits.name}, coloured by recipe {self.recipe}"

    @property
    def identity(self) -> dict[str, Any]:
        return self.digits.identity

    @property
    def download_bytes(self) -> int:
        return self.digits.download_bytes

    def load(self, percent: float | None, seed: int) -> dict[str, Split]:
        """Colour the digits. The seed decides which ones conflict, and their colours."""
        images, labels, test_images, test_labels = self.digits.read()
        cut = len(labels) - round(len(labels) * _VALIDATION_SHARE)
        share = (percent or 0) / 100
        parts = {
            "train": (images[:cut], labels[:cut], share),
            "valid": (images[cut:], labels[cut:], share),
            # Either value gives every colour the same chance.
            "test": (test_images, test_labels, 1.0 if self.recipe == "A" else 0.9),
        }
        colour = _recipe_a if self.recipe == "A" else _recipe_b
        splits = {}
        for number, (name, (grey, digits, rate)) in enumerate(parts.items()):
            target = digits.astype(np.int64)
            pixels, bias = colour(
                grey[:, None], target, rate, np.random.default_rng([seed, number])
            )
            splits[name] = Split(pixels, target, DIGITS, bias, usual=np.arange(10))
        return splits


def _recipe_a(
    grey: np.ndarray, target: np.ndarray, rate: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Redraw the colour from all ten at `rate`, so nine tenths of those conflict."""
    redrawn = random.random(len(target)) < rate
    bias = np.where(redrawn, random.integers(10, size=len(target)), target)
    return np.where(grey > _STROKE_THRESHOLD, COLOURS_A[bias, :, None, None], grey), bias


def _recipe_b(
    grey: np.ndarray, target: np.ndarray, rate: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Spread the last `rate` of each class evenly over the other nine colours, and add noise."""
    bias = target.copy()
    for digit in range(10):
        members = np.flatnonzero(target == digit)
        count = round(rate * len(members))
        bias[members[len(members) - count :]] = (
            digit + 1 + np.arange(count) * 9 // max(count, 1)
        ) % 10
    tints = (COLOURS_B[bias] + _NOISE_B * random.standard_normal((len(bias), 3))).clip(0, 1)
    return (grey * tints.astype(np.float32)[:, :, None, None]).round().astype(np.uint8), bias
