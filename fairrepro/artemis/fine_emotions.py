"""A text classifier for GoEmotions' 28 emotions: fine-tuning it, and reading captions with it."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from fairrepro.data.batching import chunks
from fairrepro.data.goemotions import EMOTIONS
from fairrepro.errors import InputError
from fairrepro.io.files import file_digest, value_digest, writing_in
from fairrepro.nets import hub
from fairrepro.nets.matmul import fast_linears
from fairrepro.nets.weights import weights_digest

_MAX_TOKENS = 128
#: Comments are sorted by length within this many batches, which leaves almost no padding.
_BATCHES_SORTED = 20


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """The defaults are the authors'. With `comments`, only that many are used."""

    comments: int | None = None
    epochs: int = 5
    learning_rate: float = 2e-5
    batch_size: int = 32
    train_embeddings: bool = True


@dataclass(frozen=True)
class TextModel:
    """A transformers model on the hub, or in a folder."""

    location: str | Path
    name: str

    @property
    def download_bytes(self) -> int:
        size = 330_000_000 if "distil" in self.name else 500_000_000
        return hub.pending_bytes(self.location, size) if isinstance(self.location, str) else 0

    @cached_property
    def identity(self) -> dict[str, str]:
        if isinstance(self.location, Path):
            if not self.location.is_dir():
                raise InputError(f"{self.location} must be a folder from `save_pretrained`.")
            files = sorted(path for path in self.location.iterdir() if path.is_file())
            return {"weights": value_digest([file_digest(path) for path in files])}
        module = hub.load_transformer("AutoModel", self.location, may_lack="pooler.")
        module.pooler = None
        return {"weights": weights_digest(module)}


class Classifier:
    """Unless it is `trained` already, its last layers are drawn from torch's generator."""

    def __init__(self, model: TextModel, device: str, *, trained: bool) -> None:
        from transformers import AutoTokenizer

        fresh: dict[str, Any] = {
            "may_lack": ("classifier.", "pre_classifier."),
            "num_labels": len(EMOTIONS),
        }
        kind, self.device = "AutoModelForSequenceClassification", device
        self.network = hub.load_transformer(kind, str(model.location), **{} if trained else fresh)
        self.network.to(device)
        self.tokenizer = AutoTokenizer.from_pretrained(str(model.location))
        names = [name.lower() for _, name in sorted(self.network.config.id2label.items())]
        if len(names) != len(EMOTIONS):
            raise InputError(f"{model.name} has {len(names)} outputs, and GoEmotions has 28.")
        self.order = (
            [names.index(e) for e in EMOTIONS] if set(names) == set(EMOTIONS) else range(28)
        )

    def steps(
        self, texts: Sequence[str], labels: np.ndarray, tuning: Tuning, seed: int
    ) -> Iterator[torch.Tensor]:
        """Fine-tune, and yield each step's loss."""
        random = np.random.default_rng(seed)
        chosen = random.permutation(len(texts))[: tuning.comments]
        # Starting from each label's frequency saves the steps that would go to learning it.
        rates = (labels[chosen].sum(axis=0) + 1) / (len(chosen) + 2)
        list(self.network.classifier.parameters())[-1].data.copy_(torch.tensor(rates).logit())
        self.network.get_input_embeddings().requires_grad_(tuning.train_embeddings)
        weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        optimiser = torch.optim.AdamW(weights, tuning.learning_rate, weight_decay=0, fused=True)
        batches = []
        for _ in range(tuning.epochs):
            epoch = [
                batch
                for pool in chunks(random.permutation(chosen), _BATCHES_SORTED * tuning.batch_size)
                for batch in _by_length(texts, pool, tuning.batch_size)
            ]
            batches += [epoch[position] for position in random.permutation(len(epoch))]
        self.network.train()
        for step, batch in enumerate(tqdm(batches, "Fine-tuning", delay=5, mininterval=30)):
            optimiser.param_groups[0]["lr"] = tuning.learning_rate * (1 - step / len(batches))
            truth = torch.tensor(labels[batch], dtype=torch.float32, device=self.device)
            loss = functional.binary_cross_entropy_with_logits(self._forward(texts, batch), truth)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1)
            optimiser.step()
            yield loss.detach()

    @torch.no_grad()
    def logits(self, texts: Sequence[str]) -> np.ndarray:
        """A row for each text, in the order of `EMOTIONS`."""
        self.network.eval()
        logits = np.empty((len(texts), len(EMOTIONS)), np.float32)
        for batch in _by_length(texts, np.arange(len(texts)), 64):
            logits[batch] = self._forward(texts, batch).cpu().numpy()[:, self.order]
        return logits

    def save(self, folder: Path) -> None:
        """Write the whole folder or nothing."""
        folder.parent.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(".partial", dir=folder.parent) as scratch,
            writing_in(folder.parent),
        ):
            for part in (self.network, self.tokenizer):
                part.save_pretrained(Path(scratch, "new"))
            if folder.exists():
                folder.replace(Path(scratch, "old"))
            Path(scratch, "new").replace(folder)

    def _forward(self, texts: Sequence[str], rows: np.ndarray) -> torch.Tensor:
        options = {"padding": True, "truncation": True, "max_length": _MAX_TOKENS}
        tokens = self.tokenizer([texts[row] for row in rows], return_tensors="pt", **options)
        with fast_linears(self.device):
            return self.network(**tokens.to(self.device)).logits


def _by_length(texts: Sequence[str], rows: np.ndarray, size: int) -> list[np.ndarray]:
    return chunks(rows[np.argsort([len(texts[row]) for row in rows], kind="stable")], size)
