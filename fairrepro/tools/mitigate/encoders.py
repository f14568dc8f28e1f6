"""From `--encoder` to a frozen encoder: a CLIP, or any other network that iEAT can load."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.nn import functional

from fairrepro.data.labelled import LabelledImages
from fairrepro.errors import InputError
from fairrepro.nets.devices import place
from fairrepro.nets.embeddings import EmbeddingCache
from fairrepro.nets.encoders import encode_images
from fairrepro.nets.frozen import DEFAULT_ENCODER, FrozenClip, FrozenEncoder

if TYPE_CHECKING:
    from fairrepro.ieat.models import Model
    from fairrepro.ieat.networks import Network

_IMAGES_AT_ONCE = 8


@dataclass(frozen=True)
class FrozenNetwork:
    """The last layer of one of iEAT's models, under the model's own preprocessing."""

    model: "Model"
    address: Mapping[str, str]

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def identity(self) -> Mapping[str, Any]:
        return self.model.identity

    @property
    def download_bytes(self) -> int:
        return self.model.download_bytes

    @property
    def side(self) -> int:
        return self._network.side

    @cached_property
    def _network(self) -> "Network":
        return self.model.load()

    def encode(self, paths: Sequence[Path], device: str) -> np.ndarray:
        from fairrepro.ieat.networks import OUTPUT

        network = self._network
        place(network.module, device)

        def embed(pixels: torch.Tensor) -> torch.Tensor:
            return functional.normalize(torch.from_numpy(network.layers(pixels)[OUTPUT]))

        return encode_images(
            paths,
            network.transform,
            embed,
            device=device,
            batch_size=_IMAGES_AT_ONCE,
            side=self.side,
        )

    def embed(self, images: LabelledImages, device: str) -> np.ndarray:
        encode = partial(self.encode, device=device)
        return self._cache.embed(images.paths, images.digests, encode)

    def count_unembedded(self, images: LabelledImages) -> int:
        return int(np.count_nonzero(~self._cache.holds(images.digests)))

    @cached_property
    def _cache(self) -> EmbeddingCache:
        # Under another name, the same weights may get other preprocessing.
        return EmbeddingCache({**self.identity, **self.address}, FrozenNetwork, self.model)


def choose_encoder(name: str, architecture: str = "resnet50") -> FrozenEncoder:
    """`ARCHITECTURE/TAG` of open_clip, any of iEAT's `models`, or a checkpoint file or folder.

    A file is loaded into timm's `architecture`.
    """
    if name == DEFAULT_ENCODER:
        return FrozenClip()
    from fairrepro.ieat import models

    library, _, rest = name.partition(":")
    path = Path(rest if library == "transformers" else name).expanduser().absolute()
    if path.exists():
        address = {"name": str(path), "architecture": architecture}
        return FrozenNetwork(models.own(path, architecture, None), address)
    if (
        path.suffix in (".pt", ".pth", ".ckpt", ".bin", ".torch", ".safetensors")
        or name[:1] in "./~"
    ):
        raise InputError(f"There is no encoder at {path}.")
    if library in ("open_clip", "hf-hub") or ("/" in name and not rest):
        clip = FrozenClip(name.removeprefix("open_clip:"))
        if clip.checkpoint.has_causal_text_tower:
            return clip
        name = f"open_clip:{clip.name}"
    return FrozenNetwork(
        models.named(name, architecture), {"name": name, "architecture": architecture}
    )
