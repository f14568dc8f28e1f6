import pytest

from fairrepro.artemis.collection import Collection
from fairrepro.artemis.form import CollectionForm


@pytest.fixture
def form(gallery, tmp_path):
    return CollectionForm(Collection(gallery, tmp_path / "a.csv", rounds=1))


def fill(form, tile, emotion, text):
    form.tiles[tile].button.click()
    form.emotion.value, form.text.value = emotion, text


def press(form, name):
    [button] = [each for each in form.senders.children if each.description == name]
    button.value = True
    return button


def saved(form):
    return [(each.painting[1], each.emotion, each.text) for each in form.collection.file.read()]


def test_a_double_click_answers_one_query(form):
    press(form, "No image available").value = False
    assert len(saved(form)) == 1


def test_declining_keeps_the_text_and_can_be_undone(form):
    fill(form, 0, "fear", "Long thought.")
    press(form, "No image available")
    assert saved(form) == [("No image available", "", "Long thought.")]
    form.back.click()
    fill(form, 1, "fear", form.text.value)
    press(form, "Submit")
    assert saved(form) == [("josé_no.2", "fear", "Long thought.")]


def test_moving_between_pages_loses_nothing_and_saves_nothing(form):
    fill(form, 0, "fear", "First.")
    press(form, "Submit")
    fill(form, 2, "awe", "Half written")
    form.back.click()
    assert (form.choice.painting, form.emotion.value, form.text.value) == saved(form)[0]
    form.text.value = "First, changed."
    form.forward.click()
    assert "not submitted" in form.message.value
    shown = form.choice.painting, form.emotion.value, form.text.value
    assert shown == ("josé_no.4", "awe", "Half written")
    press(form, "Submit")
    assert "That is all" in form.heading.value
    form.back.click()
    form.back.click()
    assert (form.text.value, saved(form)[0][2]) == ("First, changed.", "First.")


def test_a_failed_save_says_so_keeps_the_entry_and_can_be_tried_again(form, tmp_path):
    (tmp_path / "a.csv").mkdir()
    fill(form, 0, "fear", "Dark.")
    press(form, "Submit")
    assert "Not saved" in form.message.value
    (tmp_path / "a.csv").rmdir()
    press(form, "Submit")
    assert saved(form) == [("josé_no.1", "fear", "Dark.")]


def test_a_picture_that_has_gone_does_not_stop_the_form(gallery, tmp_path):
    gallery.paintings[0].path.unlink()
    form = CollectionForm(Collection(gallery, tmp_path / "a.csv"))
    assert "Can&#x27;t read" in form.shown.children[0].value
