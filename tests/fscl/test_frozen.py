import pandas as pd
import pytest

from fairrepro.classifiers import load_model
from fairrepro.data.generated import stripes_table
from fairrepro.errors import InputError
from fairrepro.fscl import losses, measurements
from fairrepro.fscl.inputs import choose_recipe, choose_task
from fairrepro.fscl.networks import EncoderFile
from fairrepro.fscl.settings import FsclSettings
from fairrepro.fscl.splits import Sizes


def resolve(**given):
    own = {"data_dir": stripes_table(120), "target": "colour", "sensitive": "direction"}
    return FsclSettings.resolve(**own, **given)


def test_a_readers_images_get_the_frozen_encoder_unless_they_ask_for_a_resnet(tmp_path):
    (tmp_path / "whole.pt").touch()
    assert resolve().architecture == resolve(scale="quick").architecture == "frozen"
    assert resolve(scale="smoke").architecture == "small"
    for given in ({"scale": "paper"}, {"image_size": 64}, {"encoder": tmp_path / "whole.pt"}):
        settings = resolve(**given)
        assert (settings.architecture, settings.pretrained) == ("resnet18", True)
    assert resolve(pretrained=False).architecture == "resnet18"
    with pytest.raises(InputError, match="image_size has no meaning"):
        resolve(architecture="frozen", image_size=64)


def test_the_saved_head_predicts_from_files_and_can_be_probed_again(tmp_path):
    settings = resolve(scale="smoke", architecture="frozen")
    shared = {"task": choose_task(settings), "recipe": choose_recipe(settings), "alpha": None}
    shared |= {"name": "FSCL+", "sizes": Sizes(0, 0), "seed": 0, "mapped": False, "device": "cpu"}
    how = {"rule": losses.fscl_plus, "reweight": False, "reversal": 0, "pretrained": None}
    trained = measurements.training.function(**shared, **how, saved_probe=1.0)
    saved = tmp_path / "model.safetensors"
    saved.write_bytes(trained["model"].loc[0, "safetensors"])

    test = pd.read_csv(settings.data_dir).query("split == 'test'")
    predicted = load_model(saved).predict([settings.data_dir.parent / f for f in test["file"]])
    scored = trained["answers"].query("split == 'test' and probe == 1 and not balanced")
    right = (predicted["label"].to_numpy() == test["colour"]).sum()
    assert right == scored["correct"].sum() >= 0.9 * len(test)

    assert resolve(encoder=saved, methods=[]).architecture == "frozen"
    probed = measurements.probing.function(**shared, weights=EncoderFile(saved))
    pd.testing.assert_frame_equal(probed["geometry"], trained["geometry"], atol=1e-3)
