"""Models on the Hugging Face hub: whether they are here yet, and loading them whole."""

from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache

from fairrepro.errors import InputError, list_some, unknown
from fairrepro.nets.devices import seeded


def load_transformer(
    kind: str, name: str, *, may_lack: str | tuple[str, ...] = (), **options: Any
) -> Any:
    """Load with the auto class `kind`, in float32. Only weights under `may_lack` may be random."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        module, report = getattr(transformers, kind).from_pretrained(
            name, output_loading_info=True, trust_remote_code=False, **options
        )
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Can't load the transformers model {name}: {error}") from None
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(may_lack)):
        raise InputError(f"The weights of {name} are incomplete. Missing: {list_some(missing, 3)}.")
    return module.to(torch.float32)


def load_timm(name: str) -> Any:
    """A pretrained timm model, without its classifier."""
    import timm

    try:
        return timm.create_model(name, pretrained=True, num_classes=0).eval()
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"Can't load the timm model {name}: {error}") from None


def untrained_timm(architecture: str, seed: int) -> Any:
    """A timm architecture with random weights. ResNets start as torchvision's do."""
    import timm

    if not timm.is_model(architecture):
        raise unknown("timm architecture", architecture, timm.list_models())
    is_resnet = timm.models.is_model_in_modules(architecture, ["resnet"])
    options: dict[str, Any] = {"zero_init_last": False} if is_resnet else {}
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
