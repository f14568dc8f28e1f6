import pandas as pd
import pytest

from fairrepro.classifiers import load_model
from fairrepro.data.generated import stripes_table
from fairrepro.debias import load_model as load_chapters_model
from fairrepro.debias import measurements, objectives
from fairrepro.debias.inputs import choose_data, choose_recipe
from fairrepro.debias.settings import DebiasSettings
from fairrepro.errors import InputError


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"scale": "quick"}, ("frozen", False)),
        ({}, ("frozen", False)),
        ({"scale": "paper"}, ("resnet18", True)),
        ({"scale": "smoke"}, ("resnet18", False)),
        ({"image_size": 64}, ("resnet18", True)),
        ({"pretrained": False}, ("resnet18", False)),
    ],
)
def test_a_readers_images_get_the_frozen_encoder_unless_they_ask_for_a_resnet(
    tmp_path, given, expected
):
    settings = DebiasSettings.resolve(data_dir=tmp_path, **given)
    assert (choose_recipe(settings).architecture, settings.pretrained) == expected
    assert bool(choose_data(settings, None).encoder) == (expected[0] == "frozen")


def test_the_frozen_encoder_takes_neither_a_size_nor_the_papers_data(tmp_path):
    with pytest.raises(InputError, match="image_size needs the architecture resnet18"):
        DebiasSettings.resolve(data_dir=tmp_path, architecture="frozen", image_size=64)
    with pytest.raises(InputError, match="for your own images"):
        DebiasSettings.resolve(architecture="frozen")


@pytest.mark.parametrize("opened_by", [load_model, load_chapters_model])
def test_the_saved_head_scores_from_files_as_it_did_in_training(tmp_path, opened_by):
    table = stripes_table(60)
    settings = DebiasSettings.resolve(
        scale="smoke", data_dir=table, target="colour", architecture="frozen", steps=20
    )
    arguments = {"data": choose_data(settings, None), "recipe": choose_recipe(settings)}
    arguments |= {"name": "DisEnt", "objective": objectives.disent, "layout": "disentangled"}
    arguments |= {"percent": None, "ensemble": None, "pretrained": None, "seed": 0}
    tables = measurements.training.function(**arguments, keep_model=True, device="cpu")
    (tmp_path / "model.safetensors").write_bytes(tables["model"].loc[0, "safetensors"])

    test = pd.read_csv(table).query("split == 'test'")
    predicted = opened_by(tmp_path / "model.safetensors").predict(
        [table.parent / f for f in test["file"]]
    )
    right = (predicted["label"].to_numpy() == test["colour"]).sum()
    assert right == tables["evaluations"].query("step == 20")["correct"].sum() >= 0.9 * len(test)
