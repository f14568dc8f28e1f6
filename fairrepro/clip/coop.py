"""Context Optimization (Zhou et al., 2022) on image features that are computed once."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
import torch
from torch.nn import functional

from fairrepro.data.batching import whole_batches
from fairrepro.errors import InputError
from fairrepro.nets.open_clip.model import Clip
from fairrepro.nets.open_clip.text import PromptTree, context_slot

BATCH_SIZE = 32
LEARNING_RATE = 2e-3
WARM_UP_RATE = 1e-5

Loss = Callable[[torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]


def coop_loss(
    images: torch.Tensor, classes: torch.Tensor, target: torch.Tensor, scale: torch.Tensor
) -> torch.Tensor:
    """Cross-entropy on scaled cosines. Only `classes` depends on the learned context."""
    return functional.cross_entropy(scale * images @ classes.T, target)


def class_prompts(clip: Clip, classes: Sequence[str], context_length: int) -> PromptTree:
    """For each class: the shared context, its name and a full stop."""
    slots = [context_slot(index) for index in range(context_length)]
    sequences = [clip.tokens(f"{label.replace('_', ' ')}.", slots) for label in classes]
    return PromptTree(clip.network, sequences)


def official_epochs(shots: int | str) -> int:
    """CoOp's schedule for a number of shots, and the author's for all the images."""
    if shots in (1, "all"):
        return 50
    return 100 if int(shots) <= 4 else 200


def choose_shots(labels: pd.Series, shots: int | str, seed: int) -> np.ndarray:
    """The positions of `shots` random images of each class, or of all images."""
    counts = labels.value_counts()
    if counts.min() < (1 if shots == "all" else int(shots)):
        raise InputError(
            f"shots can't be {shots}: class {counts.idxmin()} has {counts.min()} training images."
        )
    if shots == "all":
        return np.arange(len(labels))
    shuffled = labels.reset_index(drop=True).sample(frac=1, random_state=seed)
    return np.sort(shuffled.groupby(shuffled, observed=True).head(int(shots)).index)


def train_context(
    clip: Clip,
    prompts: PromptTree,
    context: torch.Tensor,
    images: torch.Tensor,
    target: torch.Tensor,
    *,
    epochs: int,
    random: torch.Generator,
    loss_function: Loss = coop_loss,
) -> Iterator[torch.Tensor]:
    """Update `context` in place with the official optimiser, and yield each step's loss."""
    optimiser = torch.optim.SGD([context], LEARNING_RATE, momentum=0.9, weight_decay=5e-4)
    scale = clip.network.logit_scale.exp()
    for epoch in range(epochs):
        # The cosine starts counting after the one epoch of warm-up.
        cosine = LEARNING_RATE * (1 + math.cos(math.pi * (epoch - 1) / epochs)) / 2
        optimiser.param_groups[0]["lr"] = cosine if epoch else WARM_UP_RATE
        order = torch.randperm(len(images), generator=random).to(images.device)
        for batch in whole_batches(order, BATCH_SIZE):
            loss = loss_function(images[batch], prompts.encode(context), target[batch], scale)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            yield loss.detach()


def initial_context(clip: Clip, length: int, random: torch.Generator) -> torch.Tensor:
    """Vectors drawn from N(0, 0.02²)."""
    width = clip.checkpoint.config["text_cfg"]["width"]
    return (0.02 * torch.randn(length, width, generator=random)).to(clip.device).requires_grad_()


def nearest_words(clip: Clip, context: torch.Tensor, count: int = 3) -> pd.DataFrame:
    """The vocabulary's closest entries to each context vector, by Euclidean distance."""
    vocabulary = getattr(clip.network, "text", clip.network).token_embedding.weight
    distances, tokens = torch.cdist(context.detach(), vocabulary).topk(count, largest=False)
    rows = [
        (
            slot + 1,
            rank + 1,
            clip.tokenizer.decode([int(token)]).strip(),
            float(distances[slot, rank]),
        )
        for (slot, rank), token in np.ndenumerate(tokens.cpu().numpy())
    ]
    return pd.DataFrame(rows, columns=["slot", "rank", "word", "distance"])
