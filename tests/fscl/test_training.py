from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torchvision.models import resnet18

from fairrepro.errors import InputError
from fairrepro.fscl import losses, measurements, probes
from fairrepro.fscl.networks import Encoder, EncoderFile
from fairrepro.fscl.noise import noise_floor
from fairrepro.fscl.splits import Sizes
from fairrepro.fscl.training import STEP_COLUMNS, Training, reverse_gradient


def test_a_killed_run_resumes_to_the_same_result(task, recipe, cache, monkeypatch):
    arguments = {"name": "FSCL+", "task": task, "alpha": 4, "sizes": Sizes(60, 40), "seed": 0}
    arguments |= {"recipe": recipe, "rule": losses.fscl_plus, "reweight": False, "reversal": 1.0}
    arguments |= {"pretrained": None, "mapped": False, "saved_probe": None, "device": "cpu"}
    whole = measurements.training.function(**arguments)

    started, epoch = [], Training.epoch

    def interrupted(self, number):
        started.append(number)
        if started == [1, 2, 3]:
            raise KeyboardInterrupt
        return epoch(self, number)

    monkeypatch.setattr(Training, "epoch", interrupted)
    with pytest.raises(KeyboardInterrupt):
        measurements.training.function(**arguments)
    resumed = measurements.training.function(**arguments)
    assert started == [1, 2, 3, 3]
    assert all(resumed[name].equals(table) for name, table in whole.items())
    assert not list((cache / "checkpoints").iterdir())


@pytest.mark.parametrize("begun_on_a_gpu", [False, True])
def test_a_run_resumes_on_another_kind_of_device(
    splits, recipe, tmp_path, monkeypatch, begun_on_a_gpu
):
    """A GPU's run differs in its scaler and its fused optimiser, and the CPU has both."""

    def start(epochs, like_a_gpu):
        with monkeypatch.context() as patch:
            sgd = torch.optim.SGD
            patch.setattr(torch.optim, "SGD", lambda *a, **k: sgd(*a, **k | {"fused": like_a_gpu}))
            short = replace(recipe, epochs=epochs)
            return Training(splits["train"], short, 0, "cpu", half_precision=like_a_gpu)

    checkpoint = tmp_path / "progress.pt"
    [first] = start(1, begun_on_a_gpu).fit(checkpoint)
    resumed = start(2, not begun_on_a_gpu)
    history = resumed.fit(checkpoint)
    assert len(history) == 2 and history[0].equal(first)
    assert resumed.optimiser.param_groups[0]["fused"] != begun_on_a_gpu


@pytest.mark.parametrize("damage", ["cut short", "one byte", "no history"])
def test_a_damaged_checkpoint_is_trained_afresh(splits, recipe, tmp_path, damage):
    checkpoint, recipe = tmp_path / "progress.pt", replace(recipe, epochs=1)
    expected = Training(splits["train"], recipe, 0, "cpu")
    expected.fit(checkpoint)
    content = bytearray(checkpoint.read_bytes())
    if damage == "no history":
        torch.save(expected._state(), checkpoint)
    elif damage == "cut short":
        checkpoint.write_bytes(content[:1000])
    else:
        content[content.index(expected.head.weight.detach().numpy().tobytes())] ^= 255
        checkpoint.write_bytes(content)
    run = Training(splits["train"], recipe, 0, "cpu")
    run.fit(checkpoint)
    assert run.head.weight.equal(expected.head.weight)
    assert len(torch.load(checkpoint, weights_only=True)["history"]) == 1


def test_anchors_without_partners_are_counted(splits, recipe):
    train = splits["train"]
    # Two images of one cell, and one of the other class and group.
    positions = np.concatenate(
        [np.flatnonzero(train.cell == 0)[:2], np.flatnonzero(train.cell == 3)[:1]]
    )
    run = Training(train, recipe, 0, "cpu", rule=losses.fscl_plus)
    step = run.step(255 * torch.rand(6, 3, 16, 16), torch.tensor(positions), 0.1)
    counts = dict(zip(STEP_COLUMNS, step.tolist(), strict=True))
    assert np.isfinite(counts.pop("loss"))
    assert counts == {"anchors": 6, "no_positive": 0, "no_negative": 6, "alone_in_cell": 2}


def test_reversal_keeps_values_and_negates_gradients():
    features = torch.tensor([1.0, -2.0], requires_grad=True)
    reversed_features = reverse_gradient(features, 0.5)
    reversed_features.square().sum().backward()
    assert (reversed_features.tolist(), features.grad.tolist()) == ([1, -2], [-1, 2])


def test_the_authors_checkpoints_load_whole_or_not_at_all(recipe, tmp_path):
    network = resnet18()
    network.conv1 = torch.nn.Conv2d(3, 64, 3, padding=1, bias=False)
    network.maxpool = network.fc = torch.nn.Identity()
    weights = {
        f"encoder.module.{key.replace('downsample', 'shortcut')}": value
        for key, value in network.state_dict().items()
    } | {"head.0.weight": torch.zeros(2)}
    torch.save({"model": weights, "epoch": 100}, tmp_path / "last.pth")
    recipe = replace(recipe, architecture="resnet18-cifar")
    encoder = Encoder(recipe, EncoderFile(tmp_path / "last.pth")).eval()
    pixels = 255 * torch.rand(2, 3, 16, 16)
    torch.testing.assert_close(
        encoder(pixels), network.eval()(pixels / 127.5 - 1), atol=1e-4, rtol=0
    )

    del weights["encoder.module.layer4.1.conv2.weight"]
    torch.save({"model": weights}, tmp_path / "last.pth")
    with pytest.raises(InputError, match=r"missing: layer4\.1\.conv2\.weight"):
        Encoder(recipe, EncoderFile(tmp_path / "last.pth"))


@pytest.mark.parametrize("classes", [2, 3])
def test_a_probe_is_scikit_learns_pipeline_in_one_layer(classes):
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=200)
    features = (random.normal(labels[:, None], 2, (200, 4)) * [1, 5, 0.1, 2]).astype(np.float32)
    expected = make_pipeline(StandardScaler(), LogisticRegression(C=0.1)).fit(features, labels)
    logits = probes.fit_probe(features, labels, 0.1)(torch.tensor(features)).detach()
    np.testing.assert_allclose(logits.softmax(1), expected.predict_proba(features), atol=1e-3)


def test_geometry_matches_the_pairwise_cosines(splits):
    test = splits["test"]
    features = np.random.default_rng(0).normal(test.target[:, None], 1, (len(test), 5))
    cosines, own = cosine_similarity(features - features.mean(axis=0)), test.cell == 0
    first = probes.geometry(features, test).iloc[0]
    assert first["compactness"] == pytest.approx(
        cosines[own][:, own][np.triu_indices(10, 1)].mean()
    )
    assert first["separability"] == pytest.approx(1 - cosines[own][:, test.target == 1].mean())


def test_the_noise_floor_matches_the_normal_approximation():
    mean, high = noise_floor(np.full((2, 2), 600), 0.9)
    assert mean == pytest.approx(np.sqrt(4 * 0.9 * 0.1 / (np.pi * 600)), abs=2e-4)
    assert high == pytest.approx(0.0275, abs=1e-3)


@pytest.mark.parametrize("rule", [None, *losses.RULES.values(), losses.fscl_plus_as_described])
def test_a_step_stays_on_its_device_and_reads_nothing_back(splits, recipe, rule, monkeypatch):
    """The meta device has no values to read, and refuses tensors from the CPU."""
    monkeypatch.setattr(
        torch.optim, "SGD", lambda *a, fused, sgd=torch.optim.SGD, **k: sgd(*a, **k)
    )
    run = Training(splits["train"], recipe, 0, "meta", rule=rule, reversal=0.1)
    assert next(run.epoch(1)).is_meta


def test_a_readers_loss_replaces_the_shared_one(task, recipe):
    arguments = {"name": "mine", "task": task, "alpha": 4, "sizes": Sizes(60, 40), "seed": 0}
    arguments |= {"recipe": replace(recipe, epochs=1), "rule": losses.fscl, "reweight": False}
    arguments |= {"reversal": 0.0, "pretrained": None, "mapped": False, "saved_probe": None}

    def always_seven(z, masks, temperature):
        return 0 * z.sum() + 7

    tables = measurements.training.function(**arguments, device="cpu", loss=always_seven)
    assert tables["losses"]["loss"].tolist() == pytest.approx([7 * 0.1 / 0.07] * 3)
