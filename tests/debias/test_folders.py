import shutil
from dataclasses import replace

import numpy as np
import pytest

from fairrepro.debias import load_model, measurements, objectives
from fairrepro.debias.folders import ImageFolders
from fairrepro.debias.inputs import choose_data, choose_ensemble
from fairrepro.debias.recipes import RECIPES
from fairrepro.debias.settings import DebiasSettings
from fairrepro.errors import InputError

LAYOUTS = {
    "cmnist": ["0.5pct/align/{c}", "0.5pct/conflict/{c}", "0.5pct/valid", "test/{c}"],
    "dogs_and_cats": ["0.5pct/align/{c}", "0.5pct/conflict/{c}", "0.5pct/valid", "test/{c}"],
    "bffhq": ["0.5pct/align/{c}", "0.5pct/conflict/{c}", "valid", "test"],
    "bar": ["train/align/{c}", "train/conflict/0.5pct/{c}", "valid/{c}", "test/{c}"],
}


def train(data, recipe, **changes):
    arguments = {
        "name": "DisEnt",
        "objective": objectives.disent,
        "layout": "disentangled",
        "keep_model": True,
    }
    arguments |= {"percent": None, "ensemble": None, "pretrained": None, "seed": 0, "device": "cpu"}
    return measurements.training.function(data=data, recipe=recipe, **arguments | changes)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_authors_releases_load_and_train(tmp_path, write_image, layout):
    for label in (0, 1):
        for folder, bias in zip(LAYOUTS[layout], [label, 1 - label, label, 1 - label], strict=True):
            write_image(tmp_path / "data" / folder.format(c=label) / f"17_{label}_{bias}.png")
    write_image(tmp_path / "data/5pct/align/0/99_0_0.png")
    data = ImageFolders(tmp_path / "data", layout, 28, 0.5)
    splits = data.load(0.5, 0)
    assert splits["train"].groups().to_numpy().tolist() == [
        ["0", "aligned"],
        ["1", "aligned"],
        ["0", "conflicting"],
        ["1", "conflicting"],
    ]
    assert set(splits["test"].groups()["group"]) == {"conflicting"}
    tables = train(data, replace(RECIPES[layout], steps=1), keep_model=False)
    assert tables["evaluations"].groupby("split")["images"].sum().tolist() == [2, 2]
    with pytest.raises(InputError, match="2pct"):
        ImageFolders(tmp_path / "data", layout, 28, 2).load(2, 0)


@pytest.fixture
def pets(tmp_path, write_image):
    """Cats are red and dogs blue. `room` is a bias label, balanced only in the validation set."""
    rows = ["file,bias"]
    for split, rooms in {"train": "aaab", "Val": "ab", "test": "ab"}.items():
        for label, colour in {"cat": (220, 30, 30), "dog": (30, 30, 220)}.items():
            for number, room in enumerate(
                rooms if label == "cat" else rooms.translate({97: 98, 98: 97})
            ):
                write_image(tmp_path / f"pets/{split}/{label}/{number}.PNG", colour)
                rows.append(f"{split}/{label}/{number}.PNG,{room}")
    (tmp_path / "bias.csv").write_text("\n".join(rows))
    return tmp_path / "pets"


def test_own_folders_with_and_without_bias_labels(pets):
    labelled = ImageFolders(pets, "folders", 16, bias_labels=pets.parent / "bias.csv").load(None, 0)
    assert labelled["train"].groups()["group"].tolist() == (["aligned"] * 3 + ["conflicting"]) * 2
    assert (labelled["valid"].is_balanced(), labelled["train"].is_balanced()) == (True, False)
    [bare] = ImageFolders(pets / "train", "folders", 16).load(None, 0).values()
    assert (bare.classes, set(bare.groups()["group"])) == (["cat", "dog"], {"unknown"})


@pytest.mark.parametrize("name", ["labels.csv", "metadata.csv"])
def test_a_table_in_the_folder_gives_the_bias(pets, name):
    shutil.copy(pets.parent / "bias.csv", pets / name)
    for table in (None, pets / name):
        train = ImageFolders(pets, "folders", 16, bias_labels=table).load(None, 0)["train"]
        assert train.groups()["group"].tolist() == (["aligned"] * 3 + ["conflicting"]) * 2


def test_a_table_serves_in_place_of_class_folders(pets):
    files = sorted(path.relative_to(pets.parent) for path in pets.rglob("*.PNG"))
    rows = [f"{file},{file.parts[2].upper()},{file.parts[1]}" for file in files]
    (table := pets.parent / "table.csv").write_text("\n".join(["file,animal,split", *rows]))
    splits = choose_data(DebiasSettings.resolve(data_dir=table), None).load(None, 0)
    assert (splits["train"].classes, len(splits["train"])) == (["CAT", "DOG"], 8)


def test_a_held_out_picture_is_never_trained_on(pets):
    for copy in ("train/cat/again.png", "Val/cat/again.png"):
        shutil.copy(pets / "test/cat/0.PNG", pets / copy)
    data = ImageFolders(pets, "folders", 16)
    assert data.left_out == ["Val/cat/again.png", "train/cat/again.png"]
    assert {name: len(split) for name, split in data.load(None, 0).items()} == {
        "train": 8,
        "valid": 4,
        "test": 4,
    }
    shutil.copytree(pets / "train/dog", pets / "test/dog/all")
    with pytest.raises(InputError, match="Every training image of class dog is a copy"):
        ImageFolders(pets, "folders", 16).load(None, 0)


def test_class_folders_match_in_any_letter_case(pets):
    (pets / "test/cat").rename(pets / "test/CAT")
    test = ImageFolders(pets, "folders", 16).load(None, 0)["test"]
    assert test.groups()["label"].tolist() == ["cat", "cat", "dog", "dog"]


def test_a_few_labelled_training_images_are_enough_to_measure_on_the_test_set(pets):
    table = pets.parent / "bias.csv"
    rows = [row for row in table.read_text().splitlines() if not row.startswith("train")]
    table.write_text("\n".join([*rows, "train/cat/0.PNG,a"]))
    with pytest.raises(InputError, match="none for dog"):
        ImageFolders(pets, "folders", 16, bias_labels=table).load(None, 0)
    table.write_text("\n".join([*rows, "train/cat/0.PNG,a", "train/dog/0.PNG,b"]))
    test = ImageFolders(pets, "folders", 16, bias_labels=table).load(None, 0)["test"]
    assert test.groups()["group"].tolist() == ["aligned", "conflicting"] * 2


@pytest.mark.parametrize(
    ("stray", "message"),
    [
        ("train/x.png", r"x\.png should be inside"),
        ("test/fish/x.png", "fish is in test but not in train"),
        ("test/cat/x.png", "lacks test/cat/x.png"),
    ],
)
def test_a_stray_image_is_named(pets, write_image, stray, message):
    write_image(pets / stray)
    table = pets.parent / "bias.csv" if "cat" in stray else None
    with pytest.raises(InputError, match=message):
        ImageFolders(pets, "folders", 16, bias_labels=table).load(None, 0)


@pytest.mark.parametrize("balanced", [False, True])
def test_the_saved_model_is_the_right_checkpoint_and_predicts_as_it_was_scored(pets, balanced):
    data = ImageFolders(
        pets, "folders", 16, bias_labels=pets.parent / "bias.csv" if balanced else None
    )
    tables = train(
        data, replace(RECIPES["folders"], steps=5), objective=objectives.lff, layout="pair"
    )
    scores = tables["evaluations"].groupby(["split", "step"])["correct"].sum()
    [[step, content]] = tables["model"].to_numpy()
    assert scores["valid"].idxmax() < 5
    assert step == (scores["valid"].idxmax() if balanced else 5)

    (pets.parent / "model.safetensors").write_bytes(content)
    files = sorted((pets / "test").rglob("*.PNG"))
    predicted = load_model(pets.parent / "model.safetensors").predict(files)
    assert (
        np.sum(predicted["label"] == [file.parent.name for file in files]) == scores["test", step]
    )


@pytest.mark.parametrize(
    ("images", "given", "steps"),
    [(100, None, 10), (1920, None, 30), (10**6, None, 250), (100, 77, 77)],
)
def test_detectors_get_one_pass_over_a_readers_images(tmp_path, images, given, steps):
    settings = DebiasSettings.resolve(
        data_dir=tmp_path, architecture="resnet18", detector_steps=given
    )
    assert choose_ensemble(settings, images).steps == steps
