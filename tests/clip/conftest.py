import pytest

from fairrepro.openclip.checkpoints import Checkpoint
from fairrepro.openclip.model import Clip


@pytest.fixture
def tiny():
    return Checkpoint.parse("tiny-clip/untrained-0")


@pytest.fixture
def clip(tiny):
    return Clip(tiny)
