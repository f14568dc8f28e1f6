import pandas as pd
import pytest
import torch

from benchmarks.clip import usual_coop_loss
from fairrepro.clip import coop, measurements
from fairrepro.data import fairface
from fairrepro.errors import InputError
from fairrepro.run.runs import Run
from fairrepro.run.settings import Settings

CLASSES = ["East Asian", "Latino_Hispanic", "White"]


def test_a_context_of_real_words_reproduces_encode_text(clip):
    context = clip.network.token_embedding(torch.tensor(clip.tokenizer.encode("a photo of a")))
    sentences = ["a photo of a east asian.", "a photo of a latino hispanic.", "a photo of a white."]
    expected = clip.network.encode_text(clip.tokenizer(sentences), normalize=True)
    torch.testing.assert_close(coop.class_prompts(clip, CLASSES, 4).encode(context), expected)
    assert coop.nearest_words(clip, context, 1)["word"].tolist() == ["a", "photo", "of", "a"]


def test_loss_and_gradient_equal_the_usual_implementations(clip):
    random = torch.Generator().manual_seed(0)
    pixels, target = torch.randn(6, 3, 32, 32, generator=random), torch.arange(6) % 3
    context = coop.initial_context(clip, 16, random)
    tokens = clip.tokenizer([f"{'X ' * 16}{name.replace('_', ' ')}." for name in CLASSES])
    usual = usual_coop_loss(clip.network, tokens, context, pixels, target)
    images, classes = (
        clip.network.encode_image(pixels, normalize=True),
        coop.class_prompts(clip, CLASSES, 16).encode(context),
    )
    ours = coop.coop_loss(images, classes, target, clip.network.logit_scale.exp())
    torch.testing.assert_close(ours, usual)
    [gradient], [expected] = (torch.autograd.grad(loss, context) for loss in (ours, usual))
    assert expected.abs().max() > 1e-3
    torch.testing.assert_close(gradient, expected, atol=1e-5, rtol=1e-3)


def test_shots_are_balanced_and_depend_on_the_seed():
    labels = pd.Series(list("aab") * 20, dtype="category")
    first, second = (coop.choose_shots(labels, 4, seed) for seed in (0, 1))
    assert labels[first].value_counts().tolist() == [4, 4]
    assert first.tolist() != second.tolist()
    with pytest.raises(InputError, match="class b has 20"):
        coop.choose_shots(labels, 21, 0)


def selection(faces, tiny):
    images = {
        name: fairface.images(split, folder=faces)
        for name, split in [("training", "train"), ("images", "val")]
    }
    return images | {"model": tiny, "task": "race", "shots": "all"}


def test_training_learns_and_gives_the_same_result_in_parallel(faces, tiny):
    units = [
        measurements.context_optimization(
            **selection(faces, tiny), seed=seed, epochs=20, context_length=4, loss=coop.coop_loss
        )
        for seed in (0, 1)
    ]
    serial, parallel = (
        Run(f"jobs-{jobs}", Settings.resolve(scale="smoke", jobs=jobs)).measure(units)
        for jobs in (1, 2)
    )
    for one, other in zip(serial, parallel, strict=True):
        losses = one["losses"]["loss"]
        assert losses.tail(6).mean() < losses.head(6).mean() - 0.1
        assert losses.tolist() == other["losses"]["loss"].tolist()


def test_the_probe_learns_but_never_from_evaluation_images(faces, tiny):
    arguments = selection(faces, tiny) | {"seed": 0, "device": "cpu"}
    predicted = measurements.linear_probe.function(**arguments)["predictions"]["predicted"]
    assert (predicted.astype(str) == arguments["images"].labels["race"].astype(str)).mean() > 0.9
    with pytest.raises(InputError, match="copies of the evaluation images"):
        measurements.linear_probe.function(**arguments | {"training": arguments["images"]})
