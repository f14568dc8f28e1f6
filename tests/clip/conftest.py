import pytest

from fairrepro.clip.checkpoints import Checkpoint
from fairrepro.clip.model import Clip


@pytest.fixture
def tiny():
    return Checkpoint.parse("tiny-clip/untrained-0")


@pytest.fixture
def clip(tiny):
    return Clip(tiny)
