"""Reading a reader's weights without running any code from the file."""

import argparse
import hashlib
import re
from collections.abc import Mapping
from pathlib import Path, PosixPath
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from fairrepro.errors import InputError, list_some

StateDict = dict[str, torch.Tensor]
_WRAPPERS = ("state_dict.", "model_state_dict.", "model.")
_NUMPY_SCALAR = np.float64(0).__reduce__()[0]
#: Plain values that training scripts store beside the weights: their options and learning rates.
_PLAIN_VALUES: list[Any] = [
    argparse.Namespace,
    PosixPath,
    np.dtype,
    *(type(np.dtype(kind)) for kind in ("f4", "f8", "i8")),
    *((_NUMPY_SCALAR, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")),
]


def read_tensors(path: Path) -> StateDict:
    """Every tensor of a safetensors or PyTorch file. Nested keys are joined by dots."""
    try:
        if path.suffix == ".safetensors":
            stored = load_file(path)
        else:
            with torch.serialization.safe_globals(_PLAIN_VALUES):
                stored = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # The two libraries raise many kinds for a file that isn't theirs.
        raise InputError(
            f"Can't read {path} as plain weights ({type(error).__name__}). It is damaged, or holds "
            "Python objects, which are never loaded. Save model.state_dict() instead."
        ) from None
    if not isinstance(stored, Mapping):
        raise InputError(f"{path} holds a {type(stored).__name__}, not a state dict.")
    return _flatten(stored, "")


def _flatten(stored: Mapping[Any, Any], prefix: str) -> StateDict:
    tensors = {}
    for key, value in stored.items():
        if isinstance(value, torch.Tensor):
            tensors[f"{prefix}{key}"] = value
        elif isinstance(value, Mapping):
            tensors |= _flatten(value, f"{prefix}{key}.")
    return tensors


def read_state_dict(path: Path) -> StateDict:
    """A model's weights, without the wrappers and prefixes that training adds."""
    tensors = read_tensors(path)
    wrapper = next((w for w in _WRAPPERS if any(key.startswith(w) for key in tensors)), "")
    return {
        re.sub(r"^(module\.|_orig_mod\.)+", "", key.removeprefix(wrapper)): value
        for key, value in tensors.items()
        if key.startswith(wrapper)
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


def weights_digest(network: torch.nn.Module) -> str:
    """SHA-256 of a network's values, whichever file or seed they came from."""
    digest = hashlib.sha256()
    for value in network.state_dict().values():
        digest.update(value.cpu().contiguous().numpy().data)
    return digest.hexdigest()
