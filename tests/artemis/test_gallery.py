import shutil

import numpy as np
import pytest
from PIL import Image

from fairrepro.artemis.collection import Collection
from fairrepro.artemis.features import UNTRAINED
from fairrepro.artemis.gallery import load_gallery, read_labels
from fairrepro.errors import InputError


def test_in_a_mixed_folder_the_unlabelled_come_first_and_omissions_are_named(art, tmp_path):
    (art / "broken.jpg").write_text("<html>")
    shutil.copy(art / "josé_no.3.jpg", art / "josé_no.3.png")
    (tmp_path / "counts.csv").write_text(
        "art_style,painting,emotion_histogram\n"
        'Baroque,josÃ©_no.0,"[0, 5, 0, 0, 0, 0, 0, 0, 0]"\n'
        'Baroque,elsewhere,"[0, 5, 0, 0, 0, 0, 0, 0, 0]"\n',
        encoding="utf-8",
    )
    gallery = load_gallery(art, read_labels(tmp_path / "counts.csv"))
    assert gallery.paintings[0].painting == "josÃ©_no.0" and gallery.counts.sum() == 5
    notes = " ".join(gallery.notes)
    for part in ("6 of the folder's 8", "first round: 5", "1 (broken.jpg)", "1 (josé_no.3.jpg)"):
        assert part in notes
    query = Collection(gallery, tmp_path / "a.csv").current
    assert query.is_first_round and query.painting.painting == "josé_no.1"


def test_one_annotators_first_round_gives_another_the_queries(art, tmp_path):
    collection = Collection(load_gallery(art), tmp_path / "one.csv")
    for _ in range(6):
        collection.answer(collection.current, None, "awe", "Vast.")
    query = collection.current
    collection.answer(query, query.neighbours[0], "fear", "Too vast.")
    gallery = load_gallery(art, read_labels(tmp_path / "one.csv"))
    assert gallery.counts.sum(axis=0).tolist() == [0, 6, 0, 0, 0, 0, 0, 0, 0]
    assert Collection(gallery, tmp_path / "two.csv").current.positive


def test_candidates_are_the_look_alikes(tmp_path):
    random = np.random.default_rng(0)
    for number in range(50):
        pixels = random.integers(20, size=(8, 8, 3), dtype=np.uint8) + 230 * (number % 2)
        Image.fromarray(pixels).save(tmp_path / f"{number:02}.png")
    near = load_gallery(tmp_path, encoder=UNTRAINED).neighbours
    assert [set(row) for row in near] == [set(range(n % 2, 50, 2)) - {n} for n in range(50)]


def test_a_few_pictures_are_all_each_others_candidates(art, tmp_path):
    near = load_gallery(art, limit=3, encoder="never loaded").neighbours
    assert [set(row) for row in near] == [{1, 2}, {0, 2}, {0, 1}]
    collection = Collection(load_gallery(art, limit=1), tmp_path / "a.csv")
    collection.answer(collection.current, None, "awe", "Alone.")
    assert collection.current is None


def test_a_folder_with_nothing_to_show_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        load_gallery(tmp_path / "absent")
    (tmp_path / "a.jpg").write_text("<html>")
    with pytest.raises(InputError, match=r"No picture .* can be read: a\.jpg"):
        load_gallery(tmp_path)
