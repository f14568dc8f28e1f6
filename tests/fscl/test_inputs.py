"""Each kind of data set, as a small generated folder. An image's shade is its number."""

import tarfile
from collections import Counter
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image

from fairrepro.data import generated, utkface
from fairrepro.errors import InputError
from fairrepro.fscl import measurements, probes
from fairrepro.fscl.inputs import choose_task
from fairrepro.fscl.settings import FsclSettings
from fairrepro.fscl.splits import Sizes
from fairrepro.io.downloads import Remote
from fairrepro.io.files import file_digest

NUMBERS = range(24)


def write_images(folder, name, numbers=NUMBERS):
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        Image.new("L", (20, 24), number).save(folder / name(number), "PNG")


def contents(extra=False, **parameters):
    """Each image's number, with its split, class and group."""
    task = choose_task(FsclSettings.resolve(architecture="small", **parameters), extra=extra)
    return {
        int(split.stack[row].mean()): (name, split.classes[target], split.groups[group])
        for name, split in task.load(0, Sizes(0, 0), 8, 0).items()
        for row, target, group in zip(split.rows, split.target, split.group, strict=True)
    }


@pytest.mark.parametrize("kaggle", [False, True])
def test_celeba_joins_by_name(tmp_path, kaggle):
    write_images(tmp_path / "img_align_celeba", "{:06}.jpg".format, range(25))
    attributes = [(f"{n:06}.jpg", 2 * (n % 2) - 1, 1, 2 * (n // 2 % 2) - 1) for n in NUMBERS][::-1]
    partitions = [(f"{n:06}.jpg", n // 8) for n in NUMBERS]
    if kaggle:
        texts = [
            "image_id,Attractive,Bald,Male\n"
            + "".join("{},{},{},{}\n".format(*r) for r in attributes),
            "image_id,partition\n" + "".join("{},{}\n".format(*row) for row in partitions),
        ]
    else:
        texts = [
            "24\r\nAttractive Bald Male \r\n"
            + "".join("{} {:2} {:2} {:2}\r\n".format(*row) for row in attributes),
            "".join("{} {}\r\n".format(*row) for row in partitions),
        ]
    for stem, text in zip(["list_attr_celeba", "list_eval_partition"], texts, strict=True):
        (tmp_path / f"{stem}.{'csv' if kaggle else 'txt'}").write_bytes(text.encode())
    found = contents(dataset="celeba", data_dir=tmp_path)
    assert len(found) == 24
    assert found[1] == ("train", "Attractive", "not Male")
    assert found[18] == ("test", "not Attractive", "Male")

    with pytest.raises(InputError, match="Mael"):
        contents(dataset="celeba", data_dir=tmp_path, sensitive="Mael")
    (tmp_path / "img_align_celeba/000003.jpg").unlink()
    with pytest.raises(InputError, match=r"1 of the 24 .*000003\.jpg"):
        contents(dataset="celeba", data_dir=tmp_path)


def test_dogs_and_cats(tmp_path):
    def name(number):
        return f"{['cat', 'dog'][number % 2]}.{number}.jpg"

    write_images(tmp_path / "train", name, range(30))
    (tmp_path / "list_dark.txt").write_text("\n".join(map(name, range(12))))
    (tmp_path / "list_bright.txt").write_text("\r\n".join(map(name, range(12, 24))))
    found = contents(dataset="dogs_and_cats", data_dir=tmp_path)
    assert (len(found), found[2][1:], found[13][1:]) == (24, ("cat", "dark"), ("dog", "bright"))


@pytest.fixture
def own(tmp_path):
    write_images(tmp_path / "photos", "{}.png".format)
    splits = ["Train", "val", "TEST"]
    rows = [f"photos/{n}.png,{'ab'[n % 2]},{'xy'[n // 2 % 2]},{splits[n // 8]}" for n in NUMBERS]
    (tmp_path / "labels.csv").write_text("\n".join(["file,job,sex,Split", *rows[::-1]]))
    return {"labels": tmp_path / "labels.csv", "target": "job", "sensitive": "sex"}


def test_a_readers_table_keeps_its_splits_however_it_was_saved(own):
    clean = contents(**own)
    assert (clean[1], clean[10]) == (("train", "b", "x"), ("valid", "a", "y"))
    messy = (
        own["labels"].read_text().replace(",", "; ").replace("/", "\\").replace("\n", "\r\n\r\n")
    )
    own["labels"].write_bytes(f"\ufeffMy photos\r\n{messy.replace('job', 'JOB')}".encode())
    assert contents(**own) == clean


def test_an_unknown_split_and_an_empty_test_cell_are_named(own):
    text = own["labels"].read_text()
    own["labels"].write_text(text.replace("TEST", "later"))
    with pytest.raises(InputError, match="line 2: 'later'"):
        contents(**own)
    own["labels"].write_text(text.replace("b,y,TEST", "b,y,train"))
    with pytest.raises(InputError, match="test split has no image of b, y"):
        contents(**own)


def test_a_table_or_its_folder_serves_as_the_data_set(own, tmp_path):
    given = {"data_dir": tmp_path, "target": "job", "sensitive": "sex"}
    assert contents(**given) == contents(data_dir=own["labels"], sensitive="sex") == contents(**own)


@pytest.fixture
def skewed(tmp_path):
    """Training cells of 20, 1, 1 and 20 images, and no validation rows."""
    cells = {"a,x": 20, "a,y": 1, "b,x": 1, "b,y": 20}
    rows = [f"{cell},train" for cell, size in cells.items() for _ in range(size)]
    rows += [f"{cell},test" for cell in cells]
    write_images(tmp_path, "{}.png".format, range(len(rows)))
    lines = [f"{number}.png,{row}" for number, row in enumerate(rows)]
    (tmp_path / "labels.csv").write_text("\n".join(["file,job,sex,split", *lines]))
    return {"data_dir": tmp_path, "target": "job", "sensitive": "sex"}


def test_taking_validation_images_empties_no_training_cell(skewed):
    found = Counter(contents(**skewed).values())
    assert [found["train", job, sex] for job in "ab" for sex in "xy"] == [17, 1, 1, 17]


def test_the_group_is_probed_on_every_cell_when_validation_lacks_some(skewed, recipe, monkeypatch):
    fit = Mock(wraps=probes.fit_probe)
    monkeypatch.setattr(probes, "fit_probe", fit)
    task = choose_task(FsclSettings.resolve(architecture="small", **skewed))
    measurements.probing.function("", task, 0, Sizes(0, 0), recipe, None, 0, False, "cpu")
    *_, weights = fit.call_args.args
    # 42 images in four cells of equal weight.
    assert sorted(weights) == pytest.approx([10.5 / 20] * 40 + [10.5] * 2)


def test_extra_images_only_train_and_never_repeat_a_test_image(own, tmp_path):
    write_images(tmp_path / "more", "{}.png".format, [23, 100])
    (tmp_path / "more/labels.csv").write_text("file,job,sex\n23.png,b,y\n100.png,B,X\n")
    added = contents(extra=True, extra_images=tmp_path / "more", **own)
    assert added == contents(**own) | {100: ("train", "b", "x")}


def test_utkface_is_downloaded_on_first_use(server, tmp_path, monkeypatch):
    generated.write_utkface(tmp_path / "source", 8)
    archive = tmp_path / "UTKFace.tar.gz"
    with tarfile.open(archive, "w:gz") as file:
        file.add(tmp_path / "source", "UTKFace")
    server.files["/UTKFace.tar.gz"] = archive.read_bytes()
    remote = Remote(f"{server.url}/UTKFace.tar.gz", archive.stat().st_size, file_digest(archive))
    monkeypatch.setattr(utkface, "REMOTE", remote)
    images = utkface.images()
    assert images.download_bytes == remote.size
    assert np.sum(images.labels["gender"] == "Male") == 4
    assert images.download_bytes == 0


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"dataset": "celeba"}, "Pass its folder"),
        ({"sensitive": "Gender"}, "both target and sensitive"),
        ({"pretrained": True}, "needs the architecture resnet18"),
        ({"target": ["age", "Age"]}, "one attribute twice"),
        ({"target": "File"}, "not the column of file names"),
        ({"probe_c": 3}, "must be one of"),
        ({"dataset": "table"}, "need labels and target and sensitive"),
    ],
)
def test_settings_that_cannot_work_are_refused(parameters, message):
    with pytest.raises(InputError, match=message):
        FsclSettings.resolve(**parameters)
