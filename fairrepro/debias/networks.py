"""The encoders, and the three ways in which the methods arrange them."""

from typing import Literal

import numpy as np
import torch
from torch import nn

from fairrepro.debias.recipes import Recipe
from fairrepro.debias.sparse import PixelLinear, SparseRows
from fairrepro.nets.backbones import ImageNetWeights, Standardise, resnet18_features
from fairrepro.nets.heads import ADAPTER_WIDTH, Adapter, finished

#: Values from 0 to 255.
Pixels = torch.Tensor | SparseRows
Layout = Literal["single", "pair", "disentangled"]
_WIDTHS = {"mlp": 16, "resnet18": 512, "frozen": ADAPTER_WIDTH}


def _encoder(
    recipe: Recipe, pretrained: ImageNetWeights | None, embeddings: np.ndarray | None
) -> nn.Module:
    if embeddings is not None:
        return Adapter(embeddings)
    if recipe.architecture == "mlp":
        # The authors divide by 255 twice, and their learning rate goes with that scale.
        first = PixelLinear(3 * 28 * 28, 100, scale=1 / 255**2)
        return nn.Sequential(
            first, nn.ReLU(), nn.Linear(100, 100), nn.ReLU(), nn.Linear(100, 16), nn.ReLU()
        )
    return nn.Sequential(Standardise(recipe.normalisation), resnet18_features(pretrained))


class Networks(nn.Module):
    """The classifier that we want, and unless `layout` is "single" a biased one beside it.

    In a "pair" they are separate. When "disentangled", each head reads both encoders.
    A `frozen` recipe needs the training set's `embeddings`, to standardise by.
    """

    def __init__(
        self,
        layout: Layout,
        classes: int,
        recipe: Recipe,
        pretrained: ImageNetWeights | None = None,
        embeddings: np.ndarray | None = None,
    ) -> None:
        super().__init__()
        self.layout = layout
        width = _WIDTHS[recipe.architecture] * (2 if layout == "disentangled" else 1)
        # Built first, so that every method with one seed starts from the same encoder.
        self.encoder = _encoder(recipe, pretrained, embeddings)
        self.head = nn.Linear(width, classes)
        if layout != "single":
            self.biased_encoder = _encoder(recipe, pretrained, embeddings)
            self.biased_head = nn.Linear(width, classes)

    def forward(self, pixels: Pixels) -> torch.Tensor:
        """The logits of the classifier that we want."""
        return self.head(self._features(pixels, self.encoder))

    def biased(self, pixels: Pixels) -> torch.Tensor:
        """The biased classifier's logits."""
        return self.biased_head(self._features(pixels, self.biased_encoder))

    def as_head(self) -> nn.Sequential:
        """With a `frozen` recipe, the classifier that we want, as a head on the embeddings."""
        adapters = [module for module in self.children() if isinstance(module, Adapter)]
        return finished(adapters if self.layout == "disentangled" else adapters[:1], self.head)

    def _features(self, pixels: Pixels, own: nn.Module) -> torch.Tensor:
        if self.layout == "disentangled":
            return torch.cat([self.encoder(pixels), self.biased_encoder(pixels)], dim=1)
        return own(pixels)
