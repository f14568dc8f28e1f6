"""The published record against today's code."""

from itertools import islice

import numpy as np
import pytest

from fairrepro.data import utkface
from fairrepro.fscl import losses
from fairrepro.fscl.recipes import Recipe, stored_side
from fairrepro.fscl.splits import Sizes
from fairrepro.fscl.tasks import Task
from fairrepro.fscl.training import Training
from fairrepro.io.folders import project_root
from fairrepro.nets.devices import one_thread
from fairrepro.records import read_record


def test_the_first_losses_have_not_drifted(real_data):
    task = Task(
        utkface.images(real_data / "utkface"), ["gender"], ["ethnicity"], merge_lookalikes=True
    )
    records = map(read_record, (project_root() / "results/fscl").glob("training-*.zip"))
    records = [r for r in records if (r.settings["seed"], r.settings["alpha"]) == (0, 4)]
    assert len(records) == 10
    if task.identity != records[0].inputs[task.name]:
        pytest.skip("this is not the recorded copy of UTKFace")
    recipe, sizes = Recipe(**records[0].settings["recipe"]), Sizes(**records[0].settings["sizes"])
    train = task.load(4, sizes, stored_side(recipe.image_size), 0)["train"]
    for record in records:
        options = {name: record.settings[name] for name in ("reweight", "reversal")}
        rule = record.settings["rule"] and getattr(losses, record.settings["rule"])
        with one_thread():
            steps = Training(train, recipe, 0, "cpu", rule=rule, **options).epoch(1)
            first = [step[0] for step in islice(steps, 10)]
        # On another instruction set, rounding grows to 0.4% within ten steps at this learning rate.
        np.testing.assert_allclose(first[:2], record["losses"]["loss"][:2], rtol=1e-4)
        np.testing.assert_allclose(first, record["losses"]["loss"], rtol=0.02)
