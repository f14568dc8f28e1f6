import numpy as np
import pandas as pd
import pytest
from PIL import Image

from fairrepro.artemis.emotions import EMOTIONS
from fairrepro.artemis.gallery import load_gallery


@pytest.fixture
def art(tmp_path):
    """A folder of six pictures."""
    (folder := tmp_path / "Baroque").mkdir()
    for number, colour in enumerate(np.random.default_rng(0).integers(256, size=(6, 3)).tolist()):
        Image.new("RGB", (40, 30), tuple(colour)).save(folder / f"josé_no.{number}.jpg")
    return folder


@pytest.fixture
def gallery(art):
    """Those pictures with labels. The first is positive, the second negative, the rest neither."""
    labels = pd.DataFrame(np.eye(9, dtype=int)[[1, 7, 8, 8, 8, 8]], columns=EMOTIONS)
    names = [f"josé_no.{number}" for number in range(6)]
    return load_gallery(art, labels.assign(art_style="Baroque", painting=names))
