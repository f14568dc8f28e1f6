"""The parameters of `notebooks/clip_fairface.ipynb`, with their limits and defaults."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field

from fairrepro.clip.published import GRID, MAIN, OPENAI
from fairrepro.data.own import class_column
from fairrepro.errors import InputError, unknown
from fairrepro.run.settings import ExistingPath, Settings, by_scale, default, distinct

_Count = Annotated[int, Field(ge=1, le=10_000_000)]
_Names = Annotated[list[str], Field(min_length=1, max_length=100), AfterValidator(distinct)]
_Small = Annotated[int, Field(ge=1, le=1000)]
_Shots = Annotated[list[_Small | Literal["all"]], Field(max_length=20), AfterValidator(distinct)]

_FAIRFACE_TARGETS = ["race", "gender"]
_FAIRFACE_GROUPS = ["race", "gender", "age"]
_WHOLE_GRID = list(dict.fromkeys([MAIN, *GRID]))


def _labels(values: dict[str, Any]) -> Path | None:
    folder = values["data_dir"]
    return folder if folder and not any(folder.glob("fairface_label_*")) else None


def _groups(values: dict[str, Any]) -> list[str] | None:
    return None if values["labels"] else _FAIRFACE_GROUPS


def _target(values: dict[str, Any]) -> str:
    if not values["labels"]:
        return "race"
    return class_column(values["labels"], values["groups"] or [], values["image_column"])


def _models(values: dict[str, Any]) -> list[str]:
    if values["scale"] == "smoke":
        return ["tiny-clip/untrained-0", "tiny-clip/untrained-1"]
    book = [MAIN, "ViT-B-32/openai", "ViT-B-32/laion400m_e32"]
    models = by_scale(book, quick=["ViT-B-32/openai"], paper=_WHOLE_GRID)(values)
    # A run on one's own images shouldn't start by measuring the paper's grid.
    return models[:1] if values["labels"] else models


def _coop_models(values: dict[str, Any]) -> list[str] | None:
    return list(dict.fromkeys([MAIN, *OPENAI])) if values["models"] == _WHOLE_GRID else None


def _training_images(values: dict[str, Any]) -> int | None:
    return None if values["labels"] else by_scale(3000, smoke=None, quick=500, paper=None)(values)


def _shots(values: dict[str, Any]) -> list[int | str]:
    if values["labels"] and not values["training_labels"]:
        return []
    return by_scale([1, 4, 16, "all"], smoke=[1, "all"], quick=[4, "all"])(values)


class ClipSettings(Settings):
    """The notebook's parameters cell says what each one does."""

    SELECTING: ClassVar[set[str]] = {"data_dir", "models", "coop_models", "shots"}

    labels: ExistingPath | None = default(_labels)
    training_labels: ExistingPath | None = None
    image_column: str = "file"
    #: None splits the results by the target.
    groups: _Names | None = default(_groups)
    target: str = default(_target)

    models: _Names = default(_models)
    finetuned: ExistingPath | None = None
    prompts: dict[str, list[str] | str] | ExistingPath | list[str] | None = None
    top_k: Annotated[list[_Small], Field(max_length=20), AfterValidator(distinct)] = Field([3, 10])
    images: _Count | None = default(by_scale(None, quick=2000))

    training_images: _Count | None = default(_training_images)
    shots: _Shots = default(_shots)
    seeds: Annotated[int, Field(ge=1, le=100)] = default(by_scale(3, smoke=2, quick=2))
    coop_models: _Names | None = default(_coop_models)
    coop_epochs: _Small | None = default(by_scale(None, smoke=3))
    context_length: int = Field(16, ge=1, le=64)

    harm_probe: bool = default(lambda values: not values["labels"])
    activation_images: Annotated[int, Field(ge=0, le=10_000_000)] = default(
        by_scale(500, smoke=50, quick=200, paper=2000)
    )

    @property
    def own_data(self) -> bool:
        return self.labels is not None

    @property
    def group_columns(self) -> list[str]:
        return self.groups or [self.target]

    @property
    def trains_as_published(self) -> bool:
        """Whether CoOp gets every training image, and the author's schedule and context."""
        changed = {"coop_epochs", "context_length"}
        usual = self.model_dump(include=changed) == self.resolve().model_dump(include=changed)
        return usual and self.training_images is None

    def check(self) -> None:
        if self.finetuned and "models" not in self.model_fields_set:
            # A file doesn't say which activation and normalisation it was trained with.
            raise InputError(f"With finetuned, name its base in models, such as {MAIN}.")
        if self.own_data:
            if {"file", self.image_column} & {self.target, *self.group_columns}:
                raise InputError(
                    "target and groups must name label columns, not the column of file names."
                )
        elif self.training_labels:
            raise InputError("training_labels is for your own data, so it needs labels too.")
        elif self.target not in _FAIRFACE_TARGETS:
            raise unknown("FairFace target", self.target, _FAIRFACE_TARGETS)
        elif self.groups != _FAIRFACE_GROUPS:
            raise InputError(
                "groups is for your own data. FairFace is always split all three ways."
            )
