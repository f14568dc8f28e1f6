"""The published record against today's code."""

import numpy as np
import pytest
import torch

from fairrepro.data.mnist import Mnist
from fairrepro.debias import objectives
from fairrepro.debias.batches import Feed
from fairrepro.debias.colored_mnist import ColoredMnist
from fairrepro.debias.recipes import RECIPES
from fairrepro.debias.training import Training
from fairrepro.io.folders import project_root
from fairrepro.nets.devices import one_thread
from fairrepro.records import read_record


def test_the_first_losses_have_not_drifted(real_data):
    data = ColoredMnist(Mnist(real_data / "mnist"))
    records = map(read_record, (project_root() / "results/bias_ensemble").glob("training-*.zip"))
    wanted = {"seed": 0, "percent": 1, "ensemble": None}
    records = [record for record in records if wanted.items() <= record.settings.items()]
    assert len(records) == 5
    if data.identity != records[0].inputs[data.name]:
        pytest.skip("this is not the recorded copy of MNIST")
    feed = Feed(data.load(1, 0)["train"], RECIPES["mnist"], "cpu")
    for record in records:
        run = Training(feed, record.settings["layout"], 0)
        objective = getattr(objectives, record.settings["objective"])
        balanced = record.settings.get("balanced", False)
        with one_thread():
            losses = torch.stack(list(run.steps(objective, 10, balanced=balanced)))
        np.testing.assert_allclose(losses, record["losses"]["loss"], rtol=1e-4, atol=1e-4)
