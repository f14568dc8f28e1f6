"""From the settings to the data and hyper-parameters that a run uses."""

from dataclasses import replace
from typing import Any

from fairrepro.data import generated
from fairrepro.data.mnist import Mnist
from fairrepro.debias.colored_mnist import ColoredMnist
from fairrepro.debias.folders import ImageFolders
from fairrepro.debias.recipes import RECIPES, Ensemble, Recipe
from fairrepro.debias.settings import DebiasSettings
from fairrepro.debias.splits import BiasedData


def choose_data(settings: DebiasSettings, percent: float | None) -> BiasedData:
    if settings.dataset != "mnist" and settings.data_dir and settings.image_size:
        return ImageFolders(
            settings.data_dir, settings.dataset, settings.image_size, percent, settings.bias_labels
        )
    made_up = settings.scale == "smoke" and settings.data_dir is None
    return ColoredMnist(
        generated.mnist_digits() if made_up else Mnist(settings.data_dir), settings.colouring
    )


def choose_recipe(settings: DebiasSettings) -> Recipe:
    """The authors' values for the data set, with the reader's changes."""
    names = ("steps", "batch_size", "learning_rate", "q")
    changes: dict[str, Any] = {name: value for name in names if (value := getattr(settings, name))}
    return replace(RECIPES[settings.dataset], **changes)


def choose_ensemble(settings: DebiasSettings) -> Ensemble:
    return Ensemble(
        detectors=settings.detectors, threshold=settings.threshold, steps=settings.detector_steps
    )
