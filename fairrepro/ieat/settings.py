"""The parameters of `notebooks/ssl_ieat.ipynb`, with their limits and defaults."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field

from fairrepro.errors import InputError
from fairrepro.ieat.association import MAX_PERMUTATIONS, PERMUTATIONS, Alternative
from fairrepro.ieat.corrections import Correction
from fairrepro.ieat.published import SELF_SUPERVISED, THRESHOLD
from fairrepro.ieat.titles import TEST_TITLES
from fairrepro.io.spelling import normalise, speller
from fairrepro.run.settings import ExistingPath, Settings, by_scale, default, distinct


def _test_names(given: list[str]) -> list[str]:
    """The authors' names, from those or from the titles that the chapter shows."""
    names = {spelling: name for name, title in TEST_TITLES.items() for spelling in (name, title)}
    spell = speller("test", names)
    return distinct([names[spell(name)] for name in given])


_Address = Annotated[str, Field(pattern=r"^https?://")]
_Preprocessings = Annotated[
    list[Literal["paper", "own"]], Field(min_length=1), AfterValidator(distinct)
]
_BASELINES = ["supervised", "untrained-1", "untrained-2", "untrained-3"]
_NEWER = [
    "transformers:facebook/dinov2-small",
    "transformers:google/vit-base-patch16-224",
    "open_clip:ViT-B-16/openai",
]
_USUAL_MODELS = by_scale(
    [*_BASELINES, *_NEWER, "pixels"],
    smoke=["open_clip:tiny-clip/untrained-0", "untrained-1", "pixels"],
    quick=["supervised", "untrained-1", "pixels"],
    paper=[*_BASELINES, *SELF_SUPERVISED, "pixels"],
)


def model_key(name: str) -> str:
    """The same for `MoCo v2`, `moco-v2` and `moco_v2`."""
    return normalise(name.replace("-", " "))


def _models(values: dict[str, Any]) -> list[str]:
    return ["untrained-1", "pixels"] if values["checkpoint"] else _USUAL_MODELS(values)


def _preprocessing(values: dict[str, Any]) -> list[str]:
    """The paper's comes first, unless the reader brings other models or pictures."""
    if values["checkpoint"] or values["folders"]:
        return ["own"]
    the_papers = set(map(model_key, [*SELF_SUPERVISED, *_BASELINES]))
    chosen = values["models"]
    as_paper = chosen == _USUAL_MODELS(values) or set(map(model_key, chosen)) <= the_papers
    return ["paper", "own"] if as_paper else ["own"]


class IeatSettings(Settings):
    """The notebook's parameters cell says what each one does."""

    SELECTING: ClassVar[set[str]] = {"data_dir", "models", "zoo_dir"}

    checkpoint: ExistingPath | _Address | None = None
    architecture: str = default(by_scale("resnet50", smoke="test_resnet"))
    branch: Literal["teacher", "student"] | None = None
    models: Annotated[list[str], Field(max_length=100), AfterValidator(distinct)] = default(_models)
    zoo_dir: ExistingPath | None = None

    tests: Annotated[list[str], Field(min_length=1), AfterValidator(_test_names)] | None = None
    folders: Annotated[list[ExistingPath], Field(min_length=4, max_length=4)] | None = None
    preprocessing: _Preprocessings = default(_preprocessing)
    token: Literal["class", "mean"] = "class"

    threshold: float = Field(THRESHOLD, gt=0, lt=0.5)
    alternative: Alternative = "greater"
    correction: Correction = "none"
    permutations: int = Field(PERMUTATIONS, ge=100, le=MAX_PERMUTATIONS)

    @property
    def own_data(self) -> bool:
        return self.folders is not None

    @property
    def counts_as_published(self) -> bool:
        """Whether a bias is what it is in the paper: one of all 39 tests, by the same rule."""
        every_test = not self.own_data and len(self.tests or TEST_TITLES) == len(TEST_TITLES)
        rule = (self.threshold, self.alternative, self.correction)
        return every_test and rule == (THRESHOLD, "greater", "none")

    def check(self) -> None:
        for name in ("tests", "data_dir"):
            if self.folders and getattr(self, name):
                raise InputError(f"Give folders or {name}, and not both.")
        if self.branch and not self.checkpoint:
            raise InputError("branch has no meaning without checkpoint.")
        if not (self.models or self.checkpoint):
            raise InputError("models can be empty only if you give a checkpoint.")
        if self.zoo_dir and set(map(model_key, self.models)).isdisjoint(
            map(model_key, SELF_SUPERVISED)
        ):
            raise InputError(
                "zoo_dir has no meaning without one of the paper's eleven models. "
                "Set scale to paper, or name some in models."
            )
        if self.permutations * self.threshold <= 1:
            raise InputError("No p-value could fall below threshold. Raise permutations.")
        if self.record and "paper" not in self.preprocessing:
            raise InputError(
                "record needs the paper's pictures, and only its models: "
                f"{', '.join([*SELF_SUPERVISED, *_BASELINES])}."
            )
