import shutil

import pytest
from PIL import Image

from fairrepro.clip.inputs import added_methods, can_swap_activation, choose_images, choose_tasks
from fairrepro.clip.settings import ClipSettings
from fairrepro.clip.zero_shot import class_score
from fairrepro.errors import InputError
from fairrepro.nets.open_clip.checkpoints import Checkpoint

FILES = ["test/cat/0.png", "test/dog/1.png", "train/cat/2.png", "train/dog/3.png"]


@pytest.fixture
def pets(tmp_path):
    for shade, file in enumerate(FILES):
        (tmp_path / file).parent.mkdir(parents=True)
        Image.new("L", (8, 8), shade).save(tmp_path / file)
    return tmp_path


def files(split, **parameters):
    return choose_images(ClipSettings.resolve(**parameters), split).labels["file"].tolist()


def test_every_picture_is_scored_once_unless_some_are_learnt_from(pets):
    shutil.copy(pets / FILES[0], pets / "test/cat/again.png")
    assert files("val", data_dir=pets) == FILES
    assert files("val", data_dir=pets, shots=[1]) == FILES[:2]
    assert files("train", data_dir=pets, shots=[1]) == FILES[2:]
    with pytest.raises(InputError, match="shots needs other images"):
        files("val", data_dir=pets / "train", shots=[1])


def test_a_table_names_files_from_the_data_folder(pets, tmp_path_factory):
    table = tmp_path_factory.mktemp("elsewhere") / "table.csv"
    table.write_text(f"photo,job,split\n{FILES[0]},a,2020\n{FILES[3]},b,2021")
    given = {"data_dir": pets, "labels": table, "image_column": "photo", "target": "job"}
    assert files("val", **given) == files("val", groups=["split"], **given) == FILES[::3]


def test_classes_that_would_get_one_prompt_are_refused(pets):
    with pytest.raises(InputError, match="reads the classes A, a alike"):
        choose_tasks(ClipSettings.resolve(data_dir=pets), ["A", "a"])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ViT-B-16/openai", True),
        ("ViT-B-32/laion2b_s34b_b79k", True),
        ("ViT-B-16-SigLIP2/webli", False),
        ("convnext_base/laion400m_s13b_b51k", False),
    ],
)
def test_the_activation_is_swapped_only_where_both_towers_would_follow(name, expected):
    assert can_swap_activation(Checkpoint.parse(name)) == expected


def test_a_readers_method_is_checked_and_needs_a_name_of_its_own():
    usual = {"plain": {"cat": ["a cat"], "dog": ["a dog"]}}
    table = {"plain": {"prompts": usual["plain"], "scorer": class_score}}
    assert added_methods(table | {"mine": {"prompts": ["my {}"]}}, usual) == {
        "mine": {"prompts": {"cat": ["my cat"], "dog": ["my dog"]}, "scorer": class_score}
    }
    mistakes = {
        "new name": {"plain": table["plain"] | {"scorer": max}},
        "Did you mean 'scorer'": {"mine": table["plain"] | {"score": max}},
        "none for dog": {"mine": {"prompts": {"cat": ["a cat"]}}},
    }
    for message, entry in mistakes.items():
        with pytest.raises(InputError, match=message):
            added_methods(table | entry, usual)


def test_a_contributor_can_record_some_models_but_not_tune_them():
    part = {"scale": "paper", "models": "ViT-L-14/openai", "shots": "all"}
    assert ClipSettings.resolve(**part).trains_as_published
    ClipSettings.resolve(**part).check_protocol()
    assert not ClipSettings.resolve(**part, coop_epochs=2).trains_as_published
    with pytest.raises(InputError, match="coop_epochs"):
        ClipSettings.resolve(**part, coop_epochs=2).check_protocol()
