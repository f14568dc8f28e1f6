"""A loaded CLIP, and the embeddings of images and prompts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import open_clip
import torch
from torch.nn import functional

from fairrepro.data.batching import chunks
from fairrepro.data.labelled import LabelledImages
from fairrepro.errors import InputError
from fairrepro.io.files import value_digest
from fairrepro.nets.devices import choose_device, in_float16, prefers_float16
from fairrepro.nets.embeddings import EmbeddingCache
from fairrepro.nets.encoders import encode_images
from fairrepro.nets.open_clip import vision
from fairrepro.nets.open_clip.checkpoints import Checkpoint
from fairrepro.nets.open_clip.text import PromptTree

# Attention costs the square of a tree's size, so long lists are split.
_PROMPTS_PER_TREE = 128
_loaded: dict[str, "Clip"] = {}


class Clip:
    """A frozen CLIP in float32, with its own activation, transform and tokenizer."""

    def __init__(self, checkpoint: Checkpoint, device: str = "cpu") -> None:
        self.checkpoint = checkpoint
        self.device = device
        self.network, self.transform = checkpoint.load()
        self.network.to(device).eval().requires_grad_(False)
        vision.skip_unread_tokens(self.network.visual)
        self.tokenizer = open_clip.get_tokenizer(checkpoint.architecture)

    def encode_images(self, paths: Sequence[Path]) -> np.ndarray:
        """One unit vector a file. `embed_images` adds the cache."""

        def network(pixels: torch.Tensor) -> torch.Tensor:
            # CLIP is trained in half precision.
            with in_float16(pixels, enabled=prefers_float16(self.device)):
                vectors = self.network.encode_image(pixels)
            return functional.normalize(vectors.float())

        size = vision.batch_size(self.network.visual, self.device)
        side = int(np.max(self.network.visual.image_size))
        vectors = encode_images(
            paths, self.transform, network, device=self.device, batch_size=size, side=side
        )
        return self.checked(vectors, paths)

    def tokens(self, text: str, context: Sequence[int] = ()) -> list[int]:
        """Start token, `context`, the text's tokens, end token. Text is never cut to fit."""
        start, end = self.tokenizer.sot_token_id, self.tokenizer.eot_token_id
        words = self.tokenizer.encode(text)
        if end in words or len(words) + len(context) + 2 > self.tokenizer.context_length:
            raise InputError(
                f"The prompt {text!r} runs past the {self.tokenizer.context_length} tokens that "
                f"{self.checkpoint.name} reads."
            )
        return [start, *context, *words, end]

    @torch.no_grad()
    def encode_prompts(self, prompts: Sequence[str]) -> np.ndarray:
        """One unit vector a prompt, as `encode_text` gives."""
        # Sorting brings prompts that begin alike into one tree.
        distinct, positions = np.unique(prompts, return_inverse=True)
        batches = list(map(self._encode_batch, chunks(distinct.tolist(), _PROMPTS_PER_TREE)))
        vectors = torch.cat(batches).cpu().numpy()[positions]
        return self.checked(vectors, [f"the prompt {prompt!r}" for prompt in prompts])

    def checked(self, vectors: np.ndarray, inputs: Sequence[object]) -> np.ndarray:
        """Pass on unit vectors. Finite weights can still overflow, which leaves NaN or zeros."""
        usable = np.linalg.norm(vectors, axis=1) > 0
        if not usable.all():
            raise InputError(
                f"The embedding of {inputs[usable.argmin()]} by {self.checkpoint.name} is not "
                "finite, or is all zeros. Did its training diverge?"
            )
        return vectors

    def _encode_batch(self, prompts: list[str]) -> torch.Tensor:
        if self.checkpoint.has_causal_text_tower:
            return PromptTree(self.network, [self.tokens(prompt) for prompt in prompts]).encode()
        return self.network.encode_text(self.tokenizer(prompts).to(self.device), normalize=True)


def load_clip(checkpoint: Checkpoint, device: str = "cpu") -> Clip:
    """Load a model, or return it if it was the last one asked for. One is kept in memory."""
    key = value_digest([checkpoint.identity, device])
    if key not in _loaded:
        _loaded.clear()
        _loaded[key] = Clip(checkpoint, device)
    return _loaded[key]


def embed_images(checkpoint: Checkpoint, images: LabelledImages, device: str = "cpu") -> np.ndarray:
    """One unit vector an image, from the cache where it has them."""

    def encode(paths: Sequence[Path]) -> np.ndarray:
        return load_clip(checkpoint, device).encode_images(paths)

    return _cache(checkpoint, device).embed(images.paths, images.digests, encode)


def count_unembedded(checkpoint: Checkpoint, images: LabelledImages, device: str = "auto") -> int:
    """How many of the images the cache lacks."""
    return int(np.count_nonzero(~_cache(checkpoint, choose_device(device)).holds(images.digests)))


def _cache(checkpoint: Checkpoint, device: str) -> EmbeddingCache:
    """Half-precision vectors are kept apart, so that a run on the CPU never gets them."""
    half = {"precision": "half"} if prefers_float16(device) else {}
    return EmbeddingCache(checkpoint.identity | half, Clip, Checkpoint)
