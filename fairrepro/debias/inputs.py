"""From the settings to the data and hyper-parameters that a run uses."""

from dataclasses import replace
from typing import Any

from fairrepro.data import generated
from fairrepro.data.mnist import Mnist
from fairrepro.debias.colored_mnist import ColoredMnist
from fairrepro.debias.folders import ImageFolders
from fairrepro.debias.recipes import FROZEN, RECIPES, Ensemble, Recipe
from fairrepro.debias.settings import DebiasSettings
from fairrepro.debias.splits import BiasedData
from fairrepro.nets.frozen import usual_encoder

_FEWEST_DETECTOR_STEPS = 10
_PAPER_DIGITS = 55_000
_PAPER_SIDE = 224


def choose_data(settings: DebiasSettings, percent: float | None) -> BiasedData:
    if settings.dataset != "mnist" and settings.data_dir and settings.image_size:
        return ImageFolders(
            settings.data_dir,
            settings.dataset,
            settings.image_size,
            percent,
            settings.bias_labels,
            settings.target,
            usual_encoder(settings.scale) if settings.architecture == "frozen" else None,
        )
    made_up = settings.scale == "smoke" and settings.data_dir is None
    return ColoredMnist(
        generated.mnist_digits() if made_up else Mnist(settings.data_dir), settings.colouring
    )


def choose_recipe(settings: DebiasSettings) -> Recipe:
    """The authors' values for the data set, with the reader's changes."""
    names = ("steps", "batch_size", "learning_rate", "q")
    changes: dict[str, Any] = {name: value for name in names if (value := getattr(settings, name))}
    usual = FROZEN if settings.architecture == "frozen" else RECIPES[settings.dataset]
    return replace(usual, **changes)


def choose_ensemble(settings: DebiasSettings, training_images: int) -> Ensemble:
    """From pretrained weights, detectors learn the exceptions on a second pass, so they get one."""
    one_pass = round(training_images / choose_recipe(settings).batch_size)
    longest = settings.steps // 4
    # One layer on a frozen encoder is slower to be sure, and to learn by heart.
    wanted = longest if settings.architecture == "frozen" else min(one_pass, longest)
    steps = settings.detector_steps or max(_FEWEST_DETECTOR_STEPS, wanted)
    return Ensemble(detectors=settings.detectors, threshold=settings.threshold, steps=steps)


def choose_score(settings: DebiasSettings, test_groups: set[str]) -> str:
    """Which test images count: `all`, the `conflicting` ones, or both groups equally."""
    if settings.dataset == "bffhq":
        return "conflicting"
    return "balanced" if settings.own_data and {"aligned", "conflicting"} == test_groups else "all"


def are_as_published(settings: DebiasSettings, ensemble: Ensemble, training_images: int) -> bool:
    """Whether the run follows the paper's protocol, so that its figures compare with theirs."""
    digits = settings.benchmark == "mnist"
    return (
        settings.scale != "smoke"
        and not settings.own_data
        and choose_recipe(settings) == RECIPES[settings.dataset]
        and ensemble == Ensemble()
        and settings.colouring == "A"
        and settings.pretrained == (settings.dataset == "bar")
        and (training_images == _PAPER_DIGITS if digits else settings.image_size == _PAPER_SIDE)
    )
