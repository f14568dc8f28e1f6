"""The authors' two encoders, and the three ways in which the methods arrange them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from torch import nn

from fairrepro.debias.recipes import Recipe
from fairrepro.debias.sparse import PixelLinear, SparseRows
from fairrepro.errors import InputError
from fairrepro.files import file_digest
from fairrepro.weights import load_exactly, read_state_dict

#: Values from 0 to 255.
Pixels = torch.Tensor | SparseRows
Layout = Literal["single", "pair", "disentangled"]

_STATISTICS = {
    "cifar": [(0.4914, 0.4822, 0.4465), (0.2023, 0.1994, 0.2010)],
    "imagenet": [(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)],
}
_IMAGENET = ("timm/resnet18.tv_in1k", "model.safetensors")


@dataclass(frozen=True)
class ImageNetWeights:
    """torchvision's first ResNet-18 weights."""

    name: str = _IMAGENET[0]

    @property
    def download_bytes(self) -> int:
        return 0 if isinstance(try_to_load_from_cache(*_IMAGENET), str) else 46_800_000

    @cached_property
    def path(self) -> Path:
        try:
            return Path(hf_hub_download(*_IMAGENET))
        except OSError as error:
            raise InputError(f"Can't download the weights {self.name}: {error}") from None

    @cached_property
    def identity(self) -> dict[str, str]:
        return {"weights": file_digest(self.path)}


class _Standardise(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.statistics = nn.Buffer(255 * torch.tensor(_STATISTICS[name])[:, :, None, None])

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return (pixels - self.statistics[0]) / self.statistics[1]


def _encoder(recipe: Recipe, pretrained: ImageNetWeights | None) -> nn.Module:
    if recipe.architecture == "mlp":
        # The authors divide by 255 twice, and their learning rate goes with that scale.
        first = PixelLinear(3 * 28 * 28, 100, scale=1 / 255**2)
        return nn.Sequential(
            first, nn.ReLU(), nn.Linear(100, 100), nn.ReLU(), nn.Linear(100, 16), nn.ReLU()
        )
    from torchvision.models import resnet18  # Seconds that the workers on digits needn't spend.

    network = resnet18()
    if pretrained:
        load_exactly(network, read_state_dict(pretrained.path), pretrained.name)
    network.fc = nn.Identity()
    return nn.Sequential(_Standardise(recipe.normalisation), network)


class Networks(nn.Module):
    """The classifier that we want, and unless `layout` is "single" a biased one beside it.

    In a "pair" they are separate. When "disentangled", each head reads both encoders.
    """

    def __init__(
        self,
        layout: Layout,
        classes: int,
        recipe: Recipe,
        pretrained: ImageNetWeights | None = None,
    ) -> None:
        super().__init__()
        self.layout = layout
        width = (16 if recipe.architecture == "mlp" else 512) * (
            2 if layout == "disentangled" else 1
        )
        # Built first, so that every method with one seed starts from the same encoder.
        self.encoder = _encoder(recipe, pretrained)
        self.head = nn.Linear(width, classes)
        if layout != "single":
            self.biased_encoder = _encoder(recipe, pretrained)
            self.biased_head = nn.Linear(width, classes)

    def forward(self, pixels: Pixels) -> torch.Tensor:
        """The logits of the classifier that we want."""
        return self.head(self._features(pixels, self.encoder))

    def biased(self, pixels: Pixels) -> torch.Tensor:
        """The biased classifier's logits."""
        return self.biased_head(self._features(pixels, self.biased_encoder))

    def _features(self, pixels: Pixels, own: nn.Module) -> torch.Tensor:
        if self.layout == "disentangled":
            return torch.cat([self.encoder(pixels), self.biased_encoder(pixels)], dim=1)
        return own(pixels)
