"""The speaker that learns nothing: it repeats a caption of a similar painting."""

import numpy as np
import pandas as pd

from fairrepro.artemis.neighbours import nearest

_NEIGHBOURS = 3


def borrow_captions(
    features: np.ndarray, train: pd.DataFrame, images: np.ndarray, seed: int, device: str
) -> list[str]:
    """For each image, one caption drawn from those of its three nearest training paintings."""
    pools = train.groupby("image")["text"].agg(list)
    count = min(_NEIGHBOURS, len(pools))
    found, _ = nearest(features[pools.index], count, features[images], device)
    random, texts = np.random.default_rng(seed), pools.tolist()
    return [str(random.choice([text for other in row for text in texts[other]])) for row in found]
