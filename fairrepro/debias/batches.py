"""Batches from images that stay in memory, with no DataLoader in between."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional

from fairrepro.data.batching import whole_batches
from fairrepro.debias.networks import Pixels
from fairrepro.debias.recipes import Recipe
from fairrepro.debias.sparse import SparseRows, compress
from fairrepro.debias.splits import Split
from fairrepro.nets.devices import laid_out, send

_SHIFT = 4


class Feed:
    """A split, in the form that the network reads fastest on this device."""

    def __init__(self, split: Split, recipe: Recipe, device: str) -> None:
        self.split, self.recipe, self.device = split, recipe, device
        self.target = torch.as_tensor(split.target, device=device)
        digits = recipe.architecture == "mlp"
        self._sparse = compress(split.pixels) if digits and device == "cpu" else None
        small = recipe.architecture == "frozen" or (digits and device != "cpu")
        self._resident = torch.tensor(split.pixels, device=device) if small else None

    def shuffled(
        self, seed: int, *, balanced: bool = False
    ) -> Iterator[tuple[torch.Tensor, Pixels]]:
        """Positions and pixels, epoch after epoch.

        If `balanced`, every pair of class and bias value is drawn equally often. Weighting the loss
        has the same mean, but its rare, huge gradients kill all of the perceptron's last ReLUs.
        """
        count, chances = len(self.split), self.split.balancing_chances() if balanced else None
        order = np.random.default_rng(seed)
        random = torch.Generator(self.device).manual_seed(seed)
        while True:
            epoch = order.choice(count, count, p=chances) if balanced else order.permutation(count)
            batches = whole_batches(epoch, self.recipe.batch_size)
            for rows, index in zip(
                batches, torch.as_tensor(batches, device=self.device), strict=True
            ):
                pixels = self._take(rows, index)
                if self.recipe.architecture == "resnet18" and isinstance(pixels, torch.Tensor):
                    pixels = shift_and_flip(pixels, self.recipe.flip, random)
                yield index, pixels

    def in_order(self) -> Iterator[Pixels]:
        """Every image as it is, for evaluation."""
        if self._sparse is not None:
            yield SparseRows(self._sparse)
            return
        size = 16_384 if self._resident is not None else self.recipe.batch_size
        for index in torch.arange(len(self.split)).split(size):
            yield self._take(index.numpy(), index)

    def _take(self, rows: np.ndarray, index: torch.Tensor) -> Pixels:
        if self._sparse is not None:
            return SparseRows(self._sparse[rows])
        if self._resident is not None:
            return self._resident[index].float()
        return send(torch.from_numpy(self.split.pixels[rows]), self.device).float()


def shift_and_flip(pixels: torch.Tensor, flip: bool, random: torch.Generator) -> torch.Tensor:
    """Pad with black and crop back at random, and mirror at random, for each image on its own."""
    count, _, side, _ = pixels.shape
    device = pixels.device
    starts = torch.randint(2 * _SHIFT + 1, (2, count, 1), generator=random, device=device)
    rows, columns = starts + torch.arange(side, device=device)
    if flip:
        mirrored = torch.rand(count, 1, generator=random, device=device) < 0.5
        columns = torch.where(mirrored, columns.flip(1), columns)
    padded = functional.pad(pixels, [_SHIFT] * 4).permute(0, 2, 3, 1)
    images = torch.arange(count, device=device)[:, None, None]
    return laid_out(padded[images, rows[:, :, None], columns[:, None, :]].permute(0, 3, 1, 2))
