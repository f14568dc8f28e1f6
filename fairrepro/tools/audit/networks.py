"""From a model's name to a classifier or a zero-shot model, with its own preprocessing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import open_clip
import torch
from PIL import Image
from torch.nn import functional

from fairrepro.classifiers import load_model
from fairrepro.data.batching import chunks
from fairrepro.data.labelled import LabelledImages
from fairrepro.errors import InputError
from fairrepro.nets.embeddings import EmbeddingCache
from fairrepro.nets.encoders import encode_images
from fairrepro.nets.hub import load_timm, load_transformer
from fairrepro.nets.open_clip.checkpoints import Checkpoint
from fairrepro.nets.open_clip.model import embed_images, load_clip
from fairrepro.nets.weights import refuse_adapter_folder, weights_digest

_BATCH_SIZE = 16
_LIBRARIES = ("open_clip", "timm", "transformers")


@dataclass(frozen=True)
class Classifier:
    """`classes` holds the names that each output goes by. `choose` gives each image's output."""

    classes: list[list[str]]
    choose: Callable[[LabelledImages], np.ndarray]


@dataclass(frozen=True)
class ZeroShot:
    """Both give unit vectors, one a row."""

    embed: Callable[[LabelledImages], np.ndarray]
    encode_prompts: Callable[[Sequence[str]], np.ndarray]


def open_model(name: str, device: str = "cpu") -> Classifier | ZeroShot:
    """A file that was saved here, a transformers folder, or a name in one of three libraries."""
    library, _, rest = name.partition(":")
    if library not in _LIBRARIES:
        library, rest = _library_of(name), name
    if library == "open_clip":
        checkpoint = Checkpoint.parse(rest)
        embed = partial(embed_images, checkpoint, device=device)
        return ZeroShot(embed, load_clip(checkpoint, device).encode_prompts)
    if library == "timm":
        return _from_timm(rest.removeprefix("timm/"), device)
    if library == "transformers":
        return _from_transformers(str(Path(rest).expanduser()) if rest[:1] == "~" else rest, device)
    return _from_file(Path(rest).expanduser(), device)


def _library_of(name: str) -> str:
    path, (owner, slash, _) = Path(name).expanduser(), name.partition("/")
    if path.is_dir():
        return "transformers"
    if path.is_file():
        return "fairrepro"
    if path.suffix in (".safetensors", ".pt", ".pth") or name.startswith((".", "/", "~")):
        raise InputError(f"There is no model at {name}.")
    if name.startswith("hf-hub:") or owner in open_clip.list_models():
        return "open_clip"
    return "transformers" if slash and owner != "timm" else "timm"


def _from_file(path: Path, device: str) -> Classifier:
    model = load_model(path)

    @torch.no_grad()
    def choose(images: LabelledImages) -> np.ndarray:
        if not model.encoder:
            return np.asarray(model.probabilities(images.paths).to_numpy().argmax(axis=1))
        # Through the cache, which has the images that the head was trained and tested on.
        embeddings = torch.from_numpy(model.encoder.embed(images, device))
        return np.asarray(model.network(embeddings).argmax(dim=1))

    return Classifier([[label] for label in model.classes], choose)


def _from_timm(name: str, device: str) -> Classifier:
    import timm.data

    module = load_timm(name, classifier=True).to(device)
    if not module.num_classes:
        raise InputError(f"{name} has no classifier. `fairrepro mitigate` can train one on it.")
    if own := module.pretrained_cfg.get("label_names"):
        classes = [[label] for label in own]
    elif subset := timm.data.infer_imagenet_subset(module):
        imagenet = timm.data.ImageNetInfo(subset)
        classes = [
            [imagenet.label_name_to_description(synset), synset]
            for synset in imagenet.label_names()
        ]
    else:
        classes = [[str(number)] for number in range(module.num_classes)]
    preprocessing = timm.data.resolve_model_data_config(module)
    transform = timm.data.create_transform(**preprocessing)
    logits = _cached(module, module, transform, {"timm": name, **preprocessing}, device)
    return Classifier(classes, lambda images: logits(images).argmax(axis=1))


def _from_transformers(name: str, device: str) -> Classifier | ZeroShot:
    refuse_adapter_folder(Path(name))
    config = _beside_weights("AutoConfig", name)
    is_zero_shot = hasattr(config, "text_config")
    processor = _beside_weights("AutoImageProcessor", name)
    kind = "AutoModel" if is_zero_shot else "AutoModelForImageClassification"
    module = load_transformer(kind, name).to(device)
    design = {"config": config.to_json_string(), "processor": processor.to_json_string()}

    def transform(image: Image.Image) -> torch.Tensor:
        pixels = torch.as_tensor(processor(image, return_tensors="pt")["pixel_values"][0])
        if pixels.ndim != 3:
            raise InputError(f"{name} takes images of any shape, which an audit can't run.")
        return pixels

    if not is_zero_shot:
        logits = _cached(module, lambda pixels: module(pixels).logits, transform, design, device)
        classes = [[config.id2label[number]] for number in range(config.num_labels)]
        if len(classes) < 2:
            raise InputError(f"{name} gives one score, not classes. Audit a table of its answers.")
        return Classifier(classes, lambda images: logits(images).argmax(axis=1))
    if not (hasattr(module, "get_image_features") and hasattr(module, "get_text_features")):
        raise InputError(f"{name} is not a zero-shot model like CLIP or SigLIP, nor a classifier.")

    def embed(pixels: torch.Tensor) -> torch.Tensor:
        return _unit_vectors(module.get_image_features(pixel_values=pixels))

    encode = partial(_encode_prompts, module, _beside_weights("AutoTokenizer", name))
    return ZeroShot(_cached(module, embed, transform, design, device), encode)


def _beside_weights(kind: str, name: str) -> Any:
    """A transformers model's configuration, processor or tokenizer."""
    import transformers

    transformers.logging.set_verbosity_error()
    try:
        return getattr(transformers, kind).from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"Can't load the transformers model {name}: {error}") from None


@torch.inference_mode()
def _encode_prompts(module: Any, tokenizer: Any, prompts: Sequence[str]) -> np.ndarray:
    length = module.config.text_config.max_position_embeddings
    for prompt in prompts:
        if len(tokenizer(prompt)["input_ids"]) > length:
            raise InputError(f"The prompt {prompt!r} runs past the model's {length} tokens.")
    # SigLIP reads its last position, so it must be padded to the full length, as in training.
    padding = {"padding": "max_length", "max_length": length}
    options = padding if module.config.model_type.startswith("siglip") else {"padding": True}
    batches = (
        tokenizer(list(batch), return_tensors="pt", **options).to(module.device)
        for batch in chunks(list(prompts), _BATCH_SIZE)
    )
    vectors = [_unit_vectors(module.get_text_features(**tokens)) for tokens in batches]
    return torch.cat(vectors).cpu().numpy()


def _unit_vectors(output: Any) -> torch.Tensor:
    """transformers 4 gives the vectors, and 5 an object that holds them."""
    return functional.normalize(getattr(output, "pooler_output", output))


def _cached(
    module: torch.nn.Module,
    network: Callable[[torch.Tensor], torch.Tensor],
    transform: Callable[[Image.Image], torch.Tensor],
    design: Mapping[str, object],
    device: str,
) -> Callable[[LabelledImages], np.ndarray]:
    """A function from images to the network's outputs, which runs it only on new images."""
    cache = EmbeddingCache({"weights": weights_digest(module), **design}, open_model)
    side = transform(Image.new("RGB", (64, 64))).shape[-1]
    options: dict[str, Any] = {"device": device, "batch_size": _BATCH_SIZE, "side": side}
    encode = partial(encode_images, transform=transform, network=network, **options)
    return lambda images: cache.embed(images.paths, images.digests, encode)
