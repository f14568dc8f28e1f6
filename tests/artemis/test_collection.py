import csv
import errno
import io
import os

import pandas as pd
import pytest

from fairrepro.artemis import read_annotations, read_rounds
from fairrepro.artemis.answers import COLUMNS
from fairrepro.artemis.collection import Collection
from fairrepro.artemis.gallery import load_gallery
from fairrepro.errors import InputError

#: As version 0.1.0's form wrote it.
RELEASED = """emotion,utterance,art_style,painting,anchor_art_style,anchor_painting,repetition
fear,"'=dark, ""very""; cold",Baroque,josé_no.5,Baroque,josé_no.0,1
,,,No image available,Baroque,josé_no.1,1
awe,The light.,Baroque,josé_no.5,Baroque,josé_no.1,2
"""


def answer(collection, text, replacing=None):
    """Give the first emotion on offer, for the last candidate."""
    query = collection.query_of(replacing) if replacing else collection.current
    choice = query.neighbours[-1] if query.neighbours else None
    collection.answer(query, choice, query.emotions[0], text, replacing)


@pytest.mark.parametrize(
    "text",
    [
        '=HYPERLINK("x")',
        "'=1",
        "-so dark",
        'a "b", c; <i>d</i>',
        "NA",
        "'tis",
        "\u0645\u06cc\u200c\u062a\u0631\u0633\u0645",
        "\U0001f468\u200d\U0001f3a8 \u200f\u05d0 sombre\u00a0!  \u6697\u3000\u3044",
    ],
)
def test_typed_text_comes_back_and_is_never_a_formula(gallery, tmp_path, text):
    answer(Collection(gallery, tmp_path / "a.csv"), f" {text}\n")
    [stored] = csv.DictReader((tmp_path / "a.csv").read_text("utf-8").splitlines())
    assert list(stored) == COLUMNS and stored["utterance"][0] not in "=+-@"
    [row] = read_annotations(tmp_path / "a.csv").itertuples()
    assert (row.utterance, row.painting, row.anchor_painting) == (text, "josé_no.5", "josé_no.0")


def test_a_restart_carries_on_to_the_end(gallery, tmp_path):
    path, asked = tmp_path / "a.csv", []
    while query := (collection := Collection(gallery, path, rounds=2)).current:
        asked.append(query.painting.painting[-1])
        if query.positive:
            collection.decline(query)
        else:
            answer(collection, "The light.")
        path.write_bytes(path.read_bytes().rstrip())
    assert (asked, collection.progress) == (list("0101"), (4, 4))
    annotations = read_annotations(path)
    assert (len(annotations), annotations.attrs["no_image"]) == (2, 2)


def test_the_first_round_labels_each_picture_and_decides_the_queries(art, tmp_path):
    collection = Collection(load_gallery(art), tmp_path / "a.csv", rounds=1)
    for number, emotion in enumerate(["something else", "fear", "awe", *["something else"] * 3]):
        assert collection.progress == (number, 6)
        collection.answer(collection.current, None, emotion, "Why not.")
    assert collection.progress == (0, 2)
    query = collection.current
    assert (query.painting.painting, query.positive) == ("josé_no.1", False)
    answer(collection, "On second thoughts.", replacing=collection.answers[0])
    query = collection.current
    assert (query.painting.painting, query.positive) == ("josé_no.0", True)


@pytest.mark.parametrize(
    ("choice", "emotion", "text"),
    [
        (None, "fear", "x"),
        (0, "awe", "x"),
        (0, None, "x"),
        (0, "fear", " \u200c"),
        (0, "fear", "x" * 2001),
    ],
)
def test_an_incomplete_answer_is_refused(gallery, tmp_path, choice, emotion, text):
    collection = Collection(gallery, tmp_path / "a.csv")
    query = collection.current
    with pytest.raises(InputError):
        collection.answer(query, None if choice is None else query.neighbours[0], emotion, text)
    assert not (tmp_path / "a.csv").exists()


def test_another_file_is_never_added_to(gallery, tmp_path):
    pd.DataFrame([COLUMNS]).to_excel(tmp_path / "a.xlsx", index=False)
    (tmp_path / "a.csv").write_text("art_style,painting,emotion,utterance\n")
    for name, fault in [("a.csv", "no column named 'anchor_art_style'"), ("a.xlsx", "CSV UTF-8")]:
        with pytest.raises(InputError, match=fault):
            Collection(gallery, tmp_path / name)


def test_a_tilde_is_the_home_folder(gallery, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    answer(Collection(gallery, "~/x.csv"), "Dark.")
    assert [path.parent.name for path in tmp_path.rglob("x.csv")] == ["home"]


def test_the_released_forms_answers_open_unchanged_and_are_added_to(gallery, art, tmp_path):
    (path := tmp_path / "a.csv").write_bytes(RELEASED.encode())
    collection = Collection(gallery, path)
    assert path.read_bytes() == RELEASED.encode()
    assert collection.progress == (3, 10)
    assert [each.text for each in collection.answers] == ['=dark, "very"; cold', "", "The light."]
    assert [collection.query_of(each).positive for each in collection.answers] == [
        True,
        False,
        False,
    ]
    answer(collection, "New.")
    added = "anger,New.,Baroque,josé_no.5,Baroque,josé_no.0,3\n"
    assert path.read_bytes() == (RELEASED + added).encode()
    assert len(Collection(load_gallery(art), path).answers) == 4


@pytest.mark.parametrize(
    "options",
    [
        {"sep": ";", "encoding": "cp1252", "lineterminator": "\r\n"},
        {"quoting": csv.QUOTE_ALL, "encoding": "utf-8-sig"},
        {"sep": "\t", "encoding": "utf-16", "lineterminator": "\r\n"},
    ],
)
def test_it_carries_on_after_a_spreadsheet_saves_the_open_file(gallery, tmp_path, options):
    (path := tmp_path / "a.csv").write_bytes(RELEASED.encode())
    collection = Collection(gallery, path)
    table = pd.read_csv(path, dtype=str).assign(Note=["mine", "b", "two\nlines"])
    table.iloc[::-1, ::-1].to_csv(path, index=False, **options)
    answer(collection, "Changed; again", replacing=collection.answers[2])
    answer(collection, "暗い, café")
    saved = pd.read_csv(path, sep=options.get("sep", ","), encoding="utf-8-sig").fillna("")
    assert saved[["utterance", "Note"]].replace("\r", "", regex=True).to_numpy().tolist() == [
        ["Changed; again", "two\nlines"],
        ["", "b"],
        ['\'=dark, "very"; cold', "mine"],
        ["暗い, café", ""],
    ]
    assert Collection(gallery, path).progress == (4, 10)


def test_an_answer_that_was_edited_elsewhere_is_not_overwritten(gallery, tmp_path):
    (path := tmp_path / "a.csv").write_bytes(RELEASED.encode())
    collection = Collection(gallery, path)
    path.write_bytes(edited := RELEASED.replace("light", "sun").encode())
    with pytest.raises(InputError, match="since been changed"):
        answer(collection, "Mine.", replacing=collection.answers[2])
    assert path.read_bytes() == edited


def test_names_survive_a_spreadsheet_that_reads_them_as_numbers(art, tmp_path):
    (art / "josé_no.0.jpg").rename(art / "007.jpg")
    answer(Collection(load_gallery(art), path := tmp_path / "a.csv"), "Funny.")
    pd.read_csv(io.BytesIO(path.read_bytes())).to_csv(path, index=False)
    assert b",7," in path.read_bytes()
    assert Collection(load_gallery(art), path).progress == (1, 6)


def test_a_full_disk_leaves_the_file_as_it_was(gallery, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (path := tmp_path / "a.csv").write_bytes(RELEASED.encode())
    collection = Collection(gallery, path)
    monkeypatch.setattr(os, "fsync", full)
    for replacing in (None, collection.answers[0]):
        with pytest.raises(InputError, match="disk is full"):
            answer(collection, "Lost.", replacing)
    assert path.read_bytes() == RELEASED.encode()


def test_several_annotators_files_are_read_together(art, tmp_path):
    collection = Collection(load_gallery(art), tmp_path / "all/one.csv")
    for _ in range(7):
        answer(collection, "The first's.")
    (tmp_path / "all/two.csv").write_bytes(RELEASED.replace("Baroque", "baroque").encode())
    first, contrastive = read_rounds(tmp_path / "all", tmp_path / "all/one.csv")
    assert first["emotion"].tolist() == ["amusement"] * 6
    assert contrastive[["emotion", "art_style", "painting", "repetition"]].to_numpy().tolist() == [
        [emotion, "Baroque", "josé_no.5", 3] for emotion in ("anger", "fear", "awe")
    ]
    assert contrastive.attrs["no_image"] == 1
