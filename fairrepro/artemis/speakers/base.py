"""What training and beam search need of a neural speaker."""

from dataclasses import dataclass

from torch import Tensor, nn

#: Tensors whose first axis is the batch.
Tensors = tuple[Tensor, ...]
MAX_WORDS = 30


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are the authors'. `layers` is the transformer's, and `finetune` the LSTM's."""

    width: int = 512
    layers: int = 3
    epochs: int = 50
    batch_size: int = 128
    learning_rate: float = 5e-4
    finetune: bool = True
    min_count: int = 5
    beam: int = 5


class Speaker(nn.Module):
    """`output` turns a hidden vector into logits over the next word."""

    output: nn.Linear
    #: What logits are divided by when decoding.
    temperature = 1.0

    def start(self, grid: Tensor, emotion: Tensor) -> tuple[Tensors, Tensors]:
        """What stays the same throughout a caption, and the state before its first word."""
        raise NotImplementedError

    def step(self, word: Tensor, context: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        """The hidden vector after one more word, and the new state."""
        raise NotImplementedError

    def forward(
        self, grid: Tensor, emotion: Tensor, words: Tensor
    ) -> tuple[Tensor, Tensor | float]:
        """The hidden vector after each of the words, and a penalty to add to the loss."""
        raise NotImplementedError
