"""The one training loop, which a killed run takes up again at its last whole epoch."""

import pickle
import zipfile
import zlib
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fairrepro.data.batching import whole_batches
from fairrepro.errors import InputError
from fairrepro.fscl.augmentation import augment, hide_features
from fairrepro.fscl.losses import Loss, Rule, masked_loss, pair_up
from fairrepro.fscl.networks import Encoder, perceptron
from fairrepro.fscl.recipes import Recipe
from fairrepro.fscl.splits import Split
from fairrepro.io.files import atomic_write
from fairrepro.nets.backbones import ImageNetWeights
from fairrepro.nets.devices import in_float16, place, seeded, send
from fairrepro.nets.heads import Adapter

#: The authors multiply their loss by the temperature over this.
BASE_TEMPERATURE = 0.07
#: What reading a file with wrong bytes can raise.
_DAMAGE = (
    EOFError,
    KeyError,
    OSError,
    RuntimeError,
    ValueError,
    pickle.UnpicklingError,
    zipfile.BadZipFile,
    zlib.error,
)
#: What `Training.epoch` yields for each step.
STEP_COLUMNS = ["loss", "anchors", "no_positive", "no_negative", "alone_in_cell"]


def reverse_gradient(features: Tensor, strength: float) -> Tensor:
    """The same values, whose gradient is multiplied by minus `strength`."""
    return features.detach() - strength * (features - features.detach())


class Training:
    """Contrastive learning by `rule` on two views, or without one cross-entropy on a single view.

    The seed fixes the first weights, the batches and their views, whatever the method.
    """

    def __init__(
        self,
        split: Split,
        recipe: Recipe,
        seed: int,
        device: str,
        *,
        rule: Rule | None = None,
        loss: Loss = masked_loss,
        reweight: bool = False,
        reversal: float = 0.0,
        pretrained: ImageNetWeights | None = None,
        half_precision: bool = False,
    ) -> None:
        self.split, self.recipe, self.seed, self.device = split, recipe, seed, device
        self.rule, self.loss, self.reversal = rule, loss, reversal
        self.views = 2 if rule else 1
        self.frozen = recipe.architecture == "frozen"
        with seeded(seed):
            self.encoder = (
                Adapter(split.stack[split.rows]) if self.frozen else Encoder(recipe, pretrained)
            )
            width = self.encoder.width
            self.head = perceptron(width) if rule else nn.Linear(width, len(split.classes))
            self.adversary = perceptron(width, len(split.groups))
        self.networks = place(nn.ModuleList([self.encoder, self.head, self.adversary]), device)
        self.optimiser = torch.optim.SGD(
            self.networks.parameters(), momentum=0.9, weight_decay=1e-4, fused=device != "cpu"
        )
        # The fused kernel would leave these uninitialised if the scaler skipped its first step.
        for weight in self.networks.parameters():
            self.optimiser.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
        self.scaler = torch.amp.GradScaler(torch.device(device).type, enabled=half_precision)
        self.target = torch.tensor(split.target, device=device)
        self.group = torch.tensor(split.group, device=device)
        weights = split.balancing_weights() if reweight else np.ones(len(split))
        self.weights = torch.tensor(weights, dtype=torch.float32, device=device)

    def fit(self, checkpoint: Path | None = None) -> list[Tensor]:
        """Train to the end, and return each epoch's steps. `checkpoint` holds the progress."""
        history = self._resume(checkpoint) if checkpoint and checkpoint.exists() else []
        for number in range(len(history) + 1, self.recipe.epochs + 1):
            history.append(torch.stack(list(self.epoch(number))).cpu())
            if not history[-1].isfinite().all():
                raise InputError(f"Training diverged in epoch {number}. Lower learning_rate.")
            if checkpoint:
                with atomic_write(checkpoint) as scratch:
                    torch.save({"history": history, **self._state()}, scratch)
        return history

    def epoch(self, number: int) -> Iterator[Tensor]:
        """Take each step, and yield its `STEP_COLUMNS`. Nothing here waits for the device."""
        random = np.random.default_rng([self.seed, number])
        for positions in whole_batches(random.permutation(len(self.split)), self.recipe.batch_size):
            pixels = self.split.take(positions, self.device).repeat_interleave(self.views, dim=0)
            if self.frozen:
                views = hide_features(pixels, random)
            else:
                views = augment(pixels, self.recipe.image_size, random)
            yield self.step(views, torch.from_numpy(positions), self.recipe.rate(number))

    def step(self, views: Tensor, positions: Tensor, rate: float) -> Tensor:
        """Learn from the views of the training images at these positions."""
        positions = send(positions, self.device)
        target, group = self.target[positions], self.group[positions]
        with in_float16(views, enabled=self.scaler.is_enabled()):
            features = self.encoder(views).float()
        if self.rule:
            loss, counts = self._contrast(self.rule, self.head(features), target, group)
        else:
            losses = functional.cross_entropy(self.head(features), target, reduction="none")
            loss, counts = (self.weights[positions] * losses).mean(), losses.new_zeros(4)
        if self.reversal:
            guesses = self.adversary(reverse_gradient(features, self.reversal))
            loss = loss + functional.cross_entropy(guesses, group.repeat_interleave(self.views))
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.zero_grad()
        self.scaler.scale(loss).backward()
        self.scaler.step(self.optimiser)
        self.scaler.update()
        return torch.cat([loss.detach()[None], counts])

    def _contrast(
        self, rule: Rule, outputs: Tensor, target: Tensor, group: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The loss, and counts of the anchors that lack partners."""
        terms = len(self.split.classes) * len(self.split.groups) ** 2
        pairs = pair_up(target, group, self.views, terms)
        masks, temperature = rule(pairs), self.recipe.temperature
        loss = self.loss(functional.normalize(outputs), masks, temperature)
        cell_mates = pairs.same_target & pairs.same_group & ~pairs.same_image
        partners = torch.stack([masks.attract, masks.repel & ~masks.attract, cell_mates])
        counts = functional.pad((~partners.any(dim=2)).sum(dim=1), (1, 0), value=len(outputs))
        return loss * (temperature / BASE_TEMPERATURE), counts

    def _state(self) -> dict[str, Any]:
        return {
            "networks": self.networks.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "scaler": self.scaler.state_dict(),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        """Take only values, as the kernels, layouts and precision belong to this run's device."""
        self.networks.load_state_dict(state["networks"])
        for number, weight in enumerate(self.networks.parameters()):
            momentum = state["optimiser"]["state"][number]["momentum_buffer"]
            self.optimiser.state[weight]["momentum_buffer"].copy_(momentum)
        # A run in float32 has no scale to pass on.
        if state["scaler"]:
            self.scaler.load_state_dict(state["scaler"])

    def _resume(self, checkpoint: Path) -> list[Tensor]:
        """The finished epochs. A damaged checkpoint has none, and is written over."""
        start = deepcopy(self._state())
        try:
            # torch doesn't look at its own checksums.
            with zipfile.ZipFile(checkpoint) as file:
                if member := file.testzip():
                    raise zipfile.BadZipFile(member)
            state = torch.load(checkpoint, map_location="cpu", weights_only=True)
            self._restore(state)
            return list(state["history"])
        except _DAMAGE:
            self._restore(start)
            return []
