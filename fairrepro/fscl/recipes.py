"""The hyper-parameters of a training run. The defaults are the authors'."""

import math
from dataclasses import dataclass
from typing import Literal

#: `small` is ours, for a CPU. `resnet18-cifar` is the authors'. `frozen` trains one layer on a
#: pretrained encoder's embeddings.
Architecture = Literal["small", "resnet18", "resnet18-cifar", "frozen"]
#: The values of C, the inverse of the regularisation, at which every linear probe is fitted.
PROBE_STRENGTHS = (1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    architecture: Architecture = "resnet18-cifar"
    image_size: int = 128
    epochs: int = 100
    batch_size: int = 128
    learning_rate: float = 0.1
    temperature: float = 0.1

    def rate(self, epoch: int) -> float:
        """A cosine towards a thousandth of the first rate. Epochs count from 1."""
        share = (1 + math.cos(math.pi * (epoch - 1) / self.epochs)) / 2
        return self.learning_rate * (0.001 + 0.999 * share)


def stored_side(image_size: int) -> int:
    """Images are kept larger than the network sees them, so that a crop has detail to show."""
    return image_size * 3 // 2
