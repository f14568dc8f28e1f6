from pathlib import Path

import numpy as np
import pytest

from fairrepro.errors import InputError
from fairrepro.nets.embeddings import SHARD_SIZE, EmbeddingCache


class Encoder:
    def __init__(self, fail_on=None):
        self.seen, self.fail_on = [], fail_on

    def __call__(self, paths):
        if self.fail_on in paths:
            raise KeyboardInterrupt
        self.seen += paths
        return np.array([[float(path.name)] for path in paths])


def embed(identity, numbers, encoder):
    names = list(map(str, numbers))
    return EmbeddingCache(identity).embed(list(map(Path, names)), names, encoder)[:, 0].tolist()


def test_each_content_is_encoded_once_and_returned_in_order():
    encoder = Encoder()
    assert embed({"weights": "a"}, [3, 1, 3], encoder) == [3, 1, 3]
    assert embed({"weights": "a"}, [2, 1], encoder) == [2, 1]
    assert len(encoder.seen) == 3


def test_another_encoder_shares_nothing():
    encoder = Encoder()
    for identity in (
        {"weights": "a", "mean": 0},
        {"weights": "b", "mean": 0},
        {"weights": "a", "mean": 1},
    ):
        embed(identity, [1], encoder)
    assert len(encoder.seen) == 3


def test_an_interrupted_run_resumes():
    numbers = list(range(SHARD_SIZE + 5))
    with pytest.raises(KeyboardInterrupt):
        embed({}, numbers, Encoder(fail_on=Path(str(SHARD_SIZE))))
    encoder = Encoder()
    assert embed({}, numbers, encoder) == numbers
    assert len(encoder.seen) == 5


def test_a_non_finite_embedding_is_never_stored():
    with pytest.raises(InputError, match="nan is not finite"):
        embed({}, ["nan"], Encoder())
    assert not EmbeddingCache({}).holds(["nan"]).any()


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-40],
        lambda content: content.replace(np.float64(7).tobytes(), np.float64(8).tobytes()),
    ],
)
def test_only_a_damaged_shard_is_embedded_again(cache, damage):
    embed({}, [7], Encoder())
    [shard] = cache.rglob("*.npz")
    embed({}, [1], Encoder())
    shard.write_bytes(damage(shard.read_bytes()))
    encoder = Encoder()
    assert embed({}, [1, 7], encoder) == [1, 7]
    assert encoder.seen == [Path("7")]
