"""PyTorch's fused Adam, called as a function.

The class `torch.optim.Adam` imports the compiler, which costs each worker over a second, and adds
bookkeeping to each of the perceptron's tiny steps.
"""

import torch
from torch import nn
from torch.optim.adam import adam


class Adam:
    """Adam with its usual constants. A weight that a loss doesn't reach is left as it is."""

    def __init__(self, network: nn.Module) -> None:
        self._states = [
            (weight, torch.zeros_like(weight), torch.zeros_like(weight), weight.new_zeros(()))
            for weight in network.parameters()
        ]

    def step(self, loss: torch.Tensor, rate: float) -> None:
        loss.backward()
        reached = [(*state, state[0].grad) for state in self._states if state[0].grad is not None]
        if not reached:
            return
        weights, means, squares, steps, gradients = map(list, zip(*reached, strict=True))
        with torch.no_grad():
            adam(
                weights,
                gradients,
                means,
                squares,
                [],
                steps,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate,
                weight_decay=0,
                eps=1e-8,
                maximize=False,
            )
        for weight in weights:
            weight.grad = None
