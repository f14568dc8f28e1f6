"""The parameters of `notebooks/artemis.ipynb`, with their limits and defaults."""

from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import AfterValidator, Field

from fairrepro.artemis.corpus import Mix
from fairrepro.artemis.labels import Definition, Reading
from fairrepro.artemis.speakers import Kind
from fairrepro.run.settings import ExistingPath, Settings, by_scale, default, distinct

_Speakers = Annotated[list[Kind], AfterValidator(distinct)]
_Mixes = Annotated[list[Mix], Field(min_length=1), AfterValidator(distinct)]
_Limit = Annotated[int, Field(ge=30, le=10_000_000)] | Literal["all"]

#: In the recorded copy, these paintings' nearest neighbours are all landscapes.
_EXAMPLES = [
    "canaletto_grand-canal-looking-north-from-near-the-rialto-bridge",
    "alfred-sisley_snow-effect-at-veneux-1884",
    "claude-monet_flowers-at-vetheuil",
]
_BOOK_PAINTINGS = 5000
_FILES = ("data_dir", "v1", "contrastive", "histograms", "wikiart")
_QUICK_SPEAKERS = ["nearest neighbour", "blind", "SAT"]


def _examples(values: dict[str, Any]) -> list[str]:
    """Other paintings may lack the recorded examples."""
    usual = (values["scale"], values["paintings"]) == ("book", _BOOK_PAINTINGS)
    return _EXAMPLES if usual and not any(values[name] for name in _FILES) else []


class ArtemisSettings(Settings):
    """The notebook's parameters cell says what each one does."""

    OPERATIONAL: ClassVar[set[str]] = Settings.OPERATIONAL | {"answers"}
    SELECTING: ClassVar[set[str]] = {*_FILES, "speakers", "trained_on"}

    v1: ExistingPath | None = None
    contrastive: ExistingPath | list[ExistingPath] | None = None
    histograms: ExistingPath | None = None
    wikiart: ExistingPath | None = None
    genres: ExistingPath | None = None

    reading: Reading = "all labels"
    threshold: float = Field(0.3, ge=0, lt=1)
    entropy: Definition = "two polarities"
    paintings: _Limit = default(by_scale(_BOOK_PAINTINGS, smoke="all", quick=300, paper="all"))
    examples: Annotated[list[str], Field(max_length=10)] = default(_examples)
    # Not a Path, which would count as a private file that every run reads.
    answers: str = "Contrastive-collected.csv"

    pool_size: _Limit = default(by_scale("all", quick=6000))
    start_size: Annotated[int, Field(ge=60, le=20_000)] = default(
        by_scale(3000, smoke=60, quick=600)
    )
    budget: Annotated[int, Field(ge=1, le=20_000)] = default(by_scale(1500, smoke=8, quick=300))
    collection_seeds: Annotated[int, Field(ge=1, le=100)] = default(by_scale(20, smoke=2, quick=5))

    text_model: str = default(
        by_scale("distilbert/distilroberta-base", paper="FacebookAI/roberta-base")
    )
    emotion_model: ExistingPath | str | None = None
    comments: _Limit = default(by_scale(20_000, smoke="all", quick=1600, paper="all"))
    text_epochs: Annotated[int, Field(ge=1, le=100)] = default(by_scale(1, paper=5))
    captions: _Limit = default(by_scale(20_000, smoke=100, quick=1000, paper="all"))

    speakers: _Speakers = default(
        by_scale(
            [*_QUICK_SPEAKERS, "SAT grounded", "M2"],
            quick=_QUICK_SPEAKERS,
            paper=list(get_args(Kind)),
        )
    )
    trained_on: _Mixes = default(
        by_scale(["v1", "Combined"], paper=["v1", "Contrastive", "Combined"])
    )
    seeds: Annotated[int, Field(ge=1, le=100)] = default(by_scale(2, smoke=1, paper=3))
    split_seed: int = Field(2021, ge=0, lt=2**32)
    width: Annotated[int, Field(ge=16, le=4096, multiple_of=16)] = default(
        by_scale(256, smoke=32, quick=64, paper=512)
    )
    epochs: Annotated[int, Field(ge=1, le=1000)] = default(by_scale(8, smoke=2, quick=3, paper=50))
    batch_size: Annotated[int, Field(ge=1, le=4096)] = default(by_scale(32, paper=128))
    learning_rate: Annotated[float, Field(gt=0, le=1)] = default(by_scale(2e-3, paper=5e-4))
    finetune: bool = default(by_scale(False, paper=True))
    beam: int = Field(5, ge=1, le=50)
