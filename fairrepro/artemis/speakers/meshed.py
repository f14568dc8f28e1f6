"""The Meshed-Memory transformer (Cornia et al., 2020), on the patches of a grid."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairrepro.artemis.emotions import EMOTIONS
from fairrepro.artemis.speakers.base import Speaker, Tensors

_HEADS, _MEMORIES, _EMOTION_WIDTH, _DROPOUT = 8, 40, 10, 0.1


class _Attention(nn.Module):
    """Keys and values are projected apart from the query, so that decoding can keep them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.pairs = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.merge = nn.Sequential(nn.Linear(width, width), nn.Dropout(_DROPOUT))
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor, pairs: Tensor, *, causal: bool = False) -> Tensor:
        query, keys, values = (
            part.unflatten(2, (_HEADS, -1)).transpose(1, 2)
            for part in (self.query(tokens), *pairs.chunk(2, dim=2))
        )
        mixed = functional.scaled_dot_product_attention(query, keys, values, is_causal=causal)
        return self.norm(tokens + self.merge(mixed.transpose(1, 2).flatten(2)))


class _FeedForward(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        widen = [nn.Linear(width, 4 * width), nn.ReLU(), nn.Dropout(_DROPOUT)]
        self.change = nn.Sequential(*widen, nn.Linear(4 * width, width), nn.Dropout(_DROPOUT))
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.norm(tokens + self.change(tokens))


class _EncoderLayer(nn.Module):
    """Self-attention that also reads learned memories."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention, self.feed = _Attention(width), _FeedForward(width)
        self.memories = nn.Parameter(torch.randn(1, _MEMORIES, 2 * width) / math.sqrt(_MEMORIES))

    def forward(self, patches: Tensor) -> Tensor:
        pairs = [self.attention.pairs(patches), self.memories.expand(len(patches), -1, -1)]
        return self.feed(self.attention(patches, torch.cat(pairs, dim=1)))


class _DecoderLayer(nn.Module):
    """The mesh: it reads every encoder layer, and gates what each gives."""

    def __init__(self, width: int, levels: int) -> None:
        super().__init__()
        self.own, self.across, self.feed = _Attention(width), _Attention(width), _FeedForward(width)
        self.gates = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(levels))

    def forward(self, tokens: Tensor, levels: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        past = torch.cat([past, self.own.pairs(tokens)], dim=1)
        tokens = self.own(tokens, past, causal=tokens.shape[1] > 1)
        read = [self.across(tokens, pairs) for pairs in levels.unbind(1)]
        gated = [
            gate(torch.cat([tokens, level], dim=2)).sigmoid() * level
            for gate, level in zip(self.gates, read, strict=True)
        ]
        return self.feed(torch.stack(gated).sum(dim=0) / math.sqrt(len(gated))), past


class MeshedMemory(Speaker):
    """A `grounded` one has the emotion appended to every patch."""

    def __init__(
        self, words: int, features: int, width: int, layers: int, *, grounded: bool
    ) -> None:
        super().__init__()
        self.grounded, self.ground = grounded, nn.Embedding(len(EMOTIONS), _EMOTION_WIDTH)
        self.enter = nn.Sequential(
            nn.Linear(features + _EMOTION_WIDTH, width),
            nn.ReLU(),
            nn.Dropout(_DROPOUT),
            nn.LayerNorm(width),
        )
        self.encoder = nn.ModuleList(_EncoderLayer(width) for _ in range(layers))
        self.decoder = nn.ModuleList(_DecoderLayer(width, layers) for _ in range(layers))
        self.embed, self.output = nn.Embedding(words, width), nn.Linear(width, words)

    def start(self, grid: Tensor, emotion: Tensor) -> tuple[Tensors, Tensors]:
        feeling = self.ground(emotion)[:, None].expand(-1, grid.shape[1], -1) * self.grounded
        patches = self.enter(torch.cat([grid, feeling], dim=2))
        levels = torch.stack([patches := layer(patches) for layer in self.encoder], dim=1)
        context = tuple(layer.get_submodule("across.pairs")(levels) for layer in self.decoder)
        return context, tuple(pairs[:, 0, :0] for pairs in context)

    def step(self, word: Tensor, context: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        hidden, state = self._decode(word[:, None], context, state)
        return hidden[:, 0], state

    def forward(self, grid: Tensor, emotion: Tensor, words: Tensor) -> tuple[Tensor, float]:
        return self._decode(words, *self.start(grid, emotion))[0], 0.0

    def _decode(self, words: Tensor, context: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        half = self.embed.embedding_dim // 2
        places = state[0].shape[1] + torch.arange(words.shape[1], device=words.device)
        angles = places[:, None] / 10_000 ** (torch.arange(half, device=words.device) / half)
        tokens, pasts = self.embed(words) + torch.cat([angles.sin(), angles.cos()], dim=1), []
        for layer, levels, past in zip(self.decoder, context, state, strict=True):
            tokens, past = layer(tokens, levels, past)
            pasts.append(past)
        return tokens, tuple(pasts)
