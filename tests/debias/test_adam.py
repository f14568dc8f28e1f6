from copy import deepcopy

import torch
from torch import nn

from fairrepro.debias.adam import Adam


def test_it_equals_torchs_own_even_where_a_loss_skips_some_weights():
    torch.manual_seed(0)
    ours = nn.ModuleList([nn.Linear(5, 3), nn.Linear(5, 3)])
    theirs, start = deepcopy(ours), deepcopy(ours)
    optimiser, peer = Adam(ours), torch.optim.Adam(theirs.parameters(), fused=True)

    def loss(layers, inputs, step):
        parts = (layer(inputs).square().mean() for layer in layers[: step % 3])
        return sum(parts, torch.zeros((), requires_grad=True))

    for step, inputs in enumerate(torch.randn(9, 4, 5)):
        peer.param_groups[0]["lr"] = rate = 0.1 / (1 + step)
        optimiser.step(loss(ours, inputs, step), rate)
        peer.zero_grad()
        loss(theirs, inputs, step).backward()
        peer.step()
    for weight, expected, first in zip(
        *(n.parameters() for n in (ours, theirs, start)), strict=True
    ):
        assert torch.equal(weight, expected)
        assert not torch.equal(weight, first)
