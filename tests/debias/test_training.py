import numpy as np
import pandas as pd
import pytest
import torch

from fairrepro.debias import measurements, objectives
from fairrepro.debias.batches import shift_and_flip
from fairrepro.debias.ensemble import vote
from fairrepro.debias.recipes import Ensemble
from fairrepro.debias.training import Training
from fairrepro.errors import InputError
from fairrepro.run.runs import Run
from fairrepro.run.settings import Settings


def unit(digits, recipe, **changes):
    arguments = {
        "name": "LfF",
        "data": digits,
        "percent": 10,
        "recipe": recipe,
        "objective": objectives.lff,
        "layout": "pair",
    }
    arguments |= {
        "ensemble": None,
        "pretrained": None,
        "seed": 0,
        "keep_model": False,
    }
    return measurements.training(**arguments | changes)


def train(digits, recipe, **changes):
    return measurements.training.function(**unit(digits, recipe, **changes).arguments, device="cpu")


@pytest.mark.parametrize(
    ("detectors", "kept"), [(1, [1, 1, 0, 0]), (2, [1, 1, 1, 0]), (3, [1, 0, 1, 0])]
)
def test_the_vote_needs_half_of_the_detectors(detectors, kept):
    confidence = np.array([[1, 1, 0, 0.99], [1, 0, 1, 0.99], [0, 0, 1, 1]])
    assert vote(confidence[:detectors], 0.99).tolist() == kept


def test_the_same_seed_gives_the_same_result(digits, recipe):
    method = {
        "objective": objectives.disent,
        "layout": "disentangled",
        "ensemble": Ensemble(detectors=2, threshold=0.1, steps=3),
    }
    first, again, other = (train(digits, recipe, seed=seed, **method) for seed in (0, 0, 1))
    for name, table in first.items():
        pd.testing.assert_frame_equal(table, again[name], check_exact=True)
    assert not first["losses"].equals(other["losses"])


def test_a_sweep_in_workers_equals_a_serial_one_and_keeps_what_it_finished(digits, recipe):
    def sweep(name, jobs, *units):
        run = Run(name, Settings.resolve(scale="smoke", jobs=jobs))
        return run.measure(units), [origin for origin, _ in run.history]

    units = [unit(digits, recipe, seed=seed) for seed in (0, 1)]
    with pytest.raises(InputError, match="amplified set is empty"):
        sweep("serial", 1, units[0], unit(digits, recipe, ensemble=Ensemble(detectors=1, steps=1)))
    (serial, origins), (parallel, _) = sweep("serial", 1, *units), sweep("parallel", 2, *units)
    assert origins == ["reused", "computed"]
    for one, other in zip(serial, parallel, strict=True):
        assert one["weights"].equals(other["weights"])


def test_an_empty_amplified_set_is_explained(digits, recipe):
    with pytest.raises(InputError, match=r"amplified set is empty.*detector_steps"):
        train(digits, recipe, ensemble=Ensemble(detectors=1, steps=1))


def test_a_class_missing_from_the_amplified_set_gives_no_nan(feed):
    run = Training(feed, "pair", 0)
    assert (
        torch.stack(list(run.steps(objectives.lff, 20, (feed.target > 0).float()))).isfinite().all()
    )


def test_divergence_is_an_error_and_not_a_result(digits, recipe):
    with pytest.raises(InputError, match="diverged"):
        train(digits, recipe, objective=lambda *given: objectives.lff(*given) * torch.nan)


def test_an_objective_must_give_one_number(feed):
    def for_each_image(networks, batch, context):
        return objectives.cross_entropy(networks(batch.pixels), batch.target)

    with pytest.raises(InputError, match="take their mean"):
        next(Training(feed, "single", 0).steps(for_each_image, 1))


def test_disent_lowers_its_rate_after_two_three_and_four_fifths(feed, monkeypatch):
    rates = []
    monkeypatch.setattr(
        torch.optim.Adam, "step", lambda self: rates.append(self.param_groups[0]["lr"])
    )
    list(Training(feed, "disentangled", 0).steps(objectives.disent, 10))
    assert rates == pytest.approx([0.01] * 4 + [0.005] * 2 + [0.0025] * 2 + [0.00125] * 2)


def test_no_step_reads_a_value_back_from_the_device(feed):
    run = Training(feed, "disentangled", 0)
    with torch.profiler.profile() as profile:
        list(run.steps(objectives.disent, 4, torch.ones(len(feed.split))))
    reads = [
        event
        for event in profile.events()
        if event.name == "aten::nonzero"
        or (event.name == "aten::item" and event.cpu_parent is None)
    ]
    assert not reads


def test_each_image_is_shifted_and_flipped_on_its_own():
    pixels = torch.zeros(400, 3, 20, 20)
    pixels[:, :, 10, 5] = torch.tensor([1.0, 2, 3])
    moved = shift_and_flip(pixels, True, torch.Generator().manual_seed(0))
    _, rows, columns = torch.nonzero(moved[:, 2] == 3).T
    assert set(rows.tolist()) == set(range(6, 15))
    assert set(columns.tolist()) == set(range(1, 19))
    assert torch.equal(moved.sum(dim=(2, 3)), pixels.sum(dim=(2, 3)))
