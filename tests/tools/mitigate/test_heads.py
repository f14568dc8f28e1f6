import numpy as np
import pandas as pd
import pytest
import torch
from scipy import special
from torch import nn

from fairrepro.debias.networks import Networks
from fairrepro.debias.recipes import Recipe
from fairrepro.nets.devices import one_thread
from fairrepro.tools.mitigate.heads import METHODS, Examples, plain
from fairrepro.tools.mitigate.suspects import find_hints, rank_suspects
from fairrepro.tools.mitigate.validation import logits_of, temperature, validate


def planted(count, following, seed):
    """Embeddings that show the class faintly, and loudly a group that mostly follows it."""
    random = np.random.default_rng(seed)
    target = np.arange(count) % 2
    group = np.where(random.random(count) < following, target, 1 - target)
    embeddings = random.normal(size=(count, 16))
    embeddings[:, :4] += 1.3 * target[:, None]
    embeddings[:, 4:12] += 6 * group[:, None]
    return Examples(embeddings.astype(np.float32), target, group)


def table_of(examples, split="train"):
    folds = pd.Series(np.arange(len(examples)) // 2 % 5, dtype="Int8")
    table = pd.DataFrame({"truth": pd.Categorical(examples.target), "split": split})
    return table.assign(file="", group=None, fold=folds.where(table["split"] == "train"))


@pytest.mark.parametrize("name", [name for name in METHODS if name != "plain"])
def test_every_method_leans_less_on_a_planted_shortcut(name):
    train, conflicting = planted(1500, 0.95, 0), planted(1000, 0, 1)

    def accuracy(method):
        with one_thread():
            answers = [logits_of(head, conflicting.embeddings) for head in method(train, 0)]
        return max((logits.argmax(axis=1) == conflicting.target).mean() for logits in answers)

    assert accuracy(METHODS[name]) > accuracy(plain) + 0.05


def test_images_of_no_group_keep_an_ordinary_weight():
    examples = Examples(
        np.zeros((6, 1)), np.array([0, 0, 0, 1, 1, 1]), np.array([0, 0, 1, 1, -1, -1])
    )
    assert examples.balancing_weights() == pytest.approx([2 / 3, 2 / 3, 4 / 3, 4 / 3, 1, 1])


@pytest.mark.parametrize("layout", ["single", "pair", "disentangled"])
def test_a_finished_head_computes_what_was_trained(layout):
    embeddings = planted(50, 0.9, 0).embeddings
    embeddings[:, 0] = 3
    networks = Networks(layout, 3, Recipe(architecture="frozen"), embeddings=embeddings)
    rows = torch.from_numpy(embeddings)
    torch.testing.assert_close(networks.as_head()(rows), networks(rows))


def test_temperature_undoes_overconfidence_and_stays_finite_without_errors():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (20_000, 3))
    target = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    assert temperature(4 * logits, target) == pytest.approx(4, rel=0.03)
    flawless = np.tile([0.0, 1.0], (49, 1))
    cooled = flawless / temperature(flawless, np.ones(49, int))
    assert special.softmax(cooled[0])[1] == pytest.approx(0.99, abs=1e-3)


@pytest.mark.parametrize("splits", [["train"] * 3 + ["test"], ["train", "train", "valid", "test"]])
def test_no_image_is_validated_by_a_head_that_saw_it_and_none_sees_a_test_image(splits):
    count = 40
    examples = Examples(np.eye(count, dtype=np.float32), np.arange(count) % 2, np.full(count, -1))
    table, seen = table_of(examples, np.repeat(splits, 10)), set()

    def memorise(train, seed):
        seen.update(train.embeddings.argmax(axis=1))
        layer = nn.Linear(count, 2, bias=False)
        layer.weight.data = torch.tensor(np.eye(2, dtype="f")[train.target].T @ train.embeddings)
        return [nn.Sequential(layer)]

    result = validate(memorise, table, examples, 0)
    assert not result.logits.any()
    assert seen == set(np.flatnonzero(table["split"] == "train"))
    assert set(table["split"][result.rows]) == {"valid" if "valid" in splits else "train"}


def test_the_saved_head_is_calibrated_on_new_images():
    train, new = planted(1000, 0.5, 0), planted(5000, 0.5, 1)
    head = validate(lambda rows, seed: plain(rows, seed)[:1], table_of(train), train, 0).head
    shares = special.softmax(logits_of(head, new.embeddings), axis=1)
    right = (shares.argmax(axis=1) == new.target).mean()
    assert shares.max(axis=1).mean() == pytest.approx(right, abs=0.02)


def test_wrong_labels_head_their_own_class_and_a_word_names_what_they_lack():
    right = planted(400, 1, 0)
    target = right.target.copy()
    target[:20] = 1 - target[:20]
    examples = Examples(right.embeddings, target, right.group)
    table = table_of(examples)
    suspects = rank_suspects(table, validate(plain, table, examples, 0).logits)
    assert set(suspects.index[suspects["rank"] <= 10]) == set(range(20))

    noise = np.random.default_rng(0).normal(size=(400, 200))
    likeness = pd.DataFrame(noise).rename(columns="word {}".format)
    likeness["frame"] = likeness["1"] = examples.embeddings[:, 4:12].mean(axis=1)
    assert find_hints(suspects, likeness)[["truth", "word"]].to_numpy().tolist() == [[1, "frame"]]
