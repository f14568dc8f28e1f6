"""A pretrained encoder that is never trained: each image is embedded once, and then cached."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from fairrepro.data.labelled import LabelledImages

if TYPE_CHECKING:
    from fairrepro.nets.open_clip.checkpoints import Checkpoint

DEFAULT_ENCODER = "ViT-B-32/openai"
#: For `smoke` scale, which downloads nothing.
SMOKE_ENCODER = "tiny-clip/untrained-0"
#: ViT-B/32 on two cores.
_SECONDS_PER_IMAGE = 0.025


class FrozenEncoder(Protocol):
    """A source of weights, as units take them, that turns images into unit vectors."""

    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> Mapping[str, Any]: ...

    @property
    def download_bytes(self) -> int: ...

    @property
    def address(self) -> Mapping[str, str]:
        """What a saved model keeps, to find these weights again."""

    @property
    def side(self) -> int:
        """The size of the pictures that it looks at."""

    def encode(self, paths: Sequence[Path], device: str) -> np.ndarray:
        """One row a file."""

    def embed(self, images: LabelledImages, device: str) -> np.ndarray:
        """`encode`, through the cache."""

    def count_unembedded(self, images: LabelledImages) -> int:
        """How many of the images the cache lacks."""


@dataclass(frozen=True)
class FrozenClip:
    """A CLIP's image tower. open_clip is slow to import, so that waits until it is needed."""

    name: str = DEFAULT_ENCODER

    @cached_property
    def checkpoint(self) -> "Checkpoint":
        from fairrepro.nets.open_clip.checkpoints import Checkpoint

        return Checkpoint.parse(self.name)

    @property
    def identity(self) -> Mapping[str, Any]:
        return self.checkpoint.identity

    @property
    def download_bytes(self) -> int:
        return self.checkpoint.download_bytes

    @property
    def address(self) -> Mapping[str, str]:
        return {"name": self.name}

    @property
    def side(self) -> int:
        return int(np.max(self.checkpoint.config["vision_cfg"].get("image_size", 224)))

    def encode(self, paths: Sequence[Path], device: str) -> np.ndarray:
        from fairrepro.nets.open_clip.model import load_clip

        return load_clip(self.checkpoint, device).encode_images(paths)

    def embed(self, images: LabelledImages, device: str) -> np.ndarray:
        from fairrepro.nets.open_clip.model import embed_images

        return embed_images(self.checkpoint, images, device)

    def count_unembedded(self, images: LabelledImages) -> int:
        from fairrepro.nets.open_clip.model import count_unembedded

        return count_unembedded(self.checkpoint, images)


def usual_encoder(scale: str) -> FrozenClip:
    return FrozenClip(SMOKE_ENCODER if scale == "smoke" else DEFAULT_ENCODER)


def embedding_seconds(encoder: FrozenEncoder | None, images: LabelledImages) -> float:
    """Roughly how long the images that the cache lacks will take."""
    return _SECONDS_PER_IMAGE * encoder.count_unembedded(images) if encoder else 0
