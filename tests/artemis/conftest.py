import numpy as np
import pytest
from PIL import Image

from fairrepro.artemis.collection import Painting, Query


@pytest.fixture
def queries(tmp_path):
    """A positive query and a negative one, each with 24 neighbours."""
    paintings = []
    for number, colour in enumerate(np.random.default_rng(0).integers(256, size=(26, 3)).tolist()):
        path = tmp_path / f"{number}.jpg"
        Image.new("RGB", (40, 30), tuple(colour)).save(path)
        paintings.append(Painting("Baroque", f"josé_no.{number}", path))
    return [Query(paintings[0], True, paintings[2:]), Query(paintings[1], False, paintings[2:])]
