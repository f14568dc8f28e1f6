from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score

from fairrepro.artemis import comments, spending
from fairrepro.artemis.comments import Comments, SentenceEncoder, load_comments
from fairrepro.data import generated_art, goemotions
from fairrepro.data.goemotions import GoEmotions
from fairrepro.errors import InputError
from fairrepro.io.folders import project_root
from fairrepro.records import read_record

DESIGN = spending.Design(start_size=100, budget=50)
WAYS = [spending.opposite_nearby, spending.opposite_anywhere, spending.anything]


def clusters(count, seed):
    """Each emotion has a centre of its own."""
    random = np.random.default_rng(seed)
    emotions = random.integers(28, size=count)
    centres = np.random.default_rng(0).normal(size=(28, 8))
    return Comments(random.normal(centres[emotions]).astype(np.float32), emotions)


@pytest.fixture
def pool():
    return clusters(900, 1)


def test_every_way_spends_the_same_budget_from_the_same_one_sided_start(pool):
    nearby, anywhere, anything = (spending.collect(pool, way, DESIGN, 3)[0] for way in WAYS)
    start = nearby[:100]
    assert [np.sum(pool.sides[start] == side) for side in (1, -1, 0)] == [62, 26, 12]
    for chosen in (nearby, anywhere, anything):
        assert len(set(chosen)) == len(chosen) == 150
        assert list(chosen[:100]) == list(start)
    assert list(pool.sides[nearby]) == list(pool.sides[anywhere])
    assert 0 in pool.sides[anything[100:]]
    assert list(spending.collect(pool, spending.anything, DESIGN, 4)[0][:100]) != list(start)


def test_only_the_papers_way_keeps_to_the_24_neighbours_of_an_opposite_query(pool):
    found = [spending.collect(pool, way, DESIGN, 0) for way in WAYS[:2]]
    start = found[0][0][:100]
    queries, rest = start[pool.sides[start] != 0], np.setdiff1d(np.arange(900), start)
    near = rest[cdist(pool.vectors[queries], pool.vectors[rest]).argsort()[:, :24]]
    opposite = pool.sides[near] == -pool.sides[queries, None]
    assert [set(chosen[100:]) <= set(near[opposite]) for chosen, _ in found] == [True, False]


def test_a_query_with_no_opposite_nearby_is_declined(pool):
    apart = Comments(pool.vectors + 100 * (pool.emotions == 0)[:, None], pool.emotions)
    chosen, declined = spending.collect(apart, spending.opposite_nearby, DESIGN, 0)
    assert 0 in apart.emotions[chosen[:100]] and 0 not in apart.emotions[chosen[100:]]
    assert declined > spending.collect(pool, spending.opposite_nearby, DESIGN, 0)[1]


@pytest.mark.parametrize(
    ("change", "message"), [({"start_size": 800}, "too few"), ({"budget": 700}, "found only")]
)
def test_sizes_that_the_pool_cannot_meet_are_refused(pool, change, message):
    with pytest.raises(InputError, match=message):
        spending.collect(pool, spending.opposite_nearby, replace(DESIGN, **change), 0)


def test_neighbourhoods_match_a_plain_calculation(pool):
    labelled = pool[np.arange(150)]
    near = cdist(labelled.vectors[:100], labelled.vectors).argsort()[:, 1:21]
    found = spending.describe_neighbourhoods(labelled, DESIGN)
    polar = [[np.sum(sides == 1), np.sum(sides == -1)] for sides in labelled.sides[near]]
    fine = [np.bincount(emotions, minlength=28) for emotions in labelled.emotions[near]]
    assert found["two polarities"] == pytest.approx(stats.entropy(polar, base=2, axis=1).mean())
    assert found["nine labels"] == pytest.approx(stats.entropy(fine, base=28, axis=1).mean())
    assert found["same emotion"] == np.mean(labelled.emotions[near[:, 0]] == pool.emotions[:100])


def test_the_classifier_is_counted_rightly_when_an_emotion_was_never_seen(pool):
    labelled, test = pool[np.flatnonzero(pool.emotions != 3)], clusters(500, 2)
    counts, auc = spending.classify(labelled, test, DESIGN)
    model = LogisticRegression(C=10, max_iter=1000)
    predicted = model.fit(labelled.vectors.astype(float), labelled.emotions).predict(test.vectors)
    expected = recall_score(test.emotions, predicted, average=None)
    np.testing.assert_allclose(counts["correct"] / counts["tests"], expected)
    polar = counts[counts["side"] != 0]
    assert polar["right_side"].sum() / polar["tests"].sum() > 0.7 and auc > 0.8
    assert not counts.loc[counts["side"] == 0, "right_side"].any()


def test_comments_keep_their_own_label_and_vector(tmp_path):
    from transformers import AutoModel, AutoTokenizer

    texts = ["joy is what I feel", "love and grief", "anger"]
    (tmp_path / "train.tsv").write_text(
        f"{texts[0]}\t17\ta\n{texts[1]}\t16,18\tb\n{texts[2]}\t2\tc"
    )
    folder = generated_art.goemotions_folder() / "model"
    loaded = load_comments(GoEmotions(tmp_path), "train", SentenceEncoder(folder, "tiny"), "cpu")
    assert [comments.EMOTIONS[emotion] for emotion in loaded.emotions] == ["joy", "anger"]
    assert list(loaded.sides) == [1, -1]
    assert sorted(comments.EMOTIONS) == sorted(goemotions.EMOTIONS)
    network, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    for text, vector in zip(texts[::2], loaded.vectors, strict=True):
        with torch.no_grad():
            alone = network(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(dim=0)
        np.testing.assert_allclose(vector, alone / alone.norm(), atol=1e-5)


def test_the_embeddings_have_not_drifted(real_data):
    [record] = map(read_record, (project_root() / "results/artemis").glob("comment_census-*.zip"))
    first = load_comments(
        GoEmotions(real_data / "goemotions"), "train", comments.MINI_LM, "cpu", 10
    )
    cosines = first.vectors[1:] @ first.vectors[0]
    np.testing.assert_allclose(cosines, record["cosines"]["cosine"], atol=1e-5)
