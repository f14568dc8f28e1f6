import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from fairrepro.fscl import losses
from fairrepro.fscl.collapse import collapsed_loss
from fairrepro.fscl.training import Training


@pytest.mark.parametrize("batch_size", [20, 500])
def test_it_is_the_loss_of_a_network_that_ignores_its_input(splits, recipe, batch_size):
    train, recipe = splits["train"], replace(recipe, batch_size=batch_size, temperature=0.3)
    run = Training(train, recipe, 0, "cpu", rule=losses.supcon)
    torch.nn.init.zeros_(run.head[-1].weight)
    expected = float(next(run.epoch(1))[0])
    assert collapsed_loss(recipe, np.bincount(train.group)) == pytest.approx(expected, rel=1e-5)


def test_an_adversary_adds_the_loss_of_guessing_by_size(recipe):
    added = collapsed_loss(recipe, [30, 10], adversary=True) - collapsed_loss(recipe, [30, 10])
    assert added == pytest.approx(-0.75 * math.log(0.75) - 0.25 * math.log(0.25))
