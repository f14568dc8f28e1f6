"""An image network from any of three libraries, read at every depth in one pass."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from fairrepro.errors import InputError
from fairrepro.nets.devices import laid_out
from fairrepro.nets.hub import load_timm, load_transformer, untrained_timm
from fairrepro.nets.matmul import fast_linears
from fairrepro.nets.open_clip.checkpoints import Checkpoint

#: The name of the last layer: a ResNet's average pool, or a transformer's own image vector.
OUTPUT = "output"
Transform = Callable[[Image.Image], Tensor]
#: `AutoModel` opens this class's folder without its projection.
_PROJECTED = "CLIPVisionModelWithProjection"


@dataclass(frozen=True)
class Network:
    """`run` gives each block's activations and then the output. `transform` is the model's own."""

    module: nn.Module
    run: Callable[[Tensor], list[Tensor]]
    transform: Transform
    #: Choices that change the output, and that the weights don't show.
    design: Mapping[str, str] = field(default_factory=dict)

    @property
    def side(self) -> int:
        return int(self.transform(Image.new("RGB", (64, 64))).shape[-1])

    @torch.inference_mode()
    def layers(self, pixels: Tensor) -> dict[str, np.ndarray]:
        """A float64 row an image for each layer.

        Feature maps are flattened whole, as in the paper. Tokens are read both by the class token
        and by the mean of the patches.
        """
        # An untrained network's outputs are so nearly parallel that TF32's rounding would show.
        with (
            torch.backends.cudnn.flags(enabled=True, allow_tf32=False),
            fast_linears(pixels.device),
        ):
            *blocks, output = self.run(laid_out(pixels))
        layers: dict[str, Tensor] = {}
        for number, block in enumerate(blocks, start=1):
            if block.ndim == 3:
                class_token, mean = _read_tokens(block)
                layers |= {f"block {number}": class_token, f"block {number}, mean": mean}
            else:
                layers[f"block {number}"] = block.movedim(1, -1)
        layers[OUTPUT] = _read_tokens(output)[0] if output.ndim == 3 else output
        return {name: rows.flatten(1).cpu().double().numpy() for name, rows in layers.items()}


def _read_tokens(tokens: Tensor) -> tuple[Tensor, Tensor]:
    """The class token and the patches' mean. Without a class token, both are the mean."""
    # The patches form a square, after any class and register tokens.
    extra = tokens.shape[1] - math.isqrt(tokens.shape[1]) ** 2
    mean = tokens[:, extra:].mean(dim=1)
    return tokens[:, 0] if extra else mean, mean


def _hooked(module: nn.Module, blocks: Iterable[nn.Module], transform: Transform) -> Network:
    seen: list[Tensor] = []
    for block in blocks:
        # Copied, as the next layer may work in place.
        block.register_forward_hook(lambda _, __, result: seen.append(result.clone()))

    def run(pixels: Tensor) -> list[Tensor]:
        seen.clear()
        output = module(pixels)
        return [*seen, output]

    return Network(module.eval(), run, transform)


def _timm_blocks(module: Any) -> list[nn.Module]:
    names = [stage["module"] for stage in getattr(module, "feature_info", [])]
    if names and hasattr(module, "maxpool") and hasattr(module, "layer1"):
        names[0] = "maxpool"  # The paper's first block ends after the stem's pooling.
    return [module.get_submodule(name) for name in names]


def imagenet_transform(side: int) -> Transform:
    """The centre crop and normalisation that self-supervised checkpoints are evaluated with."""
    from timm.data import create_transform

    return create_transform(side, crop_pct=0.875, interpolation="bicubic")


def blank(architecture: str, seed: int = 0, **options: Any) -> Network:
    """Random weights, with ImageNet's preprocessing or, for `ARCHITECTURE.TAG`, that model's."""
    module = untrained_timm(architecture, seed, **options)
    side = module.pretrained_cfg["input_size"][-1]
    transform = _timm_transform(module) if "." in architecture else imagenet_transform(side)
    return _hooked(module, _timm_blocks(module), transform)


def from_timm(name: str) -> Network:
    module = load_timm(name)
    return _hooked(module, _timm_blocks(module), _timm_transform(module))


def _timm_transform(module: nn.Module) -> Transform:
    from timm.data import create_transform, resolve_model_data_config

    return create_transform(**resolve_model_data_config(module))


def from_open_clip(checkpoint: Checkpoint) -> Network:
    network, transform = checkpoint.load()
    visual = network.visual
    if hasattr(visual, "trunk"):
        return _hooked(visual, _timm_blocks(visual.trunk), transform)
    if hasattr(visual, "transformer"):
        return _hooked(visual, visual.transformer.resblocks, transform)
    stages = [visual.avgpool, visual.layer1, visual.layer2, visual.layer3, visual.layer4]
    return _hooked(visual, stages, transform)


def from_transformers(name: str) -> Network:
    """From the hub or a folder. A model that also reads text gives its image tower."""
    from transformers import AutoImageProcessor

    # A classifier's checkpoint has no pooler, and nothing here reads one.
    module = load_transformer("AutoModel", name, may_lack="pooler.")
    if _PROJECTED in (module.config.architectures or []):
        module = load_transformer(_PROJECTED, name)
    try:
        processor = AutoImageProcessor.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise InputError(f"{name} has no image processor. Is it an image model? {error}") from None
    # CLIP and its kin pool and project their image vector, with or without their text tower.
    is_tower = hasattr(module, "vision_model") or module.config.model_type.endswith("vision_model")
    head = getattr(module, "visual_projection", nn.Identity()) if is_tower else None
    module = getattr(module, "vision_model", module)
    if not is_tower and getattr(module, "pooler", None) is not None:
        # It may be random, and would then change the digest of the weights at every load.
        for weight in module.pooler.parameters():
            weight.detach().zero_()
    if hasattr(module.config, "mask_ratio"):
        module.config.mask_ratio = 0.0  # A masked autoencoder would hide random patches.

    def transform(image: Image.Image) -> Tensor:
        return torch.as_tensor(processor(image, return_tensors="pt")["pixel_values"][0])

    whole = nn.ModuleList([module, head]) if head else module
    design = {OUTPUT: "pooled"} if is_tower else {}
    return Network(whole.eval(), partial(_hidden_states, module, head), transform, design)


def _hidden_states(module: nn.Module, head: nn.Module | None, pixels: Tensor) -> list[Tensor]:
    result = module(pixel_values=pixels, output_hidden_states=True)
    last = result.last_hidden_state
    if last.ndim == 4:
        return [*result.hidden_states, last.mean(dim=(2, 3))]
    pooled = result.get("pooler_output")
    # The first state is the input to the first block.
    return [*result.hidden_states[1:], head(pooled) if head and pooled is not None else last]


def raw_pixels() -> Network:
    """No network at all: the input, averaged down to 56 by 56."""
    return _hooked(nn.AvgPool2d(4), [], imagenet_transform(224))
