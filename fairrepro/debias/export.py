"""A trained classifier as one safetensors file that knows its classes and its input size."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from fairrepro.debias.networks import Networks
from fairrepro.debias.recipes import Recipe
from fairrepro.encoders import encode_images
from fairrepro.errors import InputError
from fairrepro.stacks import square_pixels
from fairrepro.weights import load_exactly, read_state_dict

FORMAT_VERSION = 1
_PATHS_AT_ONCE = 256


def serialise(networks: Networks, recipe: Recipe, classes: list[str], side: int) -> bytes:
    """The file's content. LfF's biased network is left out, as predicting doesn't use it."""
    layout = "disentangled" if networks.layout == "disentangled" else "single"
    weights = {
        key: value.cpu().contiguous()
        for key, value in networks.state_dict().items()
        if layout == "disentangled" or not key.startswith("biased_")
    }
    description = {
        "format_version": FORMAT_VERSION,
        "layout": layout,
        "recipe": asdict(recipe),
        "classes": classes,
        "side": side,
    }
    return save(weights, {"fairrepro": json.dumps(description)})


@dataclass(frozen=True)
class Model:
    """`network` takes pixels from 0 to 255, of shape (images, 3, side, side)."""

    network: Networks
    classes: list[str]
    side: int

    def predict(self, paths: Sequence[Path | str]) -> pd.DataFrame:
        """One row an image: `file`, the predicted `label` and its `probability`."""
        rows = []
        for start in range(0, len(paths), _PATHS_AT_ONCE):
            files = [Path(path) for path in paths[start : start + _PATHS_AT_ONCE]]
            probabilities = encode_images(
                files,
                lambda image: torch.tensor(square_pixels(image, self.side)).float(),
                lambda pixels: self.network(pixels).softmax(dim=1),
                device="cpu",
                batch_size=16,
            )
            rows += [
                (str(file), self.classes[p.argmax()], p.max())
                for file, p in zip(files, probabilities, strict=True)
            ]
        return pd.DataFrame(rows, columns=["file", "label", "probability"])


def load_model(path: Path | str) -> Model:
    """Open the `model.safetensors` that a run on your own images wrote."""
    try:
        with safe_open(path, "pt") as file:
            description = json.loads(file.metadata()["fairrepro"])
    except (OSError, SafetensorError, KeyError, TypeError):
        raise InputError(f"{path} is not a model that the bias_ensemble chapter saved.") from None
    classes = description["classes"]
    network = Networks(description["layout"], len(classes), Recipe(**description["recipe"]))
    load_exactly(network, read_state_dict(Path(path)), str(path))
    return Model(network.eval(), classes, description["side"])
