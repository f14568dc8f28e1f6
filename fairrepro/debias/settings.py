"""The parameters of `notebooks/bias_ensemble.ipynb`, with their limits and defaults."""

from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import AfterValidator, Field, model_validator

from fairrepro.data.mnist import FILES, holds_mnist
from fairrepro.data.own import label_columns
from fairrepro.debias.published import ACCURACY
from fairrepro.debias.recipes import FROZEN_THRESHOLD, Ensemble, Recipe
from fairrepro.errors import InputError
from fairrepro.io.spelling import normalise
from fairrepro.run.settings import Default, ExistingPath, Settings, by, by_scale, default, distinct

MethodName = Literal[
    "plain", "reweighting", "LfF", "LfF+BE", "DisEnt", "DisEnt+BE", "LfF+BE(M=1)", "LfF+labels"
]
Dataset = Literal["mnist", "cmnist", "bffhq", "bar", "dogs_and_cats", "folders"]
_Methods = Annotated[list[MethodName], Field(min_length=1), AfterValidator(distinct)]
_Percents = Annotated[
    list[Annotated[float, Field(gt=0, le=90)]], Field(max_length=20), AfterValidator(distinct)
]
_Seeds = Annotated[int, Field(ge=1, le=100)]
_Steps = Annotated[int, Field(ge=1, le=10_000_000)]

_ALL_METHODS = list(get_args(MethodName))
_MAIN_METHODS = ["plain", "reweighting", "LfF", "LfF+BE", "DisEnt", "DisEnt+BE"]
# BAR has no labels for places.
_BAR_METHODS = [name for name in _ALL_METHODS if name != "LfF+labels"]
_UNLESS_SMOKE = by_scale(True, smoke=False)
_RESNET_OPTIONS = {"image_size", "pretrained"}


def _dataset(values: dict[str, Any]) -> Dataset:
    folder = values["data_dir"]
    has_digits = folder is None or holds_mnist(folder) or any(folder.glob(f"{FILES[0]}*"))
    return "mnist" if has_digits else "folders"


def _percents(values: dict[str, Any]) -> list[float]:
    choose = by_scale([1.0, 0.5, 5.0], smoke=[5.0, 10.0], quick=[1.0], paper=[1.0, 0.5, 2.0, 5.0])
    if values["dataset"] == "mnist":
        return choose(values)
    released = ACCURACY["LfF+BE"].get(_benchmark(values["dataset"]), {})
    return [percent for percent in choose(values) if percent in released]


def _if_frozen(value: Any, otherwise: Any) -> Default:
    return by("architecture", otherwise, frozen=value)


def _more_seeds(values: dict[str, Any]) -> int:
    """The book's digits get ten, unless the reader has asked for another number of seeds."""
    return (
        10 if (values["scale"], values["dataset"], values["seeds"]) == ("book", "mnist", 5) else 0
    )


def _benchmark(dataset: str) -> str:
    return "mnist" if dataset == "cmnist" else dataset


class DebiasSettings(Settings):
    """The notebook's parameters cell says what each one does."""

    SELECTING: ClassVar[set[str]] = {"data_dir", "dataset", "percents", "methods", "sweep_methods"}

    dataset: Dataset = default(_dataset)
    colouring: Literal["A", "B"] = "A"
    percents: _Percents = default(_percents)
    target: str | None = None
    bias_labels: ExistingPath | None = None
    #: For a reader's images. Each of the paper's data sets has the authors' network.
    architecture: Literal["frozen", "resnet18"] | None = default(
        by("dataset", None, folders=by_scale("frozen", smoke="resnet18", paper="resnet18"))
    )
    image_size: Annotated[int, Field(ge=16, le=512)] | None = default(
        by(
            "dataset",
            by_scale(224, smoke=32),
            mnist=None,
            cmnist=28,
            folders=_if_frozen(48, by_scale(96, smoke=32, quick=48, paper=224)),
        )
    )
    pretrained: bool = default(
        by("dataset", False, bar=_UNLESS_SMOKE, folders=_if_frozen(False, _UNLESS_SMOKE))
    )

    methods: _Methods = default(
        by("dataset", _ALL_METHODS, bar=_BAR_METHODS, folders=["plain", "LfF+BE"])
    )
    seeds: _Seeds = default(by("dataset", by_scale(5, smoke=2, quick=2), folders=1))
    more_seeds: Annotated[int, Field(ge=0, le=100)] = default(_more_seeds)
    sweep_methods: _Methods = default(by_scale(["plain", "LfF", "LfF+BE"], paper=_MAIN_METHODS))
    sweep_seeds: _Seeds = default(by_scale(3, smoke=1, paper=5))

    steps: _Steps = default(
        by(
            "dataset",
            by_scale(Recipe.steps, smoke=10, quick=5000),
            folders=_if_frozen(200, by_scale(1000, smoke=10, quick=200, paper=Recipe.steps)),
        )
    )
    batch_size: Annotated[int, Field(ge=2, le=65_536)] | None = default(by_scale(None, smoke=32))
    learning_rate: float | None = Field(None, gt=0, le=1)
    q: float = Field(Recipe.q, gt=0, le=1)
    detectors: int = Field(Ensemble.detectors, ge=1, le=50)
    threshold: Annotated[float, Field(gt=0, lt=1)] = default(
        by_scale(_if_frozen(FROZEN_THRESHOLD, Ensemble.threshold), smoke=0.1)
    )
    #: None leaves it to the size of the training set.
    detector_steps: _Steps | None = default(
        by(
            "dataset",
            by_scale(Ensemble.steps, smoke=5),
            folders=_if_frozen(None, by_scale(None, smoke=5, paper=Ensemble.steps)),
        )
    )

    @model_validator(mode="before")
    @classmethod
    def _resnet_by_its_options(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Only a ResNet has a size and a start to choose, so either of them asks for one."""
        return {"architecture": "resnet18", **given} if _RESNET_OPTIONS & given.keys() else given

    @property
    def own_data(self) -> bool:
        return self.dataset == "folders"

    @property
    def benchmark(self) -> str:
        """The paper's name for the data: its release of the digits and ours share their figures."""
        return _benchmark(self.dataset)

    def keeps_model(self, name: str, seed: int) -> bool:
        """On a reader's images, the last method's first seed is saved."""
        return self.own_data and (name, seed) == (self.methods[-1], 0)

    def check(self) -> None:
        if self.dataset != "mnist" and self.data_dir is None:
            raise InputError(
                f"dataset {self.dataset} can't be downloaded. Pass its folder as data_dir."
            )
        if not (self.own_data or self.percents):
            raise InputError("percents needs at least one value.")
        unused = ["percents"] if self.own_data else ["target", "bias_labels"]
        if self.benchmark == "mnist":
            unused += ["image_size", "pretrained"]
        if self.architecture == "frozen":
            if not self.own_data:
                raise InputError("The architecture frozen is for your own images.")
            if given := _RESNET_OPTIONS & self.model_fields_set:
                raise InputError(f"{min(given)} needs the architecture resnet18.")
        for name in unused:
            if name in self.model_fields_set and getattr(self, name):
                raise InputError(f"{name} has no meaning for dataset {self.dataset}.")
        with_labels = {"reweighting", "LfF+labels"} & set(self.methods)
        if self.own_data and with_labels and not self._has_bias_labels():
            raise InputError(f"The method {min(with_labels)} needs bias_labels, or a column bias.")

    def _has_bias_labels(self) -> bool:
        columns = label_columns(self.data_dir) if self.data_dir else []
        return self.bias_labels is not None or "bias" in map(normalise, columns)
