import pytest

from fairrepro.data.generated import utkface_images
from fairrepro.fscl.recipes import Recipe
from fairrepro.fscl.splits import Sizes
from fairrepro.fscl.tasks import Task


@pytest.fixture
def task():
    return Task(utkface_images(), ["gender"], ["ethnicity"])


@pytest.fixture
def recipe():
    return Recipe(architecture="small", image_size=16, epochs=3, batch_size=20)


@pytest.fixture
def splits(task):
    return task.load(4, Sizes(60, 40), 24, 0)
