"""A reader's fine-tuned CLIP, from a file or a transformers folder, in open_clip's layout."""

import json
import re
from pathlib import Path
from typing import Any

import torch

from fairrepro.errors import InputError
from fairrepro.nets.weights import StateDict, load_weights, read_tensors

# From transformers' names to open_clip's, applied in order.
_RENAMES = [
    (r"\btext_model\.embeddings\.position_embedding\.weight", "positional_embedding"),
    (r"\bvision_model\.embeddings\.position_embedding\.weight", "visual.positional_embedding"),
    (r"\btext_model\.(embeddings\.)?", ""),
    (r"\bvision_model\.(embeddings\.)?", "visual."),
    (r"\btext_projection\.weight", "text_projection"),
    (r"\bvisual_projection\.weight", "visual.proj"),
    ("patch_embedding", "conv1"),
    ("pre_layrnorm", "ln_pre"),
    ("post_layernorm", "ln_post"),
    ("final_layer_norm", "ln_final"),
    (r"encoder\.layers", "transformer.resblocks"),
    (r"layer_norm(\d)", r"ln_\1"),
    ("self_attn", "attn"),
    ("fc1", "c_fc"),
    ("fc2", "c_proj"),
]
_NOT_WEIGHTS = re.compile(r".*(position_ids|input_resolution|context_length|vocab_size)$")
_TRANSPOSED = re.compile(r"\b(text|visual)_projection\.weight$")


def weight_files_at(path: Path) -> list[Path]:
    """The file itself, or a transformers folder's weights, which may be in several shards."""
    if path.is_file():
        return [path]
    files = sorted(path.glob("model*.safetensors")) or sorted(path.glob("pytorch_model*.bin"))
    if not files:
        raise InputError(f"{path} has no model.safetensors or pytorch_model.bin.")
    return files


def load_finetuned(network: torch.nn.Module, files: list[Path], source: str) -> None:
    """Load weights that open_clip, OpenAI's package or transformers saved."""
    tensors = {key: value for file in files for key, value in read_tensors(file).items()}
    if any("vision_model.embeddings." in key for key in tensors):
        tensors = _from_transformers(tensors)
    load_weights(network, tensors, source, spare=_NOT_WEIGHTS)


def _from_transformers(weights: StateDict) -> StateDict:
    converted = {}
    for key, value in weights.items():
        renamed = key
        for pattern, replacement in _RENAMES:
            renamed = re.sub(pattern, replacement, renamed)
        converted[renamed] = value.T if _TRANSPOSED.search(key) else value
    for query in [key for key in converted if key.endswith((".q_proj.weight", ".q_proj.bias"))]:
        parts = [query.replace("q_proj", f"{part}_proj") for part in "qkv"]
        if all(part in converted for part in parts):
            converted[query.replace("q_proj.", "in_proj_")] = torch.cat(
                [*map(converted.pop, parts)]
            )
    return converted


def folder_settings(path: Path, base: dict[str, Any]) -> dict[str, Any]:
    """The activation and normalisation that a transformers folder states. A file states none."""
    if path.is_file():
        return {}
    config = _read_json(path / "config.json")
    # transformers may leave out what equals its defaults, which are OpenAI's ViT-B/32.
    text = {"hidden_act": "quick_gelu", "num_attention_heads": 8} | config.get("text_config", {})
    vision = {"hidden_act": "quick_gelu", "num_attention_heads": 12} | config.get(
        "vision_config", {}
    )
    activations = {text["hidden_act"], vision["hidden_act"]}
    if config.get("model_type") != "clip" or activations not in ({"gelu"}, {"quick_gelu"}):
        raise InputError(f"{path} is not a transformers CLIPModel with GELU or QuickGELU.")
    # Another number of heads would load without complaint, and give wrong embeddings.
    base_vision = base["vision_cfg"]
    base_heads = (
        base["text_cfg"].get("heads", 8),
        base_vision.get("width", 768) // base_vision.get("head_width", 64),
    )
    if (heads := (text["num_attention_heads"], vision["num_attention_heads"])) != base_heads:
        raise InputError(
            f"{path} has {heads} text and image attention heads, and its base has {base_heads}. "
            "Put its real base first in models."
        )
    settings: dict[str, Any] = {"quick_gelu": activations == {"quick_gelu"}}
    for name in ("preprocessor_config.json", "processor_config.json"):
        if (path / name).exists():
            stored = _read_json(path / name)
            stored = stored.get("image_processor", stored)
            settings |= {k: stored[f"image_{k}"] for k in ("mean", "std") if f"image_{k}" in stored}
    return settings


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise InputError(f"Can't read {path}: {error}") from None
