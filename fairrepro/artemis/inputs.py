"""From the settings to the files, models and hyper-parameters that a run uses."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from fairrepro.artemis.annotations import ANCHOR, NO_IMAGE, named_like, read_rounds
from fairrepro.artemis.comments import MINI_LM, SentenceEncoder
from fairrepro.artemis.corpus import Mix, Pooled, Release, Table, lottery
from fairrepro.artemis.features import UNTRAINED, VGG16, Backbone
from fairrepro.artemis.fine_emotions import TextModel, Tuning
from fairrepro.artemis.gallery import loose
from fairrepro.artemis.settings import ArtemisSettings
from fairrepro.artemis.speakers.base import Recipe
from fairrepro.data import artemis, generated_art, wikiart
from fairrepro.data.goemotions import GoEmotions
from fairrepro.data.labelled import LabelledImages
from fairrepro.errors import InputError, list_some
from fairrepro.io.folders import dataset_dir

_TITLES = {"v1": "ArtEmis v1", "contrastive": "Contrastive", "histograms": "v1's label counts"}


@dataclass(frozen=True)
class Files:
    """What a run has of ArtEmis. `histograms` stands in for `v1` where that is absent."""

    v1: Release | None
    contrastive: Release | None
    histograms: Table | None
    wikiart: Path | None
    generated: bool

    @property
    def mixes(self) -> list[Mix]:
        """The data sets whose labels can be counted."""
        return list(get_args(Mix)) if self.contrastive else ["v1"]


@dataclass(frozen=True)
class Models:
    neighbours: Backbone
    grids: Backbone
    sentences: SentenceEncoder
    comments: GoEmotions
    text: TextModel
    #: None if `text` is trained already.
    tuning: Tuning | None


def choose_files(settings: ArtemisSettings) -> Files:
    given = {kind: path for kind in artemis.FILES if (path := getattr(settings, kind))}
    made_up = settings.scale == "smoke" and not (given or settings.data_dir)
    folder = generated_art.artemis_folder() if made_up else settings.data_dir
    paths = _find_paths(settings, folder, given)
    first, answers = _read_answers(paths.pop("contrastive", []))
    # Answers that bring all their own first labels aren't mixed with ArtEmis's unasked.
    stand_alone = len(first) > 0 and _keys(answers, ANCHOR) <= _keys(first, wikiart.KEY)
    titles = {kind: "generated " * made_up + title for kind, title in _TITLES.items()}
    tables = {
        kind: Table(titles[kind], paths[kind].resolve)
        for kind in ("v1", "histograms")
        if kind in paths and (kind in given or folder or not stand_alone)
    }
    wants_counts = settings.scale == "quick" or (len(answers) > 0 and settings.scale != "smoke")
    if wants_counts and not (stand_alone or "histograms" in tables):
        fetch = partial(artemis.REMOTE.fetch, dataset_dir("artemis"))
        tables["histograms"] = Table(_TITLES["histograms"], fetch, artemis.REMOTE.size)
    # Both hold v1's labels. The captions are used, unless only the counts were asked for by name.
    if {"v1", "histograms"} <= set(tables):
        del tables["v1" if "histograms" in given and "v1" not in given else "histograms"]
    if len(answers) and not (tables or len(first)):
        raise InputError(
            "contrastive has no first round to compare it with. Give v1 or histograms, "
            "or use quick scale, which downloads ArtEmis's label counts."
        )
    v1 = _with_first_round(tables.get("v1"), first)
    contrastive = Pooled(titles["contrastive"], answers) if len(answers) else None
    return Files(v1, contrastive, tables.get("histograms"), paths.get("wikiart"), made_up)


def _read_answers(named: Path | list[Path]) -> tuple[pd.DataFrame, pd.DataFrame]:
    if not (paths := named if isinstance(named, list) else [named]):
        return pd.DataFrame(), pd.DataFrame()
    first, answers = read_rounds(*paths)
    if first.empty and answers.empty:
        raise InputError(f"{list_some(paths)} has no annotation: every row is {NO_IMAGE!r}.")
    return first, answers


def _keys(rows: pd.DataFrame, columns: list[str]) -> set[tuple[str, ...]]:
    return set(map(loose, rows[columns].fillna("").drop_duplicates().to_numpy()))


def _with_first_round(v1: Table | None, first: pd.DataFrame) -> Release | None:
    if first.empty:
        return v1
    if v1 is None:
        return Pooled("the first round", first)
    both = pd.concat([v1.annotations, named_like(first, v1.annotations)], ignore_index=True)
    return Pooled(f"{v1.name} and the first round", both)


def _find_paths(
    settings: ArtemisSettings, folder: Path | None, given: dict[str, Any]
) -> dict[str, Any]:
    """The files that were named, and the rest from `folder` or the standard places."""
    # The published page is the same whatever the standard folder holds.
    standard = not folder and settings.scale in ("quick", "paper")
    found = artemis.find(folder or dataset_dir("artemis")) if folder or standard else {}
    paths = found | given
    if folder and not paths:
        raise InputError(f"{folder} has none of: {', '.join(artemis.FILES.values())}.")
    if settings.scale != "smoke" and (settings.are_published or dataset_dir("wikiart").is_dir()):
        paths.setdefault("wikiart", dataset_dir("wikiart"))
    if settings.scale == "paper" and (absent := {"v1", "contrastive", "wikiart"} - set(paths)):
        names = ", ".join(sorted(artemis.FILES[kind] for kind in absent))
        raise InputError(
            f"paper scale needs {names}, from {artemis.WHERE}. Pass their folder as data_dir."
        )
    return paths


def choose_paintings(
    files: Files, labelled: pd.DataFrame | None, settings: ArtemisSettings
) -> tuple[LabelledImages | None, pd.DataFrame]:
    """A sample of the labelled paintings, or of the folder, and the labelled ones that it lacks."""
    missing, folder = pd.DataFrame(columns=wikiart.KEY), files.wikiart
    name = "generated paintings" if files.generated else "WikiArt"
    if folder is None:
        return None, missing
    if labelled is None:
        return LabelledImages(name, folder, partial(_sample_folder, folder, settings)), missing
    listed = labelled[wikiart.KEY].drop_duplicates(ignore_index=True)
    listed.insert(0, "file", wikiart.find_files(listed, folder))
    listed, missing = listed.dropna(), listed.loc[listed["file"].isna(), wikiart.KEY]
    return LabelledImages(name, folder, _sample(listed, settings).copy), missing


def _sample_folder(folder: Path, settings: ArtemisSettings) -> pd.DataFrame:
    return _sample(wikiart.catalogue(folder), settings)


def _sample(listed: pd.DataFrame, settings: ArtemisSettings) -> pd.DataFrame:
    """The examples, and then others by lot."""
    draws = lottery(listed["painting"], 0) - listed["painting"].isin(settings.examples)
    return listed.loc[
        draws.sort_values(kind="stable").index[: limit(settings.paintings)]
    ].sort_index()


def choose_models(settings: ArtemisSettings) -> Models:
    tuning = Tuning(comments=limit(settings.comments), epochs=settings.text_epochs)
    if settings.scale != "paper":
        # A short run needs a higher rate, and gains little from its largest layer.
        tuning = replace(tuning, learning_rate=1e-4, train_embeddings=False)
    models = Models(
        VGG16,
        Backbone("resnet34.tv_in1k", 128 if settings.scale == "quick" else 256, 87_000_000),
        MINI_LM,
        GoEmotions(),
        TextModel(settings.text_model, settings.text_model),
        tuning,
    )
    if settings.scale == "smoke":
        tiny, folder = Backbone(UNTRAINED, 64), generated_art.goemotions_folder()
        text = TextModel(folder / "model", "untrained RoBERTa")
        sentences = SentenceEncoder(text.location, text.name)
        models = Models(
            tiny, tiny, sentences, GoEmotions(folder, "generated comments"), text, tuning
        )
    if own := settings.emotion_model:
        return replace(
            models,
            text=TextModel(own, own if isinstance(own, str) else "your emotion model"),
            tuning=None,
        )
    return models


def choose_recipe(settings: ArtemisSettings) -> Recipe:
    names = ("width", "epochs", "batch_size", "learning_rate", "finetune", "beam")
    return Recipe(**{name: getattr(settings, name) for name in names})


def limit(setting: int | str) -> int | None:
    """A number, or None for `all`."""
    return setting if isinstance(setting, int) else None
