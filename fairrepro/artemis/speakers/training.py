"""Training a neural speaker, and having any speaker describe paintings."""

import math
from collections.abc import Iterator
from copy import deepcopy

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from fairrepro.artemis.features import Grids
from fairrepro.artemis.speakers import Kind
from fairrepro.artemis.speakers.attend import AttendAndTell
from fairrepro.artemis.speakers.base import Recipe, Speaker
from fairrepro.artemis.speakers.beam import beam_search
from fairrepro.artemis.speakers.meshed import MeshedMemory
from fairrepro.artemis.words import PAD, Vocabulary
from fairrepro.data.batching import chunks
from fairrepro.errors import InputError

_PATIENCE, _PLATEAU = 5, 2
_MAX_WARM_UP = 10_000
#: The image network learns at this share of the rate.
_ENCODER_RATE = 0.2


class Training:
    """Rows have `image`, `emotion` and `text`. Seed torch first: it draws weights and dropout."""

    def __init__(self, kind: Kind, grids: Grids, vocabulary: Vocabulary, recipe: Recipe) -> None:
        self.kind, self.grids, self.vocabulary, self.recipe = kind, grids, vocabulary, recipe
        sizes = len(vocabulary.words), grids.eval()(np.zeros(1, int)).shape[2], recipe.width
        grounded = kind.endswith("grounded")
        self.speaker: Speaker = (
            MeshedMemory(*sizes, recipe.layers, grounded=grounded)
            if kind.startswith("M2")
            else AttendAndTell(*sizes, grounded=grounded, blind=kind == "blind")
        )
        self.networks = nn.ModuleList([self.speaker.to(grids.device), grids])

    def fit(self, train: pd.DataFrame, valid: pd.DataFrame, seed: int) -> pd.DataFrame:
        """Keep the epoch with the lowest validation loss. Returns each epoch's losses."""
        words, held_out = (self.vocabulary.encode(rows["text"].tolist()) for rows in (train, valid))
        counts = np.bincount(
            words[:, 1:][words[:, 1:] != PAD], minlength=len(self.vocabulary.words)
        )
        self.speaker.output.bias.data.copy_(torch.tensor(np.log((counts + 1) / counts.sum())))
        groups = [{"params": list(network.parameters())} for network in self.networks]
        optimiser = torch.optim.Adam(
            groups, betas=(0.9, 0.98 if self.kind.startswith("M2") else 0.999)
        )
        planned = self.recipe.epochs * math.ceil(len(train) / self.recipe.batch_size)
        warm_up, random = min(_MAX_WARM_UP, 1 + planned // 4), np.random.default_rng(seed)
        history: list[tuple[float, float]] = []
        step, rate, kept, best = 0, self.recipe.learning_rate, {}, 0
        for epoch in range(self.recipe.epochs):
            self.networks.train()
            losses = []
            for loss, penalty, _ in self._losses(train, words, random.permutation(len(train))):
                step += 1
                if self.kind.startswith("M2"):
                    rate = self.recipe.learning_rate * min(
                        step / warm_up, math.sqrt(warm_up / step)
                    )
                for group, share in zip(optimiser.param_groups, (1, _ENCODER_RATE), strict=True):
                    group["lr"] = share * rate
                optimiser.zero_grad()
                (loss + penalty).backward()
                nn.utils.clip_grad_norm_(self.networks.parameters(), 5)
                optimiser.step()
                losses.append(loss.detach())
            history.append((torch.stack(losses).mean().item(), self._validate(valid, held_out)))
            if not np.isfinite(history[-1]).all():
                raise InputError(f"{self.kind} diverged in epoch {epoch + 1}. Lower learning_rate.")
            if history[-1][1] < history[best][1] or not epoch:
                kept, best = deepcopy(self.networks.state_dict()), epoch
            elif epoch - best == _PATIENCE:
                break
            elif epoch - best > _PLATEAU:
                rate /= 2
        self.networks.load_state_dict(kept)
        return pd.DataFrame(history, columns=["training", "validation"])

    @torch.no_grad()
    def describe(self, rows: pd.DataFrame) -> list[str]:
        """A caption for each row's `image` and, if the speaker is grounded, its `emotion`."""
        self.networks.eval()
        captions = []
        for batch in chunks(rows, self.recipe.batch_size):
            words = beam_search(self.speaker, *self._inputs(batch), self.recipe.beam)
            captions += self.vocabulary.decode(words.tolist())
        return captions

    @torch.no_grad()
    def _validate(self, rows: pd.DataFrame, words: np.ndarray) -> float:
        self.networks.eval()
        parts = [(loss.item(), n) for loss, _, n in self._losses(rows, words, np.arange(len(rows)))]
        return float(np.average([loss for loss, _ in parts], weights=[n for _, n in parts]))

    def _losses(
        self, rows: pd.DataFrame, words: np.ndarray, order: np.ndarray
    ) -> Iterator[tuple[Tensor, Tensor | float, int]]:
        """Each batch's cross-entropy, penalty and number of words."""
        for chosen in chunks(order, self.recipe.batch_size):
            text = words[chosen][:, (words[chosen] != PAD).any(axis=0)]
            given = torch.from_numpy(text).to(self.grids.device)
            hidden, penalty = self.speaker(*self._inputs(rows.iloc[chosen]), given[:, :-1])
            # Only real words reach the output layer, which is the largest.
            real = torch.from_numpy(np.flatnonzero(text[:, 1:] != PAD)).to(given.device)
            logits = self.speaker.output(hidden.flatten(0, 1)[real])
            yield functional.cross_entropy(logits, given[:, 1:].flatten()[real]), penalty, len(real)

    def _inputs(self, rows: pd.DataFrame) -> tuple[Tensor, Tensor]:
        emotion = torch.tensor(rows["emotion"].cat.codes.to_numpy(np.int64))
        return self.grids(rows["image"].to_numpy()), emotion.to(self.grids.device)
