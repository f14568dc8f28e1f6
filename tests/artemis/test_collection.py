import csv

import pytest

from fairrepro.artemis import read_annotations
from fairrepro.artemis.collection import COLUMNS, Collection
from fairrepro.artemis.form import CollectionForm
from fairrepro.errors import InputError


@pytest.mark.parametrize(
    "text", ['=HYPERLINK("x")', "'=1", "-so dark", 'a "b", c; <i>d</i>', "NA", "'tis"]
)
def test_typed_text_comes_back_and_is_never_a_formula(queries, tmp_path, text):
    Collection(queries, tmp_path / "a.csv").answer(
        queries[0], queries[0].neighbours[3], "fear", f" {text}\n"
    )
    [stored] = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert list(stored) == COLUMNS and stored["utterance"][0] not in "=+-@"
    [row] = read_annotations(tmp_path / "a.csv").itertuples()
    assert (row.utterance, row.painting, row.anchor_painting) == (text, "josé_no.5", "josé_no.0")


def test_a_restart_carries_on_to_the_end(queries, tmp_path):
    path, asked = tmp_path / "a.csv", []
    while query := (collection := Collection(queries, path, rounds=2)).current:
        asked.append(queries.index(query))
        if query.positive:
            collection.decline(query)
        else:
            collection.answer(query, query.neighbours[0], "awe", "The light.")
        path.write_text(path.read_text().rstrip())
    assert (asked, collection.answered) == ([0, 1, 0, 1], 4)
    annotations = read_annotations(path)
    assert (len(annotations), annotations.attrs["no_image"]) == (2, 2)


@pytest.mark.parametrize(
    ("choice", "emotion", "text"),
    [
        (None, "fear", "x"),
        (0, "awe", "x"),
        (0, None, "x"),
        (0, "fear", " "),
        (0, "fear", "x" * 2001),
    ],
)
def test_an_incomplete_answer_is_refused(queries, tmp_path, choice, emotion, text):
    chosen = None if choice is None else queries[0].neighbours[choice]
    with pytest.raises(InputError):
        Collection(queries, tmp_path / "a.csv").answer(queries[0], chosen, emotion, text)
    assert not (tmp_path / "a.csv").exists()


def test_another_file_is_never_appended_to(queries, tmp_path):
    (tmp_path / "a.csv").write_text(";".join(COLUMNS))
    with pytest.raises(InputError, match="Can't add to"):
        Collection(queries, tmp_path / "a.csv")


def test_a_double_click_answers_one_query(queries, tmp_path):
    form = CollectionForm(Collection(queries, tmp_path / "a.csv"))
    _, decline = form.buttons.children
    decline.click()
    decline.click()
    assert Collection(queries, tmp_path / "a.csv").answered == 1


def test_answers_that_excel_saved_are_added_to_in_one_encoding(queries, tmp_path):
    path, query = tmp_path / "a.csv", queries[0]
    Collection(queries, path).answer(query, query.neighbours[0], "fear", "café")
    path.write_bytes(path.read_text("utf-8").encode("cp1252"))
    Collection(queries, path).answer(query, query.neighbours[1], "fear", "暗い")
    assert read_annotations(path)["utterance"].tolist() == ["café", "暗い"]
