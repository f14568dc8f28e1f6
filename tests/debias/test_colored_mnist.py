import numpy as np
import pytest

from fairrepro.data.mnist import Mnist
from fairrepro.debias.colored_mnist import COLOURS_A, COLOURS_B, ColoredMnist


def test_recipe_a_colours_the_strokes_and_leaves_faint_pixels_grey(digits):
    grey, split = digits.digits.read()[0][0], digits.load(10, 0)["train"]
    pixels = split.pixels[0].transpose(1, 2, 0)
    assert (pixels[grey > 100] == COLOURS_A[split.bias[0]]).all()
    assert (pixels[grey <= 100] == grey[grey <= 100, None]).all()


def test_recipe_b_tints_and_spreads_conflicts_evenly(digits):
    splits = ColoredMnist(digits.digits, "B").load(10, 0)
    grey, train, test = digits.digits.read()[0][0], splits["train"], splits["test"]
    np.testing.assert_allclose(
        train.pixels[0], COLOURS_B[train.bias[0], :, None, None] * grey, atol=6
    )
    assert np.mean(train.bias != train.target) == pytest.approx(0.1)
    assert set(np.bincount(10 * test.target + test.bias)) == {3}


def test_the_seed_decides_the_colouring(digits):
    first, again, other = (digits.load(10, seed)["train"].bias.tolist() for seed in (0, 0, 1))
    assert first == again != other


def test_real_digits_match_the_releases_sizes(real_data):
    splits = ColoredMnist(Mnist(real_data / "mnist")).load(1, 0)
    assert [len(split) for split in splits.values()] == [55_000, 5_000, 10_000]
    conflicting = [np.sum(split.bias != split.target) for split in splits.values()]
    # The release has 491 and 45, and about 90% of its test set. The margins are three deviations.
    assert conflicting == [
        pytest.approx(491, abs=67),
        pytest.approx(45, abs=20),
        pytest.approx(9000, abs=90),
    ]
