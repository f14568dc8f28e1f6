import pytest

from fairrepro.nets.open_clip.checkpoints import Checkpoint
from fairrepro.nets.open_clip.model import Clip


@pytest.fixture
def tiny():
    return Checkpoint.parse("tiny-clip/untrained-0")


@pytest.fixture
def clip(tiny):
    return Clip(tiny)
