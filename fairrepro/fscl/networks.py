"""The encoders, their heads, and the saved classifier."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from fairrepro.classifiers import Model, describe, pack, unpack
from fairrepro.errors import InputError
from fairrepro.fscl.recipes import Recipe, stored_side
from fairrepro.io.files import file_digest
from fairrepro.nets.backbones import ImageNetWeights, Standardise, resnet18_features
from fairrepro.nets.devices import laid_out, resized
from fairrepro.nets.weights import HEADS, load_weights, read_tensors

#: The channels and stride of each convolution.
_SMALL = [(24, 2), (48, 2), (48, 1), (96, 2), (96, 1)]
_PROJECTION_WIDTH = 128


@dataclass(frozen=True)
class EncoderFile:
    """A reader's trained encoder: saved by this chapter, by the authors' code or by torchvision."""

    path: Path
    name: str = "your encoder"
    download_bytes: int = 0

    @cached_property
    def identity(self) -> dict[str, str]:
        return {"weights": file_digest(self.path)}


class Encoder(nn.Module):
    """From square images of 0 to 255, of any size, to `width` features."""

    def __init__(self, recipe: Recipe, start: ImageNetWeights | EncoderFile | None = None) -> None:
        super().__init__()
        self.size = recipe.image_size
        self.standardise = Standardise(
            "imagenet" if recipe.architecture == "resnet18" else "centred"
        )
        if recipe.architecture == "small":
            self.body, self.width = _small_network(), _SMALL[-1][0]
        else:
            self.body, self.width = resnet18_features(None), 512
        if recipe.architecture == "resnet18-cifar":
            self.body.conv1 = nn.Conv2d(3, 64, 3, padding=1, bias=False)
            self.body.maxpool = nn.Identity()
            nn.init.kaiming_normal_(self.body.conv1.weight, mode="fan_out")
        if start:
            self._start_from(start, recipe.architecture)

    def _start_from(self, start: ImageNetWeights | EncoderFile, architecture: str) -> None:
        if saved := describe(start.path):
            # Another chapter's network may fit, but it was trained on pixels scaled another way.
            if "fscl_recipe" not in saved:
                raise InputError(f"{start.path} is not a model that the fscl chapter saved.")
            if (size := saved["fscl_recipe"]["image_size"]) != self.size:
                raise InputError(
                    f"{start.name} was trained at {size} pixels. Set image_size to that."
                )
        # The authors' ResNet has its own name for torchvision's `downsample`.
        tensors = {
            key.replace("shortcut", "downsample"): value
            for key, value in read_tensors(start.path).items()
        }
        load_weights(self.body, tensors, f"{start.name} (as {architecture})", spare=HEADS)

    def forward(self, pixels: Tensor) -> Tensor:
        if pixels.shape[-1] != self.size:
            pixels = resized(pixels, self.size)
        return self.body(laid_out(self.standardise(pixels)))


def _small_network() -> nn.Module:
    layers: list[nn.Module] = []
    channels = 3
    for width, stride in _SMALL:
        convolution = nn.Conv2d(channels, width, 3, stride, padding=1, bias=False)
        layers += [convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
        channels = width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())


def perceptron(width: int, outputs: int = _PROJECTION_WIDTH) -> nn.Module:
    """The projection head, and the adversary."""
    return nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, outputs))


class Classifier(nn.Module):
    """An encoder under one linear layer."""

    def __init__(self, encoder: nn.Module, head: nn.Linear) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.encoder(pixels))


def serialise(classifier: Classifier, recipe: Recipe, classes: list[str]) -> bytes:
    side = stored_side(recipe.image_size)
    return pack(classifier.state_dict(), classes, side, fscl_recipe=asdict(recipe))


def load_model(path: Path | str) -> Model:
    """Open the `model.safetensors` that a run on your own images wrote."""

    def build(saved: Mapping[str, Any]) -> Classifier:
        encoder = Encoder(Recipe(**saved["fscl_recipe"]))
        return Classifier(encoder, nn.Linear(encoder.width, len(saved["classes"])))

    return unpack(path, "fscl", build)
