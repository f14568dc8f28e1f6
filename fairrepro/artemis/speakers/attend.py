"""Show, Attend and Tell (Xu et al., 2015): an LSTM that looks at part of the grid for each word."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairrepro.artemis.emotions import EMOTIONS
from fairrepro.artemis.speakers.base import Speaker, Tensors
from fairrepro.artemis.words import END, PAD


class AttendAndTell(Speaker):
    """A `grounded` one is told the emotion to explain. A `blind` one sees an empty grid."""

    temperature = 0.3

    def __init__(
        self, words: int, features: int, width: int, *, grounded: bool, blind: bool
    ) -> None:
        super().__init__()
        self.grounded, self.blind = grounded, blind
        self.embed = nn.Embedding(words, width // 4)
        self.ground = nn.Sequential(nn.Linear(len(EMOTIONS), len(EMOTIONS)), nn.ReLU())
        self.first = nn.Linear(features, 2 * width)
        self.keys, self.query = nn.Linear(features, width), nn.Linear(width, width)
        self.score, self.gate = nn.Linear(width, 1), nn.Linear(width, features)
        self.cell = nn.LSTMCell(width // 4 + features + len(EMOTIONS), width)
        self.dropout, self.output = nn.Dropout(0.1), nn.Linear(width, words)

    def start(self, grid: Tensor, emotion: Tensor) -> tuple[Tensors, Tensors]:
        grid = torch.zeros_like(grid[:, :1]) if self.blind else grid
        feeling = self.ground(functional.one_hot(emotion, len(EMOTIONS)).float()) * self.grounded
        hidden, memory = self.first(grid.mean(dim=1)).chunk(2, dim=1)
        return (grid, self.keys(grid), feeling), (hidden, memory, grid.new_zeros(grid.shape[:2]))

    def step(self, word: Tensor, context: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        (grid, keys, feeling), (hidden, memory, _) = context, state
        attention = self.score((keys + self.query(hidden)[:, None]).relu())[..., 0].softmax(dim=1)
        seen = (attention[:, None] @ grid)[:, 0] * self.gate(hidden).sigmoid()
        hidden, memory = self.cell(
            torch.cat([self.embed(word), seen, feeling], 1), (hidden, memory)
        )
        return self.dropout(hidden), (hidden, memory, attention)

    def forward(self, grid: Tensor, emotion: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        context, state = self.start(grid, emotion)
        hiddens, attentions = [], []
        for word in words.T:
            hidden, state = self.step(word, context, state)
            hiddens.append(hidden)
            attentions.append(state[2])
        # Over a caption, every cell should get an equal share of the attention.
        totals = (torch.stack(attentions, 1) * ((words != PAD) & (words != END))[..., None]).sum(1)
        return torch.stack(hiddens, dim=1), totals.var(dim=1, correction=0).mean()
