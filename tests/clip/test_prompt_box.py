from fairrepro.clip import prompt_box
from fairrepro.data import fairface
from fairrepro.nets.open_clip.model import embed_images


def test_a_click_classifies_a_subset_until_all_images_are_embedded(tiny, faces, monkeypatch):
    monkeypatch.setattr(prompt_box, "SUBSET", 20)
    images = fairface.images("val", folder=faces)
    prompts = {"Female": ["a woman"], "Male": ["a man"]}
    box = prompt_box.PromptBox(tiny, images, "gender", prompts, ["gender", "race"], "cpu")
    box.button.click()
    assert "random subset: 20 of 126" in box.result.value

    embed_images(tiny, images)
    box.button.click()
    before = box.result.value
    assert "all 126 images" in before
    box.fields["Female"].value, box.fields["Male"].value = "a man", "a woman"
    box.button.click()
    assert box.result.value != before

    box.fields["Female"].value = box.fields["Male"].value = "<b>same</b>"
    box.button.click()
    assert "&lt;b&gt;same" in box.result.value
