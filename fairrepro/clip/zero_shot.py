"""From embeddings of images and prompts to a class for each image."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fairrepro.clip.prompts import PromptSet
from fairrepro.errors import unknown
from fairrepro.nets.open_clip.model import Clip

Scorer = Callable[[np.ndarray, np.ndarray, str], np.ndarray]


def class_score(images: np.ndarray, prompts: np.ndarray, rule: str) -> np.ndarray:
    """Score one class for each image. Both arrays hold unit vectors, one a row."""
    cosines = images @ prompts.T
    if rule.startswith("top-"):
        k = int(rule.removeprefix("top-"))
        return np.sort(cosines, axis=1)[:, -k:].mean(axis=1)
    if rule == "sum":
        # Divided by the count, or a class would win just by having more prompts.
        return cosines.mean(axis=1)
    if rule == "mean-embedding":
        centre = prompts.mean(axis=0)
        return images @ (centre / np.linalg.norm(centre))
    raise unknown("rule", rule, ["top-1", "top-k", "sum", "mean-embedding"])


def encode_classes(clip: Clip, prompts: PromptSet) -> dict[str, np.ndarray]:
    """The embeddings of each class's prompts."""
    vectors = clip.encode_prompts([text for texts in prompts.values() for text in texts])
    ends = np.cumsum([len(texts) for texts in prompts.values()])
    return dict(zip(prompts, np.split(vectors, ends[:-1]), strict=True))


def classify(
    images: np.ndarray,
    classes: dict[str, np.ndarray],
    rule: str = "top-1",
    scorer: Scorer = class_score,
) -> pd.Categorical:
    """The class with the highest score, for each image."""
    scores = np.stack([scorer(images, prompts, rule) for prompts in classes.values()], axis=1)
    return pd.Categorical.from_codes(scores.argmax(axis=1), list(classes))
