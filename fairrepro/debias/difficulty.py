"""LfF's weight for each training image, as the authors' code computes it."""

import numpy as np
import pandas as pd
import torch

_MEMORY = 0.7
_EPSILON = 1e-8


class Difficulty:
    """A moving average of each image's loss under the biased and the debiased network."""

    def __init__(self, target: np.ndarray, device: str) -> None:
        # One row a class, so that every class's maximum is one reduction and needs no loop.
        places = pd.Series(target).groupby(target).cumcount().to_numpy()
        self._shape = (2, int(target.max()) + 1, int(places.max()) + 1)
        self._slots = torch.tensor(target * self._shape[2] + places, device=device)
        self._target = torch.as_tensor(target, device=device)
        self._losses = torch.zeros(self._shape, device=device).flatten(1)
        # The share of a new loss in the average: all of it on an image's first visit.
        self._share = torch.ones(len(target), device=device)

    @torch.no_grad()
    def update(
        self, index: torch.Tensor, biased: torch.Tensor, debiased: torch.Tensor
    ) -> torch.Tensor:
        """Take in the two networks' losses on a batch, and return its weights."""
        slots = self._slots.index_select(0, index)
        latest, share = torch.stack([biased, debiased]), self._share.index_select(0, index)
        averages = self._losses.index_select(1, slots).lerp_(latest, share)
        self._losses.index_copy_(1, slots, averages)
        self._share.index_fill_(0, index, 1 - _MEMORY)
        return self._weigh(averages, self._target.index_select(0, index))

    def weights(self) -> torch.Tensor:
        """Every image's latest weight."""
        return self._weigh(self._losses[:, self._slots], self._target)

    def _weigh(self, averages: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        """W = b / (b + d), with each loss divided by the largest in its class."""
        largest = self._losses.view(self._shape).amax(dim=2).clamp_(min=1e-30)
        biased, debiased = averages / largest.index_select(1, target)
        return biased / (biased + debiased + _EPSILON)
