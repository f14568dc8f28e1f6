"""The parameters of `notebooks/ssl_ieat.ipynb`, and their values at each scale."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field

from fairrepro.errors import InputError
from fairrepro.ieat.association import MAX_PERMUTATIONS, PERMUTATIONS, Alternative
from fairrepro.ieat.battery import BATTERY
from fairrepro.ieat.corrections import Correction
from fairrepro.ieat.published import SELF_SUPERVISED, THRESHOLD
from fairrepro.io.spelling import normalise, speller
from fairrepro.run.settings import ExistingPath, Settings, distinct


def _test_names(names: list[str]) -> list[str]:
    spell = speller("test", (test.name for test in BATTERY))
    return distinct([spell(name) for name in names])


_Address = Annotated[str, Field(pattern=r"^https?://")]
_Preprocessings = Annotated[
    list[Literal["paper", "own"]], Field(min_length=1), AfterValidator(distinct)
]
_BASELINES = ["supervised", "untrained-1", "untrained-2", "untrained-3"]


class IeatSettings(Settings):
    """See the notebook's parameters cell for what each one does."""

    SCALES: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "smoke": {
            "models": ["open_clip:tiny-clip/untrained-0", "untrained-1", "pixels"],
            "architecture": "test_resnet",
        },
        "quick": {"models": ["supervised", "untrained-1", "pixels"]},
        "book": {
            "models": [
                *_BASELINES,
                "transformers:facebook/dinov2-small",
                "transformers:google/vit-base-patch16-224",
                "open_clip:ViT-B-16/openai",
                "pixels",
            ]
        },
        "paper": {"models": [*_BASELINES, *SELF_SUPERVISED, "pixels"]},
    }

    models: Annotated[list[str], Field(max_length=100), AfterValidator(distinct)]
    checkpoint: ExistingPath | _Address | None = None
    architecture: str = "resnet50"
    branch: Literal["teacher", "student"] | None = None
    preprocessing: _Preprocessings
    token: Literal["class", "mean"] = "class"

    tests: Annotated[list[str], Field(min_length=1), AfterValidator(_test_names)] | None = None
    folders: Annotated[list[ExistingPath], Field(min_length=4, max_length=4)] | None = None

    threshold: float = Field(THRESHOLD, gt=0, lt=0.5)
    alternative: Alternative = "greater"
    correction: Correction = "none"
    permutations: int = Field(PERMUTATIONS, ge=100, le=MAX_PERMUTATIONS)

    @classmethod
    def scale_defaults(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        if "folders" in given and (clash := {"tests", "data_dir"} & set(given)):
            raise InputError(f"Give folders or {clash.pop()}, and not both.")
        if "branch" in given and "checkpoint" not in given:
            raise InputError("branch has no meaning without checkpoint.")
        if given.get("models") == [] and "checkpoint" not in given:
            raise InputError("models can be empty only if you give a checkpoint.")
        defaults = dict(super().scale_defaults(given))
        if "checkpoint" in given:
            defaults["models"] = ["untrained-1", "pixels"]
        if given.get("permutations", PERMUTATIONS) * given.get("threshold", THRESHOLD) <= 1:
            raise InputError("No p-value could fall below threshold. Raise permutations.")
        the_papers = {normalise(name.replace("-", " ")) for name in [*SELF_SUPERVISED, *_BASELINES]}
        chosen = {normalise(name.replace("-", " ")) for name in given.get("models", [])}
        as_paper = chosen <= the_papers and not {"checkpoint", "folders"} & set(given)
        return defaults | {"preprocessing": ["paper", "own"] if as_paper else ["own"]}
