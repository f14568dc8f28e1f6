"""Reading a reader's weights without running any code from the file."""

import argparse
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from fairrepro.errors import InputError, list_some

StateDict = dict[str, torch.Tensor]
_WRAPPERS = ("state_dict", "model_state_dict", "model")


def read_state_dict(path: Path) -> StateDict:
    """Read a safetensors or PyTorch file, without the wrappers and prefixes that training adds."""
    try:
        if path.suffix == ".safetensors":
            stored = load_file(path)
        else:
            with torch.serialization.safe_globals([argparse.Namespace]):
                stored = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # The two libraries raise many kinds for a file that isn't theirs.
        raise InputError(
            f"Can't read {path} as plain weights ({type(error).__name__}). It is damaged, or holds "
            "Python objects, which are never loaded. Save model.state_dict() instead."
        ) from None
    if not isinstance(stored, Mapping):
        raise InputError(f"{path} holds a {type(stored).__name__}, not a state dict.")
    inner: Any = next(
        (stored[key] for key in _WRAPPERS if isinstance(stored.get(key), Mapping)), stored
    )
    return {
        re.sub(r"^(module\.|_orig_mod\.)+", "", str(key)): value
        for key, value in inner.items()
        if isinstance(value, torch.Tensor)
    }


def load_exactly(network: torch.nn.Module, weights: StateDict, description: str) -> None:
    """Load every parameter, or say which don't fit. A partly random network is never returned."""
    expected = network.state_dict()
    faults = {
        "missing": [key for key in expected if key not in weights],
        "unexpected": [key for key in weights if key not in expected],
        "of another shape": [
            key for key in expected if key in weights and weights[key].shape != expected[key].shape
        ],
    }
    if found := [f"{fault}: {list_some(keys, 3)}" for fault, keys in faults.items() if keys]:
        raise InputError(f"The weights in {description} don't fit. Keys {'; '.join(found)}.")
    network.load_state_dict(weights)
