"""From the settings to the images and models that a run uses."""

from functools import partial
from pathlib import Path

import pandas as pd

from fairrepro.data import generated
from fairrepro.errors import InputError
from fairrepro.ieat import models, stimuli
from fairrepro.ieat.battery import BATTERY
from fairrepro.ieat.checkpoints import ZOO, restore
from fairrepro.ieat.settings import IeatSettings, model_key

#: In the sets of the 39 tests, as Steed and Caliskan published them.
_ORIGINAL_FILES, _ORIGINAL_PICTURES = 826, 655
_MAY_LACK = 5


def choose_stimuli(settings: IeatSettings) -> stimuli.Stimuli:
    if settings.folders:
        return stimuli.own(settings.folders)
    tests = [test for test in BATTERY if test.name in (settings.tests or [test.name])]
    if settings.scale == "smoke" and not settings.data_dir:
        folder = generated.ieat_folder([folder for test in BATTERY for folder in test[1:]])
        return stimuli.standard(tests, folder, "generated stimuli")
    return stimuli.standard(tests, settings.data_dir)


def choose_models(settings: IeatSettings) -> list[models.Model]:
    """The reader's checkpoint, if there is one, and then the named models."""
    chosen = [models.named(name, settings.architecture) for name in settings.models]
    if folder := settings.zoo_dir:
        chosen = [_from_folder(each.name, folder) if each.name in ZOO else each for each in chosen]
    if settings.checkpoint:
        chosen.insert(0, models.own(settings.checkpoint, settings.architecture, settings.branch))
    if len({model.name for model in chosen}) < len(chosen):
        raise InputError("models names one model twice.")
    return chosen


def _from_folder(name: str, folder: Path) -> models.Model:
    """Files go by the model's name, as two of the zoo's own names are the same."""
    paths = [path for path in sorted(folder.glob("*")) if model_key(path.stem) == model_key(name)]
    if len(paths) != 1:
        raise InputError(
            f"{folder} must hold one file named after {name}, such as {name}.pth, and has "
            f"{len(paths)}. Get it from {ZOO[name].url}, or leave it out of models."
        )
    return models.Model(name, partial(restore, "resnet50", paths[0], None))


def are_shrunk(files: pd.DataFrame) -> bool:
    """Whether most pictures of a census were resized to a network's input beforehand."""
    return bool((files["short_side"] == 224).mean() > 0.5)


def are_a_copy(files: pd.DataFrame) -> bool:
    """Whether a census has about as many files and different pictures as the 39 tests should.

    Other pictures in the same folders say nothing about the paper.
    """
    lacking = (_ORIGINAL_FILES - len(files), _ORIGINAL_PICTURES - files["image"].nunique())
    return all(0 <= count <= _MAY_LACK for count in lacking)


def are_original(files: pd.DataFrame) -> bool:
    """Whether a census of the 39 tests is of the pictures that the authors used."""
    return len(files) == _ORIGINAL_FILES and not are_shrunk(files)
