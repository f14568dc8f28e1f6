"""The parameters of `notebooks/fscl.ipynb`, and their values at each scale."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import AfterValidator, Field

from fairrepro.data.own import class_column, label_columns
from fairrepro.errors import InputError
from fairrepro.fscl.recipes import PROBE_STRENGTHS, Architecture
from fairrepro.io.spelling import normalise
from fairrepro.run.settings import ExistingPath, Settings, distinct

MethodName = Literal[
    "cross-entropy",
    "reweighting",
    "GRL",
    "SupCon",
    "SupCon with GRL",
    "FSCL",
    "FSCL with GRL",
    "FSCL+",
    "SimCLR",
    "FSCL*",
]


def _on_the_grid(c: float) -> float:
    if c not in PROBE_STRENGTHS:
        raise ValueError(f"it must be one of {', '.join(f'{c:g}' for c in PROBE_STRENGTHS)}")
    return c


_Methods = Annotated[list[MethodName], AfterValidator(distinct)]
_Attributes = Annotated[list[str], Field(min_length=1, max_length=4), AfterValidator(distinct)]
_Alphas = Annotated[
    list[Annotated[float, Field(ge=1, le=1000)]], Field(max_length=20), AfterValidator(distinct)
]

_MAIN_METHODS = ["cross-entropy", "reweighting", "SupCon", "FSCL+"]
_SHARED = {
    "alphas": [4.0, 2.0, 3.0],
    "training_images": 10_000,
    "test_images": 2400,
    "methods": list(get_args(MethodName)),
    "sweep_methods": ["reweighting", "SupCon", "FSCL+"],
    "seeds": 3,
    "architecture": "small",
    "image_size": 32,
    "learning_rate": 0.1,
}
_BY_DATASET: dict[str, dict[str, Any]] = {
    "utkface": {"target": ["gender"], "sensitive": ["ethnicity"]},
    "celeba": {"target": ["Attractive"], "sensitive": ["Male"], "alphas": []},
    "dogs_and_cats": {"target": ["species"], "sensitive": ["colour"], "alphas": [4.0]},
    "table": {"alphas": [], "methods": _MAIN_METHODS, "seeds": 1},
}
#: A reader's data set is usually too small to learn from scratch.
_OWN_IMAGES_BY_SCALE: dict[str, dict[str, Any]] = {
    "quick": {"architecture": "resnet18", "image_size": 48, "epochs": 3},
    "book": {"architecture": "resnet18", "image_size": 64, "epochs": 10},
    "paper": {"architecture": "resnet18", "image_size": 128, "epochs": 100},
}


class FsclSettings(Settings):
    """See the notebook's parameters cell for what each one does."""

    SCALES: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "smoke": {
            "alphas": [4.0, 2.0],
            "training_images": 120,
            "test_images": 40,
            "seeds": 2,
            "image_size": 16,
            "epochs": 2,
            "batch_size": 32,
        },
        "quick": {"alphas": [4.0], "methods": _MAIN_METHODS, "seeds": 2, "epochs": 15},
        "book": {"epochs": 25},
        "paper": {
            "sweep_methods": ["reweighting", "SupCon", "FSCL", "FSCL+"],
            "architecture": "resnet18-cifar",
            "image_size": 128,
            "epochs": 100,
        },
    }

    dataset: Literal["utkface", "celeba", "dogs_and_cats", "table"]
    labels: ExistingPath | None = None
    image_column: str = "file"
    target: _Attributes
    sensitive: _Attributes
    alphas: _Alphas
    training_images: int = Field(ge=8, le=10_000_000)
    test_images: int = Field(ge=8, le=1_000_000)
    extra_images: ExistingPath | None = None

    methods: _Methods
    sweep_methods: _Methods
    seeds: int = Field(ge=1, le=100)
    encoder: ExistingPath | None = None

    architecture: Architecture
    pretrained: bool
    image_size: int = Field(ge=16, le=512)
    epochs: int = Field(ge=1, le=10_000)
    batch_size: int = Field(128, ge=2, le=4096)
    learning_rate: float = Field(gt=0, le=10)
    temperature: float = Field(0.1, ge=0.001, le=100)
    form: Literal["code", "paper"] = "code"
    reversal: float = Field(0.1, gt=0, le=100)
    probe_c: Annotated[float, AfterValidator(_on_the_grid)] = 1.0

    @classmethod
    def scale_defaults(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        own = _own_data(given)
        given = {**own, **given}
        dataset = given.get("dataset", "table" if "labels" in given else "utkface")
        defaults = {**_SHARED, **super().scale_defaults(given), **_BY_DATASET[dataset], **own}
        if dataset == "table":
            defaults |= _OWN_IMAGES_BY_SCALE.get(given.get("scale", "book"), {})
        if dataset == "dogs_and_cats":
            # There are too few dark cats for more.
            defaults["training_images"] = min(defaults["training_images"], 8000)
        methods = given.get("methods", defaults["methods"])
        defaults["sweep_methods"] = [name for name in defaults["sweep_methods"] if name in methods]
        standard = given.get("architecture", defaults["architecture"]) == "resnet18"
        defaults |= {"dataset": dataset, "pretrained": standard and dataset == "table"}
        if given.get("pretrained", defaults["pretrained"]):
            defaults["learning_rate"] = 0.01
        _check_combination(defaults | dict(given), given)
        return defaults


def _own_data(given: Mapping[str, Any]) -> dict[str, Any]:
    """`labels` and `target`, as far as the reader's table or folder shows them."""
    source, dataset = given.get("labels"), given.get("dataset")
    if source is None and (folder := given.get("data_dir")):
        source = folder if dataset == "table" or (not dataset and label_columns(folder)) else None
    if source is None:
        return {}
    if "target" in given or "sensitive" not in given:
        return {"labels": source}
    target = class_column(source, given["sensitive"], given.get("image_column", "file"))
    return {"labels": source, "target": [target]}


def _check_combination(values: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    dataset = values["dataset"]
    if dataset == "table":
        if absent := [name for name in ("labels", "target", "sensitive") if name not in given]:
            raise InputError(f"Your own images need {' and '.join(absent)}.")
    elif "labels" in given:
        raise InputError(f"labels has no meaning for dataset {dataset}.")
    elif dataset != "utkface" and "data_dir" not in given:
        raise InputError(f"dataset {dataset} can't be downloaded. Pass its folder as data_dir.")
    columns = [normalise(name) for name in [*values["target"], *values["sensitive"]]]
    if {"file", normalise(given.get("image_column", "file"))} & set(columns):
        raise InputError("target and sensitive must name labels, not the column of file names.")
    if both := set(map(normalise, values["target"])) & set(map(normalise, values["sensitive"])):
        raise InputError(f"{both.pop()} can't be both target and sensitive.")
    if len(set(columns)) < len(columns):
        raise InputError("target or sensitive names one attribute twice.")
    if values["pretrained"] and values["architecture"] != "resnet18":
        raise InputError("pretrained needs the architecture resnet18.")
    for name in ("training_images", "test_images"):
        if name in given and not values["alphas"]:
            raise InputError(f"{name} has no meaning without alphas: every image is then used.")
    if unpaired := set(values["sweep_methods"]) - set(values["methods"]):
        raise InputError(f"{unpaired.pop()} is in sweep_methods, so it must be in methods too.")
    if not values["methods"] and "encoder" not in given:
        raise InputError("methods can be empty only if you give an encoder.")
