"""Models on the Hugging Face hub: whether they are here yet, and loading them whole."""

from pathlib import Path
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError

from fairrepro.errors import InputError, list_some, unknown
from fairrepro.nets.devices import seeded
from fairrepro.nets.weights import refuse_adapter_folder, refuse_adapter_keys, require_finite


def load_transformer(
    kind: str, name: str, *, may_lack: str | tuple[str, ...] = (), **options: Any
) -> Any:
    """Load with the class `kind`, in float32. Only weights under `may_lack` may be random."""
    import transformers

    refuse_adapter_folder(Path(name))
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        module, report = getattr(transformers, kind).from_pretrained(
            name, output_loading_info=True, trust_remote_code=False, **options
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(f"Can't load the transformers model {name}: {error}") from None
    refuse_adapter_keys(report["unexpected_keys"], name)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(may_lack)):
        raise InputError(f"The weights of {name} are incomplete. Missing: {list_some(missing, 3)}.")
    require_finite(module.to(torch.float32), name)
    return module


def load_timm(name: str, *, classifier: bool = False) -> Any:
    """A pretrained timm model, without its classifier unless that is asked for."""
    import timm

    try:
        module = timm.create_model(
            name, pretrained=True, num_classes=None if classifier else 0
        ).eval()
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"Can't load the timm model {name}: {error}") from None
    require_finite(module, name)
    return module


def untrained_timm(architecture: str, seed: int, **options: Any) -> Any:
    """A timm architecture with random weights. ResNets start as torchvision's do."""
    import timm

    if not timm.is_model(architecture):
        raise unknown("timm architecture", architecture, timm.list_models())
    if timm.models.is_model_in_modules(architecture, ["resnet"]):
        options["zero_init_last"] = False
    with seeded(seed):
        return timm.create_model(architecture, num_classes=0, **options).eval()


def pending_bytes(repository: str, guess: int) -> int:
    """Nothing if the weights are in Hugging Face's cache, and otherwise `guess`."""
    return 0 if is_cached(repository) else guess


def is_cached(repository: str, prefix: str = "") -> bool:
    """Whether the weights are here. `prefix` starts their file's name."""
    files = (f"{prefix}model.safetensors", f"{prefix}pytorch_model.bin")
    try:
        return any(isinstance(try_to_load_from_cache(repository, file), str) for file in files)
    except ValueError:
        raise InputError(f"{repository!r} is not a model's name on the hub.") from None
