"""The parts of an image network that more than one chapter trains."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from torch import nn

from fairrepro.errors import InputError
from fairrepro.io.files import file_digest
from fairrepro.nets.hub import pending_bytes
from fairrepro.nets.weights import load_weights, read_tensors

_STATISTICS = {
    "cifar": [(0.4914, 0.4822, 0.4465), (0.2023, 0.1994, 0.2010)],
    "imagenet": [(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)],
    "centred": [(0.5, 0.5, 0.5), (0.5, 0.5, 0.5)],
}
_IMAGENET = ("timm/resnet18.tv_in1k", "model.safetensors")


@dataclass(frozen=True)
class ImageNetWeights:
    """torchvision's first ResNet-18 weights."""

    name: str = _IMAGENET[0]

    @property
    def download_bytes(self) -> int:
        return pending_bytes(_IMAGENET[0], 46_800_000)

    @cached_property
    def path(self) -> Path:
        try:
            return Path(hf_hub_download(*_IMAGENET))
        except OSError as error:
            raise InputError(f"Can't download the weights {self.name}: {error}") from None

    @cached_property
    def identity(self) -> dict[str, str]:
        return {"weights": file_digest(self.path)}


class Standardise(nn.Module):
    """From values of 0 to 255 to the named mean and deviation."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.statistics = nn.Buffer(255 * torch.tensor(_STATISTICS[name])[:, :, None, None])

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return (pixels - self.statistics[0]) / self.statistics[1]


def resnet18_features(pretrained: ImageNetWeights | None) -> nn.Module:
    """A ResNet-18 that ends at its 512 pooled features."""
    from torchvision.models import resnet18  # Seconds that workers on other networks needn't spend.

    network = resnet18()
    if pretrained:
        load_weights(network, read_tensors(pretrained.path), pretrained.name)
    network.fc = nn.Identity()
    return network
