"""The methods. Each is a function from the networks and a batch to one loss."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fairrepro.debias.difficulty import Difficulty
from fairrepro.debias.networks import Networks, Pixels
from fairrepro.debias.recipes import Recipe
from fairrepro.errors import InputError
from fairrepro.io.columns import Column, read_classes


@dataclass(frozen=True)
class Batch:
    step: int
    pixels: Pixels
    target: Tensor
    #: Each image's position in the training set.
    index: Tensor
    #: With BiasEnsemble: 1 for the images in the amplified set, and 0 for the rest.
    amplified: Tensor | None


@dataclass(frozen=True)
class Context:
    """What outlives a batch."""

    recipe: Recipe
    difficulty: Difficulty
    random: torch.Generator
    #: For each training image, the class that its bias suggests, if bias labels say so.
    bias: Tensor | None


Objective = Callable[[Networks, Batch, Context], Tensor]


def cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    """-log p for each image, where p is the softmax probability of its class."""
    return functional.cross_entropy(logits, target, reduction="none")


def generalized_cross_entropy(
    logits: Tensor | np.ndarray, target: Column, q: float = 0.7
) -> Tensor:
    """(1 - p^q) / q for each image. Its gradient is p^q times cross-entropy's.

    `logits` is (images, classes), and `target` holds each image's class as a column number.
    """
    if not 0 < q <= 1:
        raise InputError(f"q must be above 0 and at most 1, not {q}.")
    logits = torch.as_tensor(logits)
    # The usual tensor needs no reading, which would cost more than the loss does.
    if not (isinstance(target, Tensor) and target.dtype == torch.long):
        classes = np.asarray(read_classes(target, "target"))
        if classes.dtype.kind not in "biuf":
            raise InputError(f"target must hold class numbers, not names such as {classes[0]!r}.")
        target = torch.tensor(classes).long()
    if logits.ndim != 2 or target.shape != logits.shape[:1]:
        raise InputError(
            "logits and target must have shapes (images, classes) and (images,), "
            f"not {tuple(logits.shape)} and {tuple(target.shape)}."
        )
    if not torch.equal(target, target.clamp(0, logits.shape[1] - 1)):
        raise InputError(f"target must hold class numbers from 0 to {logits.shape[1] - 1}.")
    return soften(cross_entropy(logits, target.to(logits.device)), q)


def soften(losses: Tensor, q: float) -> Tensor:
    """From cross-entropy, -log p, to GCE, (1 - p^q) / q."""
    return torch.expm1(-q * losses) / -q


def bias_loss(losses: Tensor, amplified: Tensor | None, q: float) -> Tensor:
    """What the biased network minimises, given its cross-entropy on each image."""
    if amplified is None:
        # GCE, times q as in the authors' code.
        return q * soften(losses, q).mean()
    # BiasEnsemble: cross-entropy on the amplified set. A batch with none adds nothing.
    return losses @ amplified / amplified.sum().clamp(min=1)


def plain(networks: Networks, batch: Batch, context: Context) -> Tensor:
    return functional.cross_entropy(networks(batch.pixels), batch.target)


def detector(networks: Networks, batch: Batch, context: Context) -> Tensor:
    return bias_loss(cross_entropy(networks(batch.pixels), batch.target), None, context.recipe.q)


def lff(networks: Networks, batch: Batch, context: Context) -> Tensor:
    """Learning from Failure: stress the images that the biased network finds hard."""
    biased = cross_entropy(networks.biased(batch.pixels), batch.target)
    debiased = cross_entropy(networks(batch.pixels), batch.target)
    weights = context.difficulty.update(batch.index, biased, debiased)
    return bias_loss(biased, batch.amplified, context.recipe.q) + (weights * debiased).mean()


def lff_with_bias_labels(networks: Networks, batch: Batch, context: Context) -> Tensor:
    """LfF whose biased network is told to predict the bias: as biased as one can be."""
    if context.bias is None:
        raise InputError(
            "LfF+labels needs every training image's bias to be one class's usual one."
        )
    logits = networks.biased(batch.pixels)
    debiased = cross_entropy(networks(batch.pixels), batch.target)
    weights = context.difficulty.update(batch.index, cross_entropy(logits, batch.target), debiased)
    return cross_entropy(logits, context.bias[batch.index]).mean() + (weights * debiased).mean()


def disent(networks: Networks, batch: Batch, context: Context) -> Tensor:
    """DisEnt: LfF with two features an image, later also with the bias features shuffled."""
    recipe, target, amplified = context.recipe, batch.target, batch.amplified
    intrinsic, bias = networks.encoder(batch.pixels), networks.biased_encoder(batch.pixels)

    def losses(bias: Tensor, bias_target: Tensor) -> tuple[Tensor, Tensor]:
        """Each head reads both features, and trains only its own encoder."""
        biased = networks.biased_head(torch.cat([intrinsic.detach(), bias], dim=1))
        debiased = networks.head(torch.cat([intrinsic, bias.detach()], dim=1))
        return cross_entropy(biased, bias_target), cross_entropy(debiased, target)

    def total(biased: Tensor, debiased: Tensor, amplified: Tensor | None) -> Tensor:
        return (weights * debiased).mean() + recipe.bias_weight * bias_loss(
            biased, amplified, recipe.q
        )

    biased, debiased = losses(bias, target)
    weights = context.difficulty.update(batch.index, biased, debiased)
    loss = total(biased, debiased, amplified)
    if batch.step > recipe.phase:
        swap = torch.randperm(len(target), generator=context.random, device=target.device)
        members = None if amplified is None else amplified[swap]
        loss = loss + recipe.swap_weight * total(*losses(bias[swap], target[swap]), members)
    return loss
