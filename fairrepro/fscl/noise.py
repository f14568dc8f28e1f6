"""How unfair a perfectly fair classifier looks on a test set of finite size."""

import numpy as np
from numpy.typing import ArrayLike

from fairrepro.metrics import odds_gap

_TEST_SETS = 20_000


def noise_floor(
    images: ArrayLike, class_accuracy: ArrayLike, seeds: int = 1
) -> tuple[float, float]:
    """The mean equalized odds of a fair classifier, and the value that 5% of test sets exceed.

    `images` is (classes, groups). The classifier has one accuracy a class, whatever the group.
    With several `seeds`, each has a test set of its own and their equalized odds are averaged.
    """
    sizes = np.asarray(images)
    accuracy = np.broadcast_to(class_accuracy, len(sizes))[:, None]
    # Fewer draws for many groups, whose pairs would fill the memory and average out anyway.
    draws = min(_TEST_SETS, 10**7 // (seeds * sizes.size * sizes.shape[1]) + 20)
    correct = np.random.default_rng(0).binomial(sizes, accuracy, (draws, seeds, *sizes.shape))
    odds = odds_gap(correct / sizes).mean(axis=1)
    return float(odds.mean()), float(np.quantile(odds, 0.95))
