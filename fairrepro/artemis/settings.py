"""The parameters of `notebooks/artemis.ipynb`, and their values at each scale."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import AfterValidator, Field

from fairrepro.artemis.corpus import Mix
from fairrepro.artemis.labels import Definition, Reading
from fairrepro.artemis.speakers import Kind
from fairrepro.run.settings import ExistingPath, Settings, distinct

_Speakers = Annotated[list[Kind], AfterValidator(distinct)]
_Mixes = Annotated[list[Mix], Field(min_length=1), AfterValidator(distinct)]
_Limit = Annotated[int, Field(ge=30, le=10_000_000)] | Literal["all"]

#: In the recorded copy, these paintings' nearest neighbours are all landscapes.
_EXAMPLES = [
    "canaletto_grand-canal-looking-north-from-near-the-rialto-bridge",
    "alfred-sisley_snow-effect-at-veneux-1884",
    "claude-monet_flowers-at-vetheuil",
]
_CHANGE_THE_PAINTINGS = {"data_dir", "v1", "contrastive", "histograms", "wikiart", "paintings"}
_REDUCED = {
    "text_model": "distilbert/distilroberta-base",
    "text_epochs": 1,
    "speakers": ["nearest neighbour", "blind", "SAT", "SAT grounded", "M2"],
    "trained_on": ["v1", "Combined"],
    "seeds": 2,
    "finetune": False,
}


class ArtemisSettings(Settings):
    """See the notebook's parameters cell for what each one does."""

    SCALES: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "smoke": _REDUCED
        | {
            "paintings": "all",
            "comments": "all",
            "captions": 100,
            "seeds": 1,
            "width": 32,
            "epochs": 2,
        },
        "quick": _REDUCED
        | {"paintings": 300, "comments": 1600, "captions": 1000, "width": 64, "epochs": 3}
        | {"speakers": ["nearest neighbour", "blind", "SAT"]},
        "book": _REDUCED
        | {"paintings": 5000, "comments": 20_000, "captions": 20_000, "width": 256, "epochs": 8},
        "paper": {
            "text_model": "FacebookAI/roberta-base",
            "text_epochs": 5,
            "speakers": list(get_args(Kind)),
            "trained_on": ["v1", "Contrastive", "Combined"],
            "seeds": 3,
            "finetune": True,
            "width": 512,
            "epochs": 50,
            **dict.fromkeys(["paintings", "comments", "captions"], "all"),
        },
    }
    OPERATIONAL: ClassVar[set[str]] = Settings.OPERATIONAL | {"answers"}

    v1: ExistingPath | None = None
    contrastive: ExistingPath | None = None
    histograms: ExistingPath | None = None
    wikiart: ExistingPath | None = None
    genres: ExistingPath | None = None

    reading: Reading = "all labels"
    threshold: float = Field(0.3, ge=0, lt=1)
    entropy: Definition = "two polarities"
    paintings: _Limit
    examples: list[str] = Field(max_length=10)
    answers: Path = Path("Contrastive-collected.csv")

    text_model: str
    emotion_model: ExistingPath | str | None = None
    comments: _Limit
    text_epochs: int = Field(ge=1, le=100)
    captions: _Limit

    speakers: _Speakers
    trained_on: _Mixes
    seeds: int = Field(ge=1, le=100)
    split_seed: int = Field(2021, ge=0, lt=2**32)
    width: int = Field(ge=16, le=4096, multiple_of=16)
    epochs: int = Field(ge=1, le=1000)
    batch_size: int = Field(ge=1, le=4096)
    learning_rate: float = Field(gt=0, le=1)
    finetune: bool
    beam: int = Field(5, ge=1, le=50)

    @classmethod
    def scale_defaults(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        scale = given.get("scale", "book")
        as_recorded = scale == "book" and _CHANGE_THE_PAINTINGS.isdisjoint(given)
        return {
            **super().scale_defaults(given),
            "examples": _EXAMPLES if as_recorded else [],
            "batch_size": 128 if scale == "paper" else 32,
            "learning_rate": 5e-4 if scale == "paper" else 2e-3,
        }
