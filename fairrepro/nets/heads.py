"""Small networks that read a frozen encoder's embeddings.

A finished head is linear layers with a ReLU between each two, whichever method trained it.
"""

from itertools import count, takewhile

import numpy as np
import torch
from torch import Tensor, nn

from fairrepro.nets.weights import StateDict

ADAPTER_WIDTH = 128


class Adapter(nn.Module):
    """What a method trains in place of an image network: one layer on standardised embeddings."""

    mean: Tensor
    scale: Tensor
    width = ADAPTER_WIDTH

    def __init__(self, embeddings: np.ndarray) -> None:
        super().__init__()
        spread = embeddings.std(axis=0)
        self.register_buffer("mean", torch.tensor(embeddings.mean(axis=0)))
        self.register_buffer("scale", torch.tensor(np.where(spread > 1e-6, spread, 1)))
        self.layer = nn.Linear(embeddings.shape[1], ADAPTER_WIDTH)

    def forward(self, embeddings: Tensor) -> Tensor:
        return self.layer((embeddings - self.mean) / self.scale).relu()


@torch.no_grad()
def finished(adapters: list[Adapter], last: nn.Linear) -> nn.Sequential:
    """The head in which `last` reads the adapters' outputs, side by side."""
    weights = [adapter.layer.weight / adapter.scale for adapter in adapters]
    biases = [a.layer.bias - weight @ a.mean for a, weight in zip(adapters, weights, strict=True)]
    first = _linear(torch.cat(weights), torch.cat(biases))
    return nn.Sequential(first, nn.ReLU(), _linear(last.weight, last.bias))


def blank_head(weights: StateDict) -> nn.Sequential:
    """An untrained head of the shape of these weights."""
    names = takewhile(weights.__contains__, (f"{place}.weight" for place in count(0, 2)))
    layers: list[nn.Module] = []
    for name in names:
        outputs, inputs = weights[name].shape
        layers += [nn.utils.skip_init(nn.Linear, inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def _linear(weight: Tensor, bias: Tensor) -> nn.Module:
    layer = nn.utils.skip_init(nn.Linear, weight.shape[1], len(weight))
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer
