"""What the networks see of a painting: a vector to find neighbours by, and a grid to describe."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from fairrepro.data.batching import chunks
from fairrepro.data.labelled import LabelledImages
from fairrepro.data.stacks import cached_stack, image_stack, square_pixels
from fairrepro.nets import hub
from fairrepro.nets.backbones import Standardise
from fairrepro.nets.devices import laid_out, place
from fairrepro.nets.embeddings import SHARD_SIZE, EmbeddingCache
from fairrepro.nets.encoders import encode_images
from fairrepro.nets.weights import weights_digest

#: A small untrained network, for `smoke` scale and the tests.
UNTRAINED = "untrained test_resnet"


@dataclass(frozen=True)
class Backbone:
    """A timm model by name, with the side that paintings are squeezed to."""

    model: str
    side: int
    size: int = 0

    @property
    def name(self) -> str:
        return f"{self.model} at {self.side} pixels"

    @property
    def download_bytes(self) -> int:
        return hub.pending_bytes(f"timm/{self.model}", self.size) if self.size else 0

    @cached_property
    def identity(self) -> dict[str, str]:
        return {"weights": weights_digest(self.load())}

    def load(self) -> Any:
        if self.model == UNTRAINED:
            return hub.untrained_timm(UNTRAINED.split()[1], 0)
        return hub.load_timm(self.model)

    def pixels(self, image: Image.Image) -> Tensor:
        return torch.tensor(square_pixels(image, self.side))


VGG16 = Backbone("vgg16.tv_in1k", 224, 553_000_000)


def vectors(backbone: Backbone, paintings: LabelledImages, device: str) -> np.ndarray:
    """One row a painting. From VGG16 that is fc7, before its ReLU."""

    @cache
    def network() -> nn.Module:
        body = backbone.load()
        if hasattr(body, "pre_logits"):
            body.pre_logits.act2 = nn.Identity()
        return place(nn.Sequential(Standardise("imagenet"), body), device).eval()

    def encode(paths: Sequence[Path]) -> np.ndarray:
        return _encode(paths, backbone, network(), device)

    stored = EmbeddingCache({**backbone.identity, "side": backbone.side}, vectors, Backbone)
    return stored.embed(paintings.paths, paintings.digests, encode)


class _Grid(nn.Module):
    """From pixels to (paintings, cells, width)."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.standardise, self.body = Standardise("imagenet"), backbone.load()

    def forward(self, pixels: Tensor) -> Tensor:
        return self.body.forward_features(self.standardise(pixels)).flatten(2).mT


class Grids(nn.Module):
    """From paintings' positions to their grids. A frozen network's are computed once, on disk."""

    def __init__(
        self, backbone: Backbone, paintings: LabelledImages, finetune: bool, device: str
    ) -> None:
        super().__init__()
        self.device = device
        if finetune:
            self.stack = image_stack([paintings], backbone.side)
            self.network: nn.Module = _Grid(backbone).to(device)
            for name, weight in self.network.named_parameters():
                weight.requires_grad_(
                    name.startswith(("body.layer2", "body.layer3", "body.layer4"))
                )
        else:
            key = ["grids", backbone.identity, backbone.side, paintings.digests]
            self.stack = cached_stack(
                key, len(paintings), partial(_grids, backbone, paintings, device)
            )
            self.network = nn.Identity()

    def forward(self, positions: np.ndarray) -> Tensor:
        return self.network(torch.from_numpy(self.stack[positions]).to(self.device).float())


def _grids(backbone: Backbone, paintings: LabelledImages, device: str) -> Iterator[np.ndarray]:
    network = place(_Grid(backbone), device).eval()
    for paths in chunks(paintings.paths, SHARD_SIZE):
        yield from _encode(paths, backbone, network, device).astype(np.float16)


def _encode(
    paths: Sequence[Path], backbone: Backbone, network: nn.Module, device: str
) -> np.ndarray:
    def run(pixels: Tensor) -> Tensor:
        return network(laid_out(pixels.float()))

    return encode_images(
        paths, backbone.pixels, run, device=device, batch_size=16, side=backbone.side
    )
