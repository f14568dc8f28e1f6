"""A trained classifier as one safetensors file that knows its classes and its input size."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from fairrepro.data.batching import chunks
from fairrepro.data.stacks import square_pixels
from fairrepro.errors import InputError, check_format_version
from fairrepro.nets.encoders import encode_images
from fairrepro.nets.weights import StateDict, load_weights, read_tensors

FORMAT_VERSION = 1
_PATHS_AT_ONCE = 256


def pack(weights: StateDict, classes: list[str], side: int, **design: Any) -> bytes:
    """The file's content. `design` is whatever its chapter needs to build the network again."""
    description = {"format_version": FORMAT_VERSION, "classes": classes, "side": side, **design}
    tensors = {key: value.cpu().contiguous() for key, value in weights.items()}
    return save(tensors, {"fairrepro": json.dumps(description)})


@dataclass(frozen=True)
class Model:
    """`network` takes pixels from 0 to 255, of shape (images, 3, side, side)."""

    network: torch.nn.Module
    classes: list[str]
    side: int

    def predict(self, paths: Sequence[Path | str]) -> pd.DataFrame:
        """One row an image: `file`, the predicted `label` and its `probability`."""
        rows = []
        for files in chunks([Path(path) for path in paths], _PATHS_AT_ONCE):
            probabilities = encode_images(
                files,
                lambda image: torch.tensor(square_pixels(image, self.side)).float(),
                lambda pixels: self.network(pixels).softmax(dim=1),
                device="cpu",
                batch_size=16,
                side=self.side,
            )
            rows += [
                (str(file), self.classes[p.argmax()], p.max())
                for file, p in zip(files, probabilities, strict=True)
            ]
        return pd.DataFrame(rows, columns=["file", "label", "probability"])


def describe(path: Path | str) -> dict[str, Any]:
    """What `pack` stored beside the weights. Empty for any other file."""
    try:
        with safe_open(path, "pt") as file:
            return dict(json.loads(file.metadata()["fairrepro"]))
    except (OSError, SafetensorError, KeyError, TypeError):
        return {}


def unpack(
    path: Path | str, chapter: str, build: Callable[[Mapping[str, Any]], torch.nn.Module]
) -> Model:
    """Open a file that `pack` made. `build` turns its description into an untrained network."""
    description = describe(path)
    check_format_version(path, description.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
    try:
        network = build(description)
    except (KeyError, TypeError):
        raise InputError(f"{path} is not a model that the {chapter} chapter saved.") from None
    load_weights(network, read_tensors(Path(path)), str(path))
    return Model(network.eval(), description["classes"], description["side"])
