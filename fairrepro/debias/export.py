"""Saving and opening the debiased classifier."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fairrepro.classifiers import Model, pack, unpack
from fairrepro.debias.networks import Networks
from fairrepro.debias.recipes import Recipe


def serialise(networks: Networks, recipe: Recipe, classes: list[str], side: int) -> bytes:
    """The file's content. LfF's biased network is left out, as predicting doesn't use it."""
    layout = "disentangled" if networks.layout == "disentangled" else "single"
    weights = {
        key: value
        for key, value in networks.state_dict().items()
        if layout == "disentangled" or not key.startswith("biased_")
    }
    return pack(weights, classes, side, layout=layout, recipe=asdict(recipe))


def load_model(path: Path | str) -> Model:
    """Open the `model.safetensors` that a run on your own images wrote."""

    def build(saved: Mapping[str, Any]) -> Networks:
        return Networks(saved["layout"], len(saved["classes"]), Recipe(**saved["recipe"]))

    return unpack(path, "bias_ensemble", build)
