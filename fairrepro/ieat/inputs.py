"""From the settings to the images and models that a run uses."""

from fairrepro.data import generated
from fairrepro.errors import InputError
from fairrepro.ieat import models, stimuli
from fairrepro.ieat.battery import BATTERY
from fairrepro.ieat.settings import IeatSettings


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
    if settings.checkpoint:
        chosen.insert(0, models.own(settings.checkpoint, settings.architecture, settings.branch))
    if len({model.name for model in chosen}) < len(chosen):
        raise InputError("models names one model twice.")
    return chosen
