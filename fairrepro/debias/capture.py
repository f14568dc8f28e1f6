"""Replaying a training step as one CUDA graph.

A step of the perceptron is a hundred tiny kernels, and launching them takes far longer than
running them. This has not been run on a GPU, so it is off unless `FAIRREPRO_CAPTURE` is 1.
`make gpu` compares its losses with the ordinary step's.
"""

import os
from collections.abc import Callable, Hashable

import torch
from torch import Tensor

#: A graph can be captured only once the optimiser's state and the libraries' workspaces exist.
_WARM_UP_STEPS = 3


def wanted(device: str) -> bool:
    return device.startswith("cuda") and os.environ.get("FAIRREPRO_CAPTURE") == "1"


class Replayer:
    """Calls a step that depends only on its tensors, for as long as its `phase` stays the same."""

    def __init__(self, random: torch.Generator) -> None:
        self._random, self._calls = random, 0
        self._phase: Hashable = None
        self._inputs: list[Tensor] = []

    def __call__(self, step: Callable[..., Tensor], phase: Hashable, *inputs: Tensor) -> Tensor:
        self._calls = self._calls + 1 if phase == self._phase else 1
        self._phase = phase
        if self._calls <= _WARM_UP_STEPS:
            return on_side_stream(lambda: step(*inputs))
        if self._calls == _WARM_UP_STEPS + 1:
            self._inputs = [tensor.clone() for tensor in inputs]
            self._replay = record(lambda: step(*self._inputs), self._random)
        for fixed, fresh in zip(self._inputs, inputs, strict=True):
            fixed.copy_(fresh)
        return self._replay().clone()


def on_side_stream(work: Callable[[], Tensor]) -> Tensor:
    side, main = torch.cuda.Stream(), torch.cuda.current_stream()
    side.wait_stream(main)
    with torch.cuda.stream(side):
        result = work()
    main.wait_stream(side)
    return result


def record(work: Callable[[], Tensor], random: torch.Generator) -> Callable[[], Tensor]:
    """Capture the work without doing it. Each call of the result does it, into the same tensor."""
    graph = torch.cuda.CUDAGraph()
    graph.register_generator_state(random)
    with torch.cuda.graph(graph):
        result = work()

    def replay() -> Tensor:
        graph.replay()
        return result

    return replay
