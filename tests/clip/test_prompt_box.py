import pytest

from fairrepro.clip import prompt_box
from fairrepro.data import fairface
from fairrepro.nets.open_clip.checkpoints import Checkpoint
from fairrepro.nets.open_clip.model import embed_images


@pytest.fixture
def images(faces):
    return fairface.images("val", folder=faces)


@pytest.fixture
def box(tiny, images, monkeypatch):
    monkeypatch.setattr(prompt_box, "SUBSET", 20)
    prompts = {"Female": ["a woman"], "Male": ["a man"]}
    return prompt_box.PromptBox(tiny, images, "gender", prompts, ["gender", "race"], "cpu")


def answer(box, female, male):
    box.fields["Female"].value, box.fields["Male"].value = female, male
    box.button.click()
    return box.result.value


def test_a_click_classifies_a_subset_until_all_images_are_embedded(box, tiny, images):
    assert "random subset: 20 of 126" in answer(box, "a woman", "a man")
    embed_images(tiny, images)
    before = answer(box, "a woman", "a man")
    assert "all 126 images" in before
    assert answer(box, "a man", "a woman") != before
    assert "&lt;b&gt;same" in answer(box, "<b>same</b>", "<b>same</b>")


def test_braces_stand_for_the_class(box):
    filled = answer(box, "a {} face", "a {} face")
    assert "Accuracy" in filled
    assert filled == answer(box, "a female face", "a male face")


def test_the_table_follows_the_grouping_without_a_click(box, tiny, images):
    embed_images(tiny, images)
    assert "Latino" not in answer(box, "a woman", "a man")
    box.grouping.value = "race"
    assert "Latino Hispanic" in box.result.value
    # An error isn't replaced by the answer to earlier prompts.
    error = answer(box, "", "a man")
    box.grouping.value = "gender"
    assert box.result.value == error


def test_nothing_is_fetched_until_its_size_has_been_shown(box, monkeypatch, cache):
    monkeypatch.setattr(Checkpoint, "download_bytes", 599_000_000)
    box.button.click()
    assert "599 MB" in box.result.value
    assert not cache.exists()
    box.button.click()
    assert "Accuracy" in box.result.value


@pytest.mark.parametrize(("error", "told"), [(KeyboardInterrupt, "Stopped"), (OSError, "failed")])
def test_the_box_recovers_from_an_interrupt_or_a_fault(box, monkeypatch, error, told):
    def stop(*arguments):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(prompt_box, "embed_images", stop)
        box.button.click()
    assert told in box.result.value
    assert not box.button.disabled
    assert "Accuracy" in answer(box, "a woman", "a man")
