"""The parameters of `notebooks/clip_fairface.ipynb`, and their values at each scale."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field

from fairrepro.clip.published import GRID, OPENAI
from fairrepro.data.own import class_column
from fairrepro.errors import InputError, unknown
from fairrepro.run.settings import ExistingPath, Settings, distinct

_Count = Annotated[int, Field(ge=1, le=10_000_000)]
_Names = Annotated[list[str], Field(min_length=1, max_length=100), AfterValidator(distinct)]
_Small = Annotated[int, Field(ge=1, le=1000)]

_MAIN = "ViT-B-16/openai"
_FAIRFACE = {"target": "race", "groups": ["race", "gender", "age"], "harm_probe": True}
_SHOTS = [1, 4, 16, "all"]


class ClipSettings(Settings):
    """See the notebook's parameters cell for what each one does."""

    SCALES: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "smoke": {
            "models": ["tiny-clip/untrained-0", "tiny-clip/untrained-1"],
            "shots": [1, "all"],
            "seeds": 2,
            "coop_epochs": 3,
            "activation_images": 50,
        },
        "quick": {
            "models": ["ViT-B-32/openai"],
            "images": 2000,
            "training_images": 500,
            "shots": [4, "all"],
            "seeds": 2,
            "activation_images": 200,
        },
        "book": {
            "models": [_MAIN, "ViT-B-32/openai", "ViT-B-32/laion400m_e32"],
            "training_images": 3000,
            "shots": _SHOTS,
        },
        "paper": {
            "models": [_MAIN, *(name for name in GRID if name != _MAIN)],
            "coop_models": [_MAIN, *(name for name in OPENAI if name != _MAIN)],
            "shots": _SHOTS,
            "activation_images": 2000,
        },
    }

    models: _Names
    finetuned: ExistingPath | None = None
    prompts: dict[str, list[str] | str] | ExistingPath | list[str] | None = None
    top_k: Annotated[list[_Small], Field(max_length=20), AfterValidator(distinct)]
    images: _Count | None = None

    labels: ExistingPath | None = None
    training_labels: ExistingPath | None = None
    image_column: str = "file"
    target: str
    groups: _Names

    training_images: _Count | None = None
    shots: Annotated[list[_Small | Literal["all"]], Field(max_length=20), AfterValidator(distinct)]
    seeds: int = Field(3, ge=1, le=100)
    coop_models: _Names | None = None
    coop_epochs: _Small | None = None
    context_length: int = Field(16, ge=1, le=64)

    harm_probe: bool
    activation_images: int = Field(500, ge=0, le=10_000_000)

    @classmethod
    def scale_defaults(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        defaults = {"top_k": [3, 10], **super().scale_defaults(given)}
        folder = given.get("data_dir")
        if folder and "labels" not in given and not any(folder.glob("fairface_label_*")):
            given = {**given, "labels": folder}
        if "finetuned" in given and "models" not in given:
            # A file doesn't say which activation and normalisation it was trained with.
            raise InputError("With finetuned, name its base in models, such as ViT-B-16/openai.")
        if given.keys() & {"models", "labels"} and given.get("scale") != "smoke":
            # An audit of one's own model or data shouldn't start by measuring the paper's grid.
            defaults |= {"models": defaults["models"][:1], "coop_models": None}
        if "labels" in given:
            return _own_data_defaults(defaults, given)
        if "training_labels" in given:
            raise InputError("training_labels is for your own data, so it needs labels too.")
        if given.get("target", "race") not in ("race", "gender"):
            raise unknown("FairFace target", given["target"], ["race", "gender"])
        if given.get("groups", _FAIRFACE["groups"]) != _FAIRFACE["groups"]:
            raise InputError(
                "groups is for your own data. FairFace is always split all three ways."
            )
        return _FAIRFACE | defaults


def _own_data_defaults(defaults: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    source, groups = given["labels"], given.get("groups", [])
    target = given.get("target") or class_column(source, groups, given.get("image_column", "file"))
    columns = [target, *groups]
    if given.get("image_column", "file") in columns or "file" in columns:
        raise InputError("target and groups must name label columns, not the column of file names.")
    if "training_labels" not in given:
        defaults["shots"] = []
    own = {"labels": source, "target": target, "groups": [target]}
    return defaults | own | {"harm_probe": False, "training_images": None}
