import numpy as np
import pytest
import torch
from torch.nn import functional

from fairrepro.errors import InputError
from fairrepro.fscl import contrastive_loss

METHODS = ["supcon", "fscl", "fscl+", "fscl*", "simclr"]


def on_circle(degrees):
    angles = np.radians(np.add.outer(degrees, [0, 10]))
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def by_loops(z, y, s, method, temperature):
    """Each loss as its definition reads, one pair at a time."""
    views = [(i, z[i, v], y[i], s[i]) for i in range(len(z)) for v in range(z.shape[1])]
    total = 0
    for a, (image, vector, target, group) in enumerate(views):
        others = views[:a] + views[a + 1 :]
        unlabelled = method in ("simclr", "fscl*")
        positives = [o for o in others if (o[0] == image if unlabelled else o[2] == target)]
        if method in ("fscl", "fscl+"):
            others = [o for o in others if o[2] != target]
        if method.startswith("fscl"):
            others = [o for o in others if o[3] == group]
        pushes = [np.exp(vector @ o[1] / temperature) for o in others]
        push = np.log(sum(pushes)) if pushes else 1 / temperature
        for positive in positives:
            loss = push - vector @ positive[1] / temperature
            if method == "fscl+":
                own, theirs = (
                    sum(o[2:] == cell for o in views) for cell in [(target, group), positive[2:]]
                )
                total += loss / (8 * own * (theirs - 1))
            else:
                total += loss / (len(positives) * len(views))
    return total


@pytest.mark.parametrize(
    ("method", "form", "expected"),
    [
        ("supcon", "code", 6.050531),
        ("fscl", "code", 0.125097),
        ("FSCL+", "code", -1.396644),
        ("fscl+", "paper", -1.079530),
        ("fscl*", "code", 0.403927),
        ("simclr", "code", 1.025760),
    ],
)
def test_values_from_the_authors_code(method, form, expected):
    z = on_circle([0, 20, 40, 70, 100, 130, 150])
    loss = contrastive_loss(z, [0, 0, 0, 1, 1, 1, 0], [0, 0, 1, 0, 1, 1, 0], method, form=form)
    assert loss.item() == pytest.approx(expected, abs=1e-6)


def test_anchors_with_no_negative_get_the_authors_value():
    loss = contrastive_loss(on_circle([0, 20, 100, 130]), [0, 0, 1, 1], [0, 0, 1, 1], "fscl")
    assert loss.item() * 0.1 / 0.07 == pytest.approx(1.062813, abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(4))
def test_random_batches_match_a_loop(method, seed):
    random = np.random.default_rng(seed)
    z = random.normal(size=(9, 2 + seed % 2, 5))
    z /= np.linalg.norm(z, axis=2, keepdims=True)
    y, s = random.integers(3, size=9), random.integers(2 + seed, size=9)
    loss = contrastive_loss(z, y, s.astype(str), method, 0.3)
    assert loss.item() == pytest.approx(by_loops(z, y, s, method, 0.3))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("form", ["code", "paper"])
@pytest.mark.parametrize("views", [1, 2])
@pytest.mark.parametrize("labels", [[0, 1, 2], [0, 0, 0], [0, 0, 1], [0]])
def test_lonely_anchors_give_finite_gradients(method, form, views, labels):
    raw = torch.randn(len(labels), views, 4, generator=torch.Generator().manual_seed(0))
    raw.requires_grad_()
    loss = contrastive_loss(functional.normalize(raw, dim=2), labels, labels, method, form=form)
    loss.backward()
    assert loss.isfinite() and raw.grad.isfinite().all()


def test_half_precision_features_get_a_float32_loss():
    z = torch.tensor(on_circle([0, 40, 100, 130]))
    with torch.autocast("cpu", torch.bfloat16):
        loss = contrastive_loss(z.half(), [0, 0, 1, 1], None, "supcon")
    assert loss.dtype == torch.float32
    assert loss.item() == pytest.approx(
        by_loops(z.numpy(), [0, 0, 1, 1], [0] * 4, "supcon", 0.1), abs=0.01
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"z": 2 * on_circle([0, 90])}, "length 1"),
        ({"z": np.eye(2)}, r"\(images, views, width\)"),
        ({"sensitive": None}, "sensitive must hold one label"),
        ({"target": [0, None]}, "no value at position 1"),
        ({"target": [0.2, 0.9]}, "target holds scores"),
        ({"method": "fcsl"}, "Did you mean 'fscl'"),
        ({"temperature": 0}, "above 0"),
    ],
)
def test_bad_input_is_named(change, message):
    good = {"z": on_circle([0, 90]), "target": [0, 1], "sensitive": [0, 0], "method": "fscl"}
    with pytest.raises(InputError, match=message):
        contrastive_loss(**good | change)


def test_a_list_of_scalar_tensors_is_its_numbers():
    z, target, group = on_circle(range(0, 320, 40)), [0, 0, 1, 1] * 2, [0] * 4 + [1] * 4
    as_tensors = (list(torch.tensor(labels)) for labels in (target, group))
    loss = contrastive_loss(z, *as_tensors, "fscl+")
    assert loss.item() == pytest.approx(by_loops(z, target, group, "fscl+", 0.1), rel=1e-5)
