import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from fairrepro.artemis import features, neighbours
from fairrepro.data import wikiart
from fairrepro.data.labelled import LabelledImages
from fairrepro.errors import InputError
from fairrepro.io.folders import project_root
from fairrepro.records import read_record


@pytest.mark.parametrize("within", [True, False])
def test_tiles_match_scikit_learn_far_from_the_origin(monkeypatch, within):
    monkeypatch.setattr(neighbours, "_TILE", 64)
    points, others = np.split(np.random.default_rng(0).normal(300, 1, (270, 16)).astype("f"), [200])
    queries = None if within else others
    distances, expected = (
        NearestNeighbors(n_neighbors=24).fit(points.astype(float)).kneighbors(queries)
    )
    found, ours = neighbours.nearest(points, 24, queries)
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_allclose(ours, distances, atol=1e-4)


def test_a_copy_is_a_neighbour_and_the_painting_itself_is_not():
    assert neighbours.nearest(np.float32([[0], [0], [5]]), 1)[0][:2].tolist() == [[1], [0]]
    with pytest.raises(InputError, match="24 neighbours need more than 24 paintings"):
        neighbours.nearest(np.eye(24), 24)


def test_the_recorded_distances_have_not_drifted(real_data):
    [record] = map(read_record, (project_root() / "results/artemis").glob("neighbours-*.zip"))
    paintings = LabelledImages(
        "WikiArt", real_data / "wikiart", wikiart.catalogue(real_data / "wikiart").copy
    )
    if paintings.identity != record.inputs[paintings.name]:
        pytest.skip("this is not the recorded copy of WikiArt")
    first = record["paintings"].iloc[0]
    pair = features.vectors(
        features.VGG16, paintings.rows([0, first["neighbours"][0]], "two"), "cpu"
    )
    assert pair.shape == (2, 4096) and pair.min() < 0
    assert np.linalg.norm(pair[0] - pair[1]) == pytest.approx(first["nearest"], rel=1e-4)
