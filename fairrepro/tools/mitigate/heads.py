"""The methods. Each trains on embeddings, and offers one or more heads for validation to try."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import torch
from torch import nn

from fairrepro.data.groups import balancing_weights
from fairrepro.debias import batches, ensemble, objectives
from fairrepro.debias import recipes as debias_recipes
from fairrepro.debias import splits as debias_splits
from fairrepro.debias import training as debias_training
from fairrepro.fscl import losses
from fairrepro.fscl import recipes as fscl_recipes
from fairrepro.fscl import splits as fscl_splits
from fairrepro.fscl import training as fscl_training
from fairrepro.fscl.probes import fit_probe
from fairrepro.nets.heads import Adapter, finished

#: The values of C, the inverse of the regularisation, at which a linear layer is fitted.
STRENGTHS = (1e-3, 1e-2, 0.1)
# The rest were chosen by cross-validation on skewed faces. With longer training, a head learns the
# rare images by heart, and they stop pulling against the shortcut.
_FSCL_STEPS = 60
_LFF_PASSES = 4
_DETECTOR_BREVITY = 4
#: Validation tries LfF's head at these multiples of its recipe's steps.
_LFF_LENGTHS = (1, 2, 4)


@dataclass(frozen=True)
class Examples:
    """A row an image. `target` and `group` are numbers, and the group is -1 where it is unknown."""

    embeddings: np.ndarray
    target: np.ndarray
    group: np.ndarray

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples(self.embeddings[rows], self.target[rows], self.group[rows])

    def balancing_weights(self) -> np.ndarray:
        """The same total for each class in each group. An image of no group has the mean, 1."""
        weights, known = np.ones(len(self)), self.group >= 0
        if not known.any():
            return balancing_weights(self.target, total=len(self))
        cells = self.target * (self.group.max() + 1) + self.group
        weights[known] = balancing_weights(cells[known], total=known.sum())
        return weights


Method = Callable[[Examples, int], list[nn.Sequential]]


def plain(train: Examples, seed: int) -> list[nn.Sequential]:
    """Logistic regression on the embeddings."""
    return [nn.Sequential(fit_probe(train.embeddings, train.target, c)) for c in STRENGTHS]


def reweighted(train: Examples, seed: int) -> list[nn.Sequential]:
    """The same, with each class counting equally in each group."""
    weights = train.balancing_weights()
    return [nn.Sequential(fit_probe(train.embeddings, train.target, c, weights)) for c in STRENGTHS]


def fscl_plus(train: Examples, seed: int) -> list[nn.Sequential]:
    """A layer trained with the FSCL+ loss, and logistic regression on what it gives."""
    rows = np.flatnonzero(train.group >= 0)
    target, group = train.target[rows], train.group[rows]
    split = fscl_splits.Split(train.embeddings, rows, target, group, _names(target), _names(group))
    steps_a_pass = max(1, len(rows) // fscl_recipes.Recipe.batch_size)
    epochs = max(1, round(_FSCL_STEPS / steps_a_pass))
    recipe = fscl_recipes.Recipe(architecture="frozen", epochs=epochs)
    training = fscl_training.Training(split, recipe, seed, "cpu", rule=losses.fscl_plus)
    training.fit()
    adapter = cast(Adapter, training.encoder)
    with torch.no_grad():
        features = adapter(torch.from_numpy(train.embeddings)).numpy()
    probes = [fit_probe(features, train.target, c) for c in STRENGTHS]
    return [finished([adapter], probe) for probe in probes]


def lff(train: Examples, seed: int) -> list[nn.Sequential]:
    """Learning from Failure: stress the images that a deliberately biased head finds hard."""
    return _learn_from_failure(_feed(train), seed, None)


def lff_with_ensemble(train: Examples, seed: int) -> list[nn.Sequential]:
    """LfF whose biased head sees only the images that most of the detectors are sure of."""
    feed = _feed(train)
    steps = feed.recipe.steps // _DETECTOR_BREVITY
    detectors = ensemble.train_detectors(feed, debias_recipes.Ensemble.detectors, steps, seed, None)
    confidence = np.stack([ensemble.confidence(detector) for detector in detectors])
    amplified = torch.tensor(ensemble.vote(confidence, debias_recipes.FROZEN_THRESHOLD)).float()
    return _learn_from_failure(feed, seed, amplified)


def _feed(train: Examples) -> batches.Feed:
    split = debias_splits.Split(train.embeddings, train.target, _names(train.target))
    recipe = debias_recipes.FROZEN
    steps = max(recipe.steps, _LFF_PASSES * len(train) // recipe.batch_size)
    return batches.Feed(split, replace(recipe, steps=steps), "cpu")


def _learn_from_failure(
    feed: batches.Feed, seed: int, amplified: torch.Tensor | None
) -> list[nn.Sequential]:
    """A faint shortcut is best left early, and a strong one takes longer to unlearn."""
    training = debias_training.Training(feed, "pair", seed)
    stops = [length * feed.recipe.steps for length in _LFF_LENGTHS]
    steps = training.steps(objectives.lff, max(stops), amplified)
    return [training.networks.as_head() for step, _ in enumerate(steps, start=1) if step in stops]


def _names(numbers: np.ndarray) -> list[str]:
    return [str(number) for number in range(numbers.max() + 1)]


METHODS: dict[str, Method] = {
    "plain": plain,
    "reweighted": reweighted,
    "FSCL+": fscl_plus,
    "LfF": lff,
    "LfF+BE": lff_with_ensemble,
}
