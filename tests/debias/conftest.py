from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from fairrepro.data.generated import mnist_digits
from fairrepro.debias.batches import Feed
from fairrepro.debias.colored_mnist import ColoredMnist
from fairrepro.debias.recipes import RECIPES


@pytest.fixture
def digits():
    return ColoredMnist(mnist_digits())


@pytest.fixture
def recipe():
    return replace(RECIPES["mnist"], steps=10, evaluations=2, batch_size=128)


@pytest.fixture
def feed(digits, recipe):
    return Feed(digits.load(10, 0)["train"], recipe, "cpu")


@pytest.fixture
def write_image():
    """Write noise around a colour."""
    random = np.random.default_rng(0)

    def write(path, colour=(128, 128, 128)):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.normal(colour, 20, (28, 28, 3)).clip(0, 255).astype(np.uint8)).save(
            path
        )

    return write
