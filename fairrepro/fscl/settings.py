"""The parameters of `notebooks/fscl.ipynb`, with their limits and defaults."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from fairrepro.classifiers import describe
from fairrepro.data.own import class_column, label_columns
from fairrepro.errors import InputError
from fairrepro.fscl.recipes import PROBE_STRENGTHS, Architecture, Recipe
from fairrepro.io.spelling import normalise
from fairrepro.run.settings import ExistingPath, Settings, by, by_scale, default, distinct

Dataset = Literal["utkface", "celeba", "dogs_and_cats", "table"]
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
_SWEPT = by_scale(
    ["reweighting", "SupCon", "FSCL+"], paper=["reweighting", "SupCon", "FSCL", "FSCL+"]
)
_ON_PIXELS = by(
    "dataset",
    by_scale("small", paper=Recipe.architecture),
    table=by_scale("resnet18", smoke="small"),
)
_ARCHITECTURE = by(
    "dataset", _ON_PIXELS, table=by_scale("frozen", smoke=_ON_PIXELS, paper=_ON_PIXELS)
)
_PIXEL_OPTIONS = {"image_size", "pretrained"}
#: Each data set's target and sensitive attribute in the paper's headline results.
_TARGET = {"utkface": ["gender"], "celeba": ["Attractive"], "dogs_and_cats": ["species"]}
_SENSITIVE = {"utkface": ["ethnicity"], "celeba": ["Male"], "dogs_and_cats": ["colour"]}


def _dataset(values: dict[str, Any]) -> Dataset:
    folder = values["data_dir"]
    return "table" if values["labels"] or (folder and label_columns(folder)) else "utkface"


def _target(values: dict[str, Any]) -> list[str]:
    """A reader's table may show which column holds the class."""
    if values["dataset"] != "table":
        return _TARGET[values["dataset"]]
    source, sensitive = values["labels"] or values["data_dir"], values["sensitive"]
    return [class_column(source, sensitive, values["image_column"])] if source and sensitive else []


def _sweep_methods(values: dict[str, Any]) -> list[str]:
    return [name for name in _SWEPT(values) if name in values["methods"]]


def _pretrained(values: dict[str, Any]) -> bool:
    """A reader's data set is usually too small to learn from scratch."""
    return (values["dataset"], values["architecture"]) == ("table", "resnet18")


def _learning_rate(values: dict[str, Any]) -> float:
    return 0.01 if values["pretrained"] else Recipe.learning_rate


class FsclSettings(Settings):
    """The notebook's parameters cell says what each one does."""

    SELECTING: ClassVar[set[str]] = {
        "data_dir",
        "dataset",
        "target",
        "sensitive",
        "alphas",
        "extra_images",
        "methods",
        "sweep_methods",
    }

    labels: ExistingPath | None = None
    image_column: str = "file"
    dataset: Dataset = default(_dataset)
    sensitive: _Attributes = default(by("dataset", [], **_SENSITIVE))
    target: _Attributes = default(_target)
    alphas: _Alphas = default(
        by(
            "dataset",
            [],
            utkface=by_scale([4.0, 2.0, 3.0], smoke=[4.0, 2.0], quick=[4.0]),
            dogs_and_cats=[4.0],
        )
    )
    # There are too few dark cats for more than 8,000.
    training_images: Annotated[int, Field(ge=8, le=10_000_000)] = default(
        by_scale(by("dataset", 10_000, dogs_and_cats=8000), smoke=120)
    )
    test_images: Annotated[int, Field(ge=8, le=1_000_000)] = default(by_scale(2400, smoke=40))
    extra_images: ExistingPath | None = None

    methods: _Methods = default(
        by(
            "dataset",
            by_scale(list(get_args(MethodName)), quick=_MAIN_METHODS),
            table=_MAIN_METHODS,
        )
    )
    sweep_methods: _Methods = default(_sweep_methods)
    seeds: Annotated[int, Field(ge=1, le=100)] = default(
        by("dataset", by_scale(3, smoke=2, quick=2), table=1)
    )
    encoder: ExistingPath | None = None

    architecture: Architecture = default(_ARCHITECTURE)
    pretrained: bool = default(_pretrained)
    image_size: Annotated[int, Field(ge=16, le=512)] = default(
        by_scale(by("dataset", 32, table=by_scale(64, quick=48)), smoke=16, paper=Recipe.image_size)
    )
    epochs: Annotated[int, Field(ge=1, le=10_000)] = default(
        by_scale(
            by(
                "dataset",
                by_scale(25, quick=15),
                table=by("architecture", by_scale(10, quick=3), frozen=10),
            ),
            smoke=2,
            paper=Recipe.epochs,
        )
    )
    batch_size: Annotated[int, Field(ge=2, le=4096)] = default(
        by_scale(Recipe.batch_size, smoke=32)
    )
    learning_rate: Annotated[float, Field(gt=0, le=10)] = default(_learning_rate)
    temperature: float = Field(Recipe.temperature, ge=0.001, le=100)
    form: Literal["code", "paper"] = "code"
    reversal: float = Field(0.1, gt=0, le=100)
    probe_c: Annotated[float, AfterValidator(_on_the_grid)] = default(
        by("architecture", 1.0, frozen=0.01)
    )

    @model_validator(mode="wrap")
    @classmethod
    def _pixels_by_their_options(cls, given: dict[str, Any], build: Callable[..., Self]) -> Self:
        """A size, a start or a whole trained network asks for a network that reads pixels."""
        settings = build(given)
        whole = settings.encoder and "encoder" not in describe(settings.encoder)
        if "architecture" in given or not (whole or _PIXEL_OPTIONS & given.keys()):
            return settings
        return build(given | {"architecture": _ON_PIXELS(dict(settings))})

    @property
    def starts_trained(self) -> bool:
        return self.pretrained or self.architecture == "frozen"

    @property
    def own_images(self) -> Path | None:
        """The reader's table or folder."""
        return self.labels or self.data_dir if self.dataset == "table" else None

    @property
    def own_data(self) -> bool:
        """A question that the paper never asked of UTKFace is the reader's own too."""
        if self.dataset == "utkface":
            return not (self.asks_as_published or self._asks(["gender"], ["age"]))
        return self.dataset == "table"

    @property
    def asks_as_published(self) -> bool:
        """Whether the target and the sensitive attribute are those of the paper's figures."""
        return self._asks(_TARGET.get(self.dataset, []), _SENSITIVE.get(self.dataset, []))

    def _asks(self, target: list[str], sensitive: list[str]) -> bool:
        return all(
            list(map(normalise, ours)) == list(map(normalise, theirs))
            for ours, theirs in ((self.target, target), (self.sensitive, sensitive))
        )

    def saved_probe(self, name: str, seed: int) -> float | None:
        """On a reader's images, the last method's first seed is saved, with the probe of this C."""
        return (
            self.probe_c if self.own_images and ([name], seed) == (self.methods[-1:], 0) else None
        )

    def check(self) -> None:
        self._check_data()
        if self.pretrained and self.architecture != "resnet18":
            raise InputError("pretrained needs the architecture resnet18.")
        if self.architecture == "frozen" and "image_size" in self.model_fields_set:
            raise InputError("image_size has no meaning for the architecture frozen.")
        for name in ("training_images", "test_images"):
            if name in self.model_fields_set and not self.alphas:
                raise InputError(f"{name} has no meaning without alphas: every image is then used.")
        if unpaired := set(self.sweep_methods) - set(self.methods):
            raise InputError(f"{min(unpaired)} is in sweep_methods, so it must be in methods too.")
        if not (self.methods or self.encoder):
            raise InputError("methods can be empty only if you give an encoder.")

    def _check_data(self) -> None:
        if self.dataset == "table":
            needed = {"labels": self.own_images, "target": self.target, "sensitive": self.sensitive}
            if absent := [name for name, value in needed.items() if not value]:
                raise InputError(f"Your own images need {' and '.join(absent)}.")
        elif self.labels:
            raise InputError(f"labels has no meaning for dataset {self.dataset}.")
        elif self.dataset != "utkface" and self.data_dir is None:
            raise InputError(
                f"dataset {self.dataset} can't be downloaded. Pass its folder as data_dir."
            )
        target, sensitive = set(map(normalise, self.target)), set(map(normalise, self.sensitive))
        if {"file", normalise(self.image_column)} & (target | sensitive):
            raise InputError("target and sensitive must name labels, not the column of file names.")
        if both := target & sensitive:
            raise InputError(f"{min(both)} can't be both target and sensitive.")
        if len(target | sensitive) < len(self.target) + len(self.sensitive):
            raise InputError("target or sensitive names one attribute twice.")
