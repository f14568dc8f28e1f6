"""A trained classifier as one safetensors file that knows its classes and its input size."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from fairrepro.data.batching import chunks
from fairrepro.data.stacks import square_pixels
from fairrepro.errors import InputError, check_format_version
from fairrepro.io.files import value_digest
from fairrepro.nets.encoders import encode_images
from fairrepro.nets.frozen import FrozenEncoder
from fairrepro.nets.heads import blank_head
from fairrepro.nets.weights import StateDict, load_weights, read_tensors

FORMAT_VERSION = 1
_PATHS_AT_ONCE = 256
#: The package that can build each kind of whole network, by a key of its description.
_BUILDERS = {"recipe": "fairrepro.debias", "fscl_recipe": "fairrepro.fscl"}


def pack(weights: StateDict, classes: list[str], side: int, **design: Any) -> bytes:
    """The file's content. `design` is whatever its chapter needs to build the network again."""
    description = {"format_version": FORMAT_VERSION, "classes": classes, "side": side, **design}
    tensors = {key: value.cpu().contiguous() for key, value in weights.items()}
    return save(tensors, {"fairrepro": json.dumps(description)})


def pack_head(head: torch.nn.Sequential, classes: list[str], encoder: FrozenEncoder) -> bytes:
    """The file of a head on a frozen encoder, which it names, and knows by digest."""
    design = {"encoder": dict(encoder.address), "encoder_digest": value_digest(encoder.identity)}
    return pack(head.state_dict(), classes, encoder.side, **design)


@dataclass(frozen=True)
class Model:
    """`network` takes pixels from 0 to 255, of shape (images, 3, side, side).

    With an `encoder`, it takes that encoder's embeddings.
    """

    network: torch.nn.Module
    classes: list[str]
    side: int
    encoder: FrozenEncoder | None = None

    def predict(self, paths: Sequence[Path | str]) -> pd.DataFrame:
        """One row an image: `file`, the predicted `label` and its `probability`."""
        shares = self.probabilities(paths)
        rows = zip(shares.index, shares.idxmax(axis=1), shares.max(axis=1), strict=True)
        return pd.DataFrame(rows, columns=["file", "label", "probability"])

    def probabilities(self, paths: Sequence[Path | str]) -> pd.DataFrame:
        """A row an image, indexed by `file`, and a column for each class."""
        files = [Path(path) for path in paths]
        rows = [row for batch in chunks(files, _PATHS_AT_ONCE) for row in self._classify(batch)]
        return pd.DataFrame(rows, pd.Index(map(str, files), name="file"), self.classes)

    @torch.no_grad()
    def _classify(self, files: list[Path]) -> np.ndarray:
        if self.encoder:
            embeddings = torch.from_numpy(self.encoder.encode(files, "cpu"))
            return self.network(embeddings).softmax(dim=1).numpy()
        return encode_images(
            files,
            lambda image: torch.tensor(square_pixels(image, self.side)).float(),
            lambda pixels: self.network(pixels).softmax(dim=1),
            device="cpu",
            batch_size=16,
            side=self.side,
        )


def load_model(path: Path | str, encoder: Path | str | None = None) -> Model:
    """Open the `model.safetensors` that `fairrepro mitigate` or a chapter wrote.

    A head on a frozen encoder finds that by name, and refuses other weights than it was trained
    on. If yours was a file or folder that has since moved, give its place as `encoder`.
    """
    description = describe(path)
    if "encoder" in description:
        return _open_head(path, description, encoder)
    for key, package in _BUILDERS.items():
        if key in description:
            return import_module(package).load_model(path)
    if not Path(path).is_file():
        raise InputError(f"There is no such file as {path}.")
    raise InputError(f"{path} is not a model that fairrepro saved.")


def describe(path: Path | str) -> dict[str, Any]:
    """What `pack` stored beside the weights. Empty for any other file."""
    try:
        with safe_open(path, "pt") as file:
            return dict(json.loads(file.metadata()["fairrepro"]))
    except (OSError, SafetensorError, KeyError, TypeError, ValueError):
        return {}


def unpack(
    path: Path | str, chapter: str, build: Callable[[Mapping[str, Any]], torch.nn.Module]
) -> Model:
    """Open a file that `pack` made. `build` turns its description into an untrained network."""
    description = describe(path)
    if "encoder" in description:
        return _open_head(path, description)
    check_format_version(path, description.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
    try:
        network = build(description)
    except (KeyError, TypeError):
        raise InputError(f"{path} is not a model that the {chapter} chapter saved.") from None
    load_weights(network, read_tensors(Path(path)), str(path))
    return Model(network.eval(), description["classes"], description["side"])


def read_head(path: Path | str, encoder: FrozenEncoder) -> torch.nn.Sequential:
    """The head in a file of `pack_head`'s, if it was trained on this encoder."""
    if describe(path).get("encoder_digest") != value_digest(encoder.identity):
        raise InputError(
            f"{path} is not a head that was trained on {encoder.name}, with the weights and "
            "preprocessing that it has here."
        )
    weights = read_tensors(Path(path))
    head = blank_head(weights)
    load_weights(head, weights, str(path))
    return head.eval()


def _open_head(
    path: Path | str, description: Mapping[str, Any], moved_to: Path | str | None = None
) -> Model:
    from fairrepro.tools.mitigate.encoders import choose_encoder

    check_format_version(path, description["format_version"], FORMAT_VERSION)
    address = description["encoder"] | ({"name": str(moved_to)} if moved_to else {})
    encoder = choose_encoder(**address)
    return Model(read_head(path, encoder), description["classes"], description["side"], encoder)
