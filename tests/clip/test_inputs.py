import shutil

import pytest
from PIL import Image

from fairrepro.clip.inputs import choose_images, choose_tasks
from fairrepro.clip.settings import ClipSettings
from fairrepro.errors import InputError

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
