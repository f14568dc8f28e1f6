"""The hyper-parameters of a training run, and the authors' values for each data set."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Recipe:
    #: With `frozen`, the networks read a pretrained encoder's embeddings in place of pixels.
    architecture: Literal["mlp", "resnet18", "frozen"] = "resnet18"
    steps: int = 50_000
    evaluations: int = 100
    batch_size: int = 64
    learning_rate: float = 1e-4
    #: Whether photographs are mirrored at random, besides being shifted.
    flip: bool = True
    #: The authors use CIFAR-10's statistics for every photograph.
    normalisation: Literal["cifar", "imagenet"] = "cifar"
    #: GCE's exponent.
    q: float = 0.7
    #: DisEnt's weights on the bias branch and on the swapped features, and its decay of the rate.
    bias_weight: float = 1.0
    swap_weight: float = 1.0
    decay: float = 0.1

    @property
    def phase(self) -> int:
        """DisEnt starts swapping after one of these: the paper's 10,000 of 50,000 steps."""
        return max(1, self.steps // 5)


@dataclass(frozen=True, kw_only=True)
class Ensemble:
    """BiasEnsemble's detectors: M, τ, and how long each trains.

    The authors train for 1,000 steps, but the snapshot that votes is taken after 501.
    """

    detectors: int = 5
    threshold: float = 0.99
    steps: int = 501


#: Ours, for a layer on a frozen encoder, which learns fast and is less sure of itself.
FROZEN = Recipe(
    architecture="frozen", steps=100, evaluations=20, batch_size=128, learning_rate=1e-3
)
FROZEN_THRESHOLD = 0.9
_DIGITS = Recipe(
    architecture="mlp", batch_size=256, learning_rate=1e-2, bias_weight=10.0, decay=0.5
)
RECIPES = {
    "mnist": _DIGITS,
    "cmnist": _DIGITS,
    "bffhq": Recipe(bias_weight=2.0, swap_weight=0.1),
    "dogs_and_cats": Recipe(),
    "bar": Recipe(learning_rate=1e-5),
    # A reader's classes may depend on left and right, as letters do.
    "folders": Recipe(evaluations=20, flip=False, normalisation="imagenet"),
}
