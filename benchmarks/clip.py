"""CLIP ViT-B/16 with OpenAI's weights, against plain open_clip."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import open_clip
import torch
from PIL import Image
from torch.nn import functional

from benchmarks.timing import Comparison, seconds
from fairrepro.clip import coop
from fairrepro.clip.prompts import RACE_WORDS, fairface_tasks
from fairrepro.openclip.checkpoints import Checkpoint
from fairrepro.openclip.model import Clip

_CONTEXT_LENGTH = 16


def compare() -> Iterator[Comparison]:
    clip = Clip(Checkpoint.parse("ViT-B-16/openai"))
    plain, _, transform = open_clip.create_model_and_transforms("ViT-B-16-quickgelu", "openai")
    plain.eval().requires_grad_(False)
    yield from (_prompts(clip, plain, task) for task in ("race", "gender"))
    yield _coop_step(clip, plain)
    yield _images(clip, plain, transform)


def _prompts(clip: Clip, plain: Any, task: str) -> Comparison:
    prompts = [text for texts in fairface_tasks()[task]["ARGP"].values() for text in texts]

    def usual() -> np.ndarray:
        return np.asarray(plain.encode_text(clip.tokenizer(prompts), normalize=True))

    difference = np.abs(usual() - clip.encode_prompts(prompts)).max()
    ours = seconds(lambda: clip.encode_prompts(prompts), 5)
    return Comparison(
        f"Encoding the {len(prompts)} ARGP {task} prompts", seconds(usual), ours, difference
    )


def usual_coop_loss(
    network: Any,
    tokens: torch.Tensor,
    context: torch.Tensor,
    pixels: torch.Tensor,
    target: torch.Tensor,
) -> torch.Tensor:
    """CoOp as it is usually written: the image encoder every step, and all 77 tokens a class."""
    words = network.token_embedding(tokens)
    shared = context.expand(len(tokens), -1, -1)
    states = torch.cat([words[:, :1], shared, words[:, 1 + len(context) :]], dim=1)
    states = network.transformer(states + network.positional_embedding, attn_mask=network.attn_mask)
    ends = network.ln_final(states)[torch.arange(len(tokens)), tokens.argmax(dim=1)]
    classes = functional.normalize(ends @ network.text_projection, dim=-1)
    images = network.encode_image(pixels, normalize=True)
    return functional.cross_entropy(network.logit_scale.exp() * images @ classes.T, target)


def _coop_step(clip: Clip, plain: Any) -> Comparison:
    random = torch.Generator().manual_seed(0)
    pixels = torch.randn(coop.BATCH_SIZE, 3, 224, 224, generator=random)
    target = torch.arange(coop.BATCH_SIZE) % len(RACE_WORDS)
    context = coop.initial_context(clip, _CONTEXT_LENGTH, random)
    tokens = clip.tokenizer([f"{'X ' * _CONTEXT_LENGTH}{word}." for word in RACE_WORDS.values()])
    usual_context = context.detach().clone().requires_grad_()
    optimiser = torch.optim.SGD([usual_context], coop.WARM_UP_RATE, momentum=0.9, weight_decay=5e-4)
    losses = []

    def usual() -> None:
        losses.append(usual_coop_loss(plain, tokens, usual_context, pixels, target))
        losses[-1].backward()
        optimiser.step()

    baseline = seconds(usual)
    features = torch.cat(
        [clip.network.encode_image(part, normalize=True) for part in pixels.split(4)]
    )
    prompts = coop.class_prompts(clip, list(RACE_WORDS), _CONTEXT_LENGTH)
    steps = coop.train_context(clip, prompts, context, features, target, epochs=50, random=random)
    difference = abs(next(steps).item() - losses[0].item())
    return Comparison("One CoOp step", baseline, seconds(lambda: next(steps), 20), difference)


def _images(clip: Clip, plain: Any, transform: Any) -> Comparison:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{number}.jpg" for number in range(32)]
        random = np.random.default_rng(0)
        for path in paths:
            Image.fromarray(random.integers(256, size=(224, 224, 3), dtype=np.uint8)).save(path)
        outputs = []

        @torch.inference_mode()
        def usual() -> None:
            pixels = torch.stack([transform(Image.open(path)) for path in paths])
            outputs.append(plain.encode_image(pixels, normalize=True).numpy())

        baseline, ours = seconds(usual), seconds(lambda: outputs.append(clip.encode_images(paths)))
    return Comparison(
        f"Embedding {len(paths)} images", baseline, ours, np.abs(np.subtract(*outputs)).max()
    )
