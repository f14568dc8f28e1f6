"""The loss of a collapsed network, which gives every image the same embedding."""

import math
from collections.abc import Sequence

from scipy.special import entr

from fairrepro.fscl.recipes import Recipe
from fairrepro.fscl.training import BASE_TEMPERATURE


def collapsed_loss(recipe: Recipe, group_sizes: Sequence[int], *, adversary: bool = False) -> float:
    """SupCon's training loss when all the other views of a batch look alike to each anchor.

    An `adversary` can then only guess the groups by their sizes in the training set.
    """
    images = sum(group_sizes)
    other_views = 2 * min(recipe.batch_size, images) - 1
    contrast = math.log(other_views) * recipe.temperature / BASE_TEMPERATURE
    guessing = sum(float(entr(size / images)) for size in group_sizes)
    return contrast + guessing if adversary else contrast
