"""CLIP's text tower without its wasted work.

The tower reads left to right, so a token's state depends only on the tokens before it. Padding
after the end token can go, and a beginning that prompts share need be computed only once. So the
prompts form a tree, which is run as one sequence in which each token attends to its ancestors.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional


def context_slot(index: int) -> int:
    """The stand-in token for a learned context vector."""
    return -1 - index


class PromptTree:
    """Token sequences, each ending in the end token, merged where they begin alike."""

    def __init__(self, network: Any, sequences: Sequence[Sequence[int]]) -> None:
        self.tower = getattr(network, "text", network)
        nodes: dict[tuple[int, ...], int] = {}
        for sequence in sequences:
            for length in range(1, len(sequence) + 1):
                nodes.setdefault(tuple(sequence[:length]), len(nodes))
        mask = torch.full((len(nodes), len(nodes)), -torch.inf)
        for prefix, node in nodes.items():
            if len(prefix) > 1:
                mask[node] = mask[nodes[prefix[:-1]]]
            mask[node, node] = 0

        device = self.tower.positional_embedding.device
        tokens = torch.tensor([prefix[-1] for prefix in nodes], device=device)
        self._mask = mask.to(device)
        self._ends = torch.tensor([nodes[tuple(sequence)] for sequence in sequences], device=device)
        self._slots = torch.nonzero(tokens < 0)[:, 0]
        self._slot_vectors = -1 - tokens[self._slots]
        words = self.tower.token_embedding(tokens.clamp(min=0)) * (tokens >= 0)[:, None]
        self._inputs = words + self.tower.positional_embedding[[len(p) - 1 for p in nodes]]

    def encode(self, context: torch.Tensor | None = None) -> torch.Tensor:
        """One unit vector a sequence. `context` (vectors, width) fills the slots."""
        inputs = self._inputs
        if context is not None:
            inputs = inputs.index_add(0, self._slots, context[self._slot_vectors])
        states = self.tower.transformer(inputs[None], attn_mask=self._mask)[0]
        features = self.tower.ln_final(states[self._ends]) @ self.tower.text_projection
        return functional.normalize(features, dim=-1)
