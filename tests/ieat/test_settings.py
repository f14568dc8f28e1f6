import numpy as np
import pandas as pd
import pytest
import torch

from fairrepro.errors import InputError
from fairrepro.ieat import inputs, networks
from fairrepro.ieat.settings import IeatSettings
from fairrepro.ieat.titles import TEST_TITLES
from fairrepro.nets.weights import weights_digest


@pytest.mark.parametrize(
    ("given", "ways"),
    [
        ({}, ["paper", "own"]),
        ({"scale": "quick"}, ["paper", "own"]),
        ({"models": "[moco-v2, untrained-1]"}, ["paper", "own"]),
        ({"models": "[supervised, timm:resnet18]"}, ["own"]),
        ({"checkpoint": "."}, ["own"]),
        ({"folders": ["."] * 4}, ["own"]),
    ],
)
def test_the_papers_preprocessing_is_for_the_papers_models(given, ways):
    assert IeatSettings.resolve(**given).preprocessing == ways


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"folders": ["."] * 4, "tests": "Age"}, "folders or tests"),
        ({"branch": "teacher"}, "without checkpoint"),
        ({"models": []}, "can be empty only"),
        ({"zoo_dir": "."}, "Set scale to paper"),
        ({"permutations": 100}, "Raise permutations"),
        ({"record": True, "models": "[BYOL, timm:resnet18]"}, "only its models"),
    ],
)
def test_parameters_that_clash_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        IeatSettings.resolve(**given)


def test_a_test_goes_by_its_code_or_its_title():
    assert len(set(TEST_TITLES.values())) == 39
    # The authors' code has Black men as X here.
    given = "[Career (Black men vs. White men), intersectional-valence-wfbf]"
    expected = ["Intersectional-Gender-Career-WMBM", "Intersectional-Valence-WFBF"]
    assert IeatSettings.resolve(tests=given).tests == expected


def test_a_part_of_the_zoo_can_be_recorded_from_a_folder(tmp_path):
    given = {"scale": "paper", "record": True, "zoo_dir": tmp_path, "models": ["MoCo v2"]}
    settings = IeatSettings.resolve(**given)
    settings.check_protocol()
    with pytest.raises(InputError, match="one file named after MoCo v2"):
        inputs.choose_models(settings)
    module = networks.blank("resnet50", 7).module
    torch.save({"state_dict": module.state_dict()}, tmp_path / "moco_v2.pth")
    [model] = inputs.choose_models(settings)
    assert (model.name, model.download_bytes) == ("MoCo v2", 0)
    assert model.identity["weights"] == weights_digest(module)
    with pytest.raises(InputError, match="default settings for threshold"):
        IeatSettings.resolve(**given, threshold=0.05).check_protocol()


@pytest.mark.parametrize(
    ("files", "pictures", "is_a_copy"),
    [(826, 655, True), (825, 654, True), (318, 318, False), (826, 14, False), (900, 655, False)],
)
def test_other_pictures_in_the_same_folders_are_no_copy(files, pictures, is_a_copy):
    assert inputs.are_a_copy(pd.DataFrame({"image": np.arange(files) % pictures})) == is_a_copy
