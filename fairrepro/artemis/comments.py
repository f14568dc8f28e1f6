"""GoEmotions as a stand-in for paintings: comments that have one label, and their embeddings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch.nn import functional

from fairrepro.artemis.emotions import ELSE
from fairrepro.artemis.fine_emotions import TextModel
from fairrepro.data import goemotions
from fairrepro.data.batching import chunks
from fairrepro.data.stacks import cached_stack
from fairrepro.nets import hub
from fairrepro.nets.matmul import fast_linears

#: GoEmotions' authors group their emotions so. The last are their ambiguous ones, and neutral.
POLARITIES = {
    "positive": [
        *("admiration", "amusement", "approval", "caring", "desire", "excitement"),
        *("gratitude", "joy", "love", "optimism", "pride", "relief"),
    ],
    "negative": [
        *("anger", "annoyance", "disappointment", "disapproval", "disgust", "embarrassment"),
        *("fear", "grief", "nervousness", "remorse", "sadness"),
    ],
    ELSE: ["confusion", "curiosity", "realization", "surprise", "neutral"],
}
EMOTIONS = [emotion for emotions in POLARITIES.values() for emotion in emotions]
#: For each emotion, 1 if it is positive, -1 if it is negative, and otherwise 0.
SIDES = np.repeat([1, -1, 0], [len(emotions) for emotions in POLARITIES.values()])
_ENCODER_BYTES = 91_000_000
_MAX_TOKENS = 128


class SentenceEncoder(TextModel):
    """A transformer whose tokens' mean, at unit length, stands for the sentence."""

    @property
    def download_bytes(self) -> int:
        on_hub = isinstance(self.location, str)
        return hub.pending_bytes(str(self.location), _ENCODER_BYTES) if on_hub else 0

    def embed(self, texts: Sequence[str], device: str) -> Iterator[np.ndarray]:
        """A vector for each text."""
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(str(self.location))
        network = hub.load_transformer("AutoModel", str(self.location), may_lack="pooler.")
        network.to(device).eval()
        options = {"padding": True, "truncation": True, "max_length": _MAX_TOKENS}
        # Batches of like lengths need little padding.
        order, vectors = np.argsort([len(text) for text in texts], kind="stable"), []
        for rows in chunks(order, 64):
            tokens = tokenizer([texts[row] for row in rows], return_tensors="pt", **options)
            with torch.no_grad(), fast_linears(device):
                states = network(**tokens.to(device)).last_hidden_state
            sums = (states * tokens["attention_mask"][..., None]).sum(dim=1)
            vectors.append(functional.normalize(sums).cpu().numpy())
        yield from np.concatenate(vectors)[np.argsort(order)]


_MINI_LM = "sentence-transformers/all-MiniLM-L6-v2"
MINI_LM = SentenceEncoder(_MINI_LM, _MINI_LM)


@dataclass(frozen=True)
class Comments:
    """A row of `vectors` a comment, and its label as a position in `EMOTIONS`."""

    vectors: np.ndarray
    emotions: np.ndarray

    def __len__(self) -> int:
        return len(self.emotions)

    def __getitem__(self, rows: np.ndarray) -> "Comments":
        return Comments(self.vectors[rows], self.emotions[rows])

    @property
    def sides(self) -> np.ndarray:
        return SIDES[self.emotions]

    @property
    def counts(self) -> np.ndarray:
        """Each comment's labels, in a column an emotion, as paintings have them."""
        return np.eye(len(EMOTIONS), dtype=int)[self.emotions]


def load_comments(
    source: goemotions.GoEmotions,
    split: str,
    encoder: SentenceEncoder,
    device: str,
    limit: int | None = None,
) -> Comments:
    """The split's first `limit` comments that have exactly one label. Embeddings are cached."""
    texts, labels = source.read(split)
    rows = np.flatnonzero(labels.sum(axis=1) == 1)[:limit]
    columns = [goemotions.EMOTIONS.index(emotion) for emotion in EMOTIONS]
    chosen = [texts[row] for row in rows]
    embed = partial(encoder.embed, chosen, device)
    vectors = cached_stack([encoder.identity, chosen], len(chosen), embed)
    return Comments(np.array(vectors), labels[rows][:, columns].argmax(axis=1))
