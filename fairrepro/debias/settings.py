"""The parameters of `notebooks/bias_ensemble.ipynb`, and their values at each scale."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field

from fairrepro.data.mnist import FILES, holds_mnist
from fairrepro.data.own import label_columns
from fairrepro.debias.published import ACCURACY
from fairrepro.errors import InputError
from fairrepro.io.spelling import normalise
from fairrepro.run.settings import ExistingPath, Settings, distinct

MethodName = Literal[
    "plain", "reweighting", "LfF", "LfF+BE", "DisEnt", "DisEnt+BE", "LfF+BE(M=1)", "LfF+labels"
]
_Methods = Annotated[list[MethodName], Field(min_length=1), AfterValidator(distinct)]
_Percents = Annotated[
    list[Annotated[float, Field(gt=0, le=90)]], Field(max_length=20), AfterValidator(distinct)
]
_Steps = Annotated[int, Field(ge=1, le=10_000_000)]

_MAIN_METHODS = ["plain", "reweighting", "LfF", "LfF+BE", "DisEnt", "DisEnt+BE"]
_ALL_METHODS = [*_MAIN_METHODS, "LfF+BE(M=1)", "LfF+labels"]
_SHARED = {
    "dataset": "mnist",
    "percents": [1.0],
    "methods": _ALL_METHODS,
    "sweep_methods": ["plain", "LfF", "LfF+BE"],
    "steps": 50_000,
}
_OWN_IMAGES = {"percents": [], "methods": ["plain", "LfF+BE"], "seeds": 1, "pretrained": True}
_OWN_IMAGES_BY_SCALE: dict[str, dict[str, Any]] = {
    "smoke": {"image_size": 32, "pretrained": False},
    "quick": {"image_size": 48, "steps": 200, "detector_steps": None},
    "book": {"image_size": 96, "steps": 1000, "detector_steps": None},
    "paper": {"image_size": 224, "steps": 50_000},
}


class DebiasSettings(Settings):
    """See the notebook's parameters cell for what each one does."""

    SCALES: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "smoke": {
            "percents": [5.0, 10.0],
            "seeds": 2,
            "sweep_seeds": 1,
            "steps": 10,
            "batch_size": 32,
            "detector_steps": 5,
            "threshold": 0.1,
        },
        "quick": {"seeds": 2, "steps": 5000},
        "book": {"percents": [1.0, 0.5, 5.0], "seeds": 5},
        "paper": {
            "percents": [1.0, 0.5, 2.0, 5.0],
            "seeds": 5,
            "sweep_seeds": 5,
            "sweep_methods": _MAIN_METHODS,
        },
    }

    dataset: Literal["mnist", "cmnist", "bffhq", "bar", "dogs_and_cats", "folders"]
    colouring: Literal["A", "B"] = "A"
    percents: _Percents
    target: str | None = None
    bias_labels: ExistingPath | None = None
    image_size: int | None = Field(None, ge=16, le=512)
    pretrained: bool = False

    methods: _Methods
    seeds: int = Field(ge=1, le=100)
    sweep_methods: _Methods
    sweep_seeds: int = Field(3, ge=1, le=100)

    steps: _Steps
    batch_size: int | None = Field(None, ge=2, le=65_536)
    learning_rate: float | None = Field(None, gt=0, le=1)
    q: float = Field(0.7, gt=0, le=1)
    detectors: int = Field(5, ge=1, le=50)
    threshold: float = Field(0.99, gt=0, lt=1)
    #: None leaves it to the size of the training set.
    detector_steps: _Steps | None = 501

    @classmethod
    def scale_defaults(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        folder, smoke = given.get("data_dir"), given.get("scale") == "smoke"
        has_digits = folder is None or holds_mnist(folder) or any(folder.glob(f"{FILES[0]}*"))
        dataset = given.get("dataset", "mnist" if has_digits else "folders")
        _check_combination(dataset, given)
        defaults = {**_SHARED, **super().scale_defaults(given), "dataset": dataset}
        if dataset == "folders":
            return defaults | _OWN_IMAGES | _OWN_IMAGES_BY_SCALE[given.get("scale", "book")]
        if dataset != "mnist":
            released = ACCURACY["LfF+BE"]["mnist" if dataset == "cmnist" else dataset]
            defaults["percents"] = [
                percent for percent in defaults["percents"] if percent in released
            ]
            defaults["image_size"] = 28 if dataset == "cmnist" else 32 if smoke else 224
        if dataset == "bar":
            # BAR has no labels for places, and is too small to learn from scratch.
            defaults["methods"] = [name for name in _ALL_METHODS if name != "LfF+labels"]
            defaults["pretrained"] = not smoke
        return defaults


def _check_combination(dataset: str, given: Mapping[str, Any]) -> None:
    if dataset != "mnist" and "data_dir" not in given:
        raise InputError(f"dataset {dataset} can't be downloaded. Pass its folder as data_dir.")
    if dataset != "folders" and given.get("percents") == []:
        raise InputError("percents needs at least one value.")
    unused = {
        "mnist": ["target", "bias_labels", "image_size", "pretrained"],
        "cmnist": ["target", "bias_labels", "image_size", "pretrained"],
        "folders": ["percents"],
    }
    for name in unused.get(dataset, ["target", "bias_labels"]):
        if given.get(name):
            raise InputError(f"{name} has no meaning for dataset {dataset}.")
    with_labels = {"reweighting", "LfF+labels"} & set(given.get("methods", []))
    needs_column = dataset == "folders" and with_labels and "bias_labels" not in given
    if needs_column and "bias" not in map(normalise, label_columns(given["data_dir"])):
        raise InputError(f"The method {with_labels.pop()} needs bias_labels, or a column bias.")
