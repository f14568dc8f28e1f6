"""The chapter's units: label counts, neighbours, ways to collect, fine emotions and speakers."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import special

from fairrepro.artemis import features, labels
from fairrepro.artemis.annotations import read_histograms
from fairrepro.artemis.comments import EMOTIONS as COMMENT_EMOTIONS
from fairrepro.artemis.comments import SentenceEncoder, load_comments
from fairrepro.artemis.corpus import Captions, Mix, Release, Table, mix
from fairrepro.artemis.features import Backbone, Grids
from fairrepro.artemis.fine_emotions import Classifier, TextModel, Tuning
from fairrepro.artemis.gallery import CANDIDATES
from fairrepro.artemis.neighbours import nearest
from fairrepro.artemis.speakers import Kind
from fairrepro.artemis.speakers.base import Recipe
from fairrepro.artemis.speakers.retrieval import borrow_captions
from fairrepro.artemis.speakers.scores import Scorer
from fairrepro.artemis.speakers.training import Training
from fairrepro.artemis.spending import Design, Way, classify, collect, describe_neighbourhoods
from fairrepro.artemis.words import describe_captions
from fairrepro.data import goemotions
from fairrepro.data.goemotions import GoEmotions
from fairrepro.data.labelled import LabelledImages
from fairrepro.data.wikiart import KEY
from fairrepro.errors import unknown
from fairrepro.io.folders import cache_dir
from fairrepro.io.images import are_readable, thumbnail
from fairrepro.io.seals import is_damaged, seal
from fairrepro.nets.devices import seeded
from fairrepro.run.units import KEPT_LOSSES, Tables, method

_SHOWN_NEIGHBOURS = 6
#: GoEmotions' own paper counts an emotion as predicted above this probability.
PRESENT = 0.3


def _stack(v1: Release | None, contrastive: Release | None) -> pd.DataFrame:
    """The annotations of the releases that are given, with each one's `release`."""
    given = {"v1": v1, "Contrastive": contrastive}
    parts = [table.annotations.assign(release=name) for name, table in given.items() if table]
    return pd.concat(parts, ignore_index=True)


@method(revision=1, seconds=lambda **_: 10)
def label_counts(
    v1: Release | None, contrastive: Release | None, open_counts: Table | None, device: str
) -> Tables:
    """Each painting's labels in each release, with its captions' mean length and specificity."""
    parts = []
    if open_counts:
        counted = read_histograms(open_counts.locate())
        parts.append(counted.assign(release="v1", words=np.nan, specificity=np.nan))
    if v1 or contrastive:
        rows = _stack(v1, contrastive)
        rows = rows.join(
            describe_captions(rows["utterance"].tolist(), rows["release"].factorize()[0])
        )
        for name, own in rows.groupby("release", sort=False):
            means = own.groupby(KEY, as_index=False)[["words", "specificity"]].mean()
            parts.append(labels.histograms(own).assign(release=name).merge(means))
    declined = contrastive.annotations.attrs["no_image"] if contrastive else 0
    return {
        "counts": pd.concat(parts, ignore_index=True),
        "declined": pd.DataFrame({"answers": [declined]}),
    }


@method(revision=1, seconds=lambda paintings: 0.003 * len(paintings))
def survey(paintings: LabelledImages, device: str) -> Tables:
    """Which of the paintings can be decoded."""
    return {"paintings": paintings.labels.assign(readable=are_readable(paintings.paths))}


def _image_seconds(paintings: LabelledImages, **_: Any) -> float:
    return 0.2 * len(paintings)


@method(revision=1, seconds=_image_seconds)
def neighbours(
    paintings: LabelledImages, backbone: Backbone, examples: list[str], device: str
) -> Tables:
    """Each painting's nearest others by position, and small pictures of the named examples'."""
    names = paintings.labels["painting"].tolist()
    for example in set(examples) - set(names):
        raise unknown("painting", example, names)
    found, distances = nearest(
        features.vectors(backbone, paintings, device), CANDIDATES, device=device
    )
    shown = [
        (example, rank, names[image], thumbnail(paintings.paths[image], 128))
        for example in examples
        for rank, image in enumerate(
            [names.index(example), *found[names.index(example), :_SHOWN_NEIGHBOURS]]
        )
    ]
    table = paintings.labels[KEY].assign(
        neighbours=list(found.astype(np.int32)), nearest=distances[:, 0]
    )
    return {
        "paintings": table,
        "examples": pd.DataFrame(shown, columns=["query", "rank", "painting", "jpeg"]),
    }


@method(revision=1, seconds=lambda pool_size, **_: 0.002 * ((pool_size or 36_000) + 4600))
def comment_census(
    comments: GoEmotions, encoder: SentenceEncoder, pool_size: int | None, device: str
) -> Tables:
    """Count the comments of each emotion. It also computes the embeddings that `spending` reads.

    The first few comments' `cosines` let a test tell if the embeddings have drifted.
    """
    pool = load_comments(comments, "train", encoder, device, pool_size)
    test = load_comments(comments, "test", encoder, device)
    counts = {"pool": pool.counts.sum(axis=0), "test": test.counts.sum(axis=0)}
    return {
        "counts": pd.DataFrame({"emotion": COMMENT_EMOTIONS, **counts}),
        "cosines": pd.DataFrame({"cosine": pool.vectors[1:10] @ pool.vectors[0]}),
    }


@method(
    revision=1, seconds=lambda design, seeds, **_: design.start_size * seeds / 1500, trains=True
)
def spending(
    name: str,
    way: Way,
    design: Design,
    seeds: int,
    comments: GoEmotions,
    encoder: SentenceEncoder,
    pool_size: int | None,
    device: str,
) -> Tables:
    """For each seed, spend the budget in one way, and describe the labels that result."""
    pool = load_comments(comments, "train", encoder, device, pool_size)
    test = load_comments(comments, "test", encoder, device)
    emotions, sets = [], []
    for seed in range(seeds):
        chosen, declined = collect(pool, way, design, seed)
        counts, auc = classify(pool[chosen], test, design)
        emotions.append(counts.assign(seed=seed))
        around = describe_neighbourhoods(pool[chosen], design)
        sets.append({"seed": seed, "declined": declined, **around, "auc": auc})
    return {"emotions": pd.concat(emotions), "sets": pd.DataFrame(sets)}


def _summarise(logits: np.ndarray) -> pd.DataFrame:
    """Each emotion's mean probability, its standard error and its correlations, read both ways."""
    readings = {"softmax": special.softmax(logits, axis=1), "sigmoid": special.expit(logits)}
    return pd.concat(
        pd.DataFrame(np.corrcoef(values.T), columns=goemotions.EMOTIONS, dtype=np.float32).assign(
            reading=name,
            emotion=goemotions.EMOTIONS,
            mean=values.mean(axis=0),
            error=values.std(axis=0) / np.sqrt(len(values)),
        )
        for name, values in readings.items()
    )


def _tuning_seconds(comments: GoEmotions, tuning: Tuning | None, **_: Any) -> float:
    return 0.065 * (tuning.comments or 43_410) * tuning.epochs + 60 if tuning else 60


def _tuned_folder(comments: GoEmotions, model: TextModel, tuning: Tuning) -> Path:
    return (
        cache_dir()
        / "weights"
        / Path(emotion_test(comments=comments, model=model, tuning=tuning).file_name).stem
    )


def _tune(
    comments: GoEmotions, model: TextModel, tuning: Tuning, device: str
) -> tuple[Classifier, list[float]]:
    with seeded(0, device):
        classifier = Classifier(model, device, trained=False)
        losses = list(classifier.steps(*comments.read("train"), tuning, 0))
    folder = _tuned_folder(comments, model, tuning)
    classifier.save(folder)
    seal(folder)
    return classifier, torch.stack(losses[:KEPT_LOSSES]).tolist()


@method(revision=1, seconds=_tuning_seconds, trains=True)
def emotion_test(
    comments: GoEmotions, model: TextModel, tuning: Tuning | None, device: str
) -> Tables:
    """Fine-tune, unless the model is trained already, and classify GoEmotions' test comments.

    `truth` and `predicted` hold a bit for each emotion.
    """
    classifier, losses = (
        _tune(comments, model, tuning, device)
        if tuning
        else (Classifier(model, device, trained=True), [])
    )
    texts, truth = comments.read("test")
    logits, bits = classifier.logits(texts), 1 << np.arange(len(goemotions.EMOTIONS))
    answers = {"truth": truth @ bits, "predicted": (special.expit(logits) > PRESENT) @ bits}
    return {
        "answers": pd.DataFrame(answers),
        "emotions": _summarise(logits),
        "losses": pd.DataFrame({"loss": losses}),
    }


@method(revision=1, seconds=lambda captions, **_: 0.025 * (captions or 455_000))
def caption_emotions(
    v1: Release,
    contrastive: Release,
    comments: GoEmotions,
    model: TextModel,
    tuning: Tuning | None,
    captions: int | None,
    device: str,
) -> Tables:
    """The fine emotions of v1 and of Combined, from at most `captions` of each."""
    trained = model
    if tuning:
        folder = _tuned_folder(comments, model, tuning)
        if not folder.exists() or is_damaged(folder):
            _tune(comments, model, tuning, device)
        trained = TextModel(folder, model.name)
    classifier = Classifier(trained, device, trained=True)
    rows, parts = _stack(v1, contrastive), []
    for name in ("v1", "Combined"):
        texts = mix(rows, name, 0)["utterance"].sample(frac=1, random_state=0)[:captions]
        parts.append(_summarise(classifier.logits(texts.tolist())).assign(mix=name))
    return {"emotions": pd.concat(parts)}


@method(revision=1, seconds=lambda captions, **_: 0.05 * len(captions.paintings))
def caption_census(captions: Captions, mixes: list[Mix], backbone: Backbone, device: str) -> Tables:
    """The size of each split. It also computes the grids that frozen speakers will read."""
    Grids(backbone, captions.paintings, False, device)
    parts = {f"{name}, training": captions.part(name, "train") for name in mixes}
    parts |= {f"{name}, test": rows for name, rows in captions.test_sets().items()}
    sizes = [(name, rows["image"].nunique(), len(rows)) for name, rows in parts.items()]
    return {"sizes": pd.DataFrame(sizes, columns=["set", "paintings", "captions"])}


def _speaking_seconds(captions: Captions, kind: Kind, recipe: Recipe, **_: Any) -> float:
    if kind == "nearest neighbour":
        return 5
    each = 0.012 * (recipe.width / 512) + 0.2 * (recipe.finetune and kind.startswith("SAT"))
    return 5 + len(captions.rows) * 0.3 * recipe.epochs * each


@method(
    revision=1,
    seconds=_speaking_seconds,
    trains=True,
    to_save_memory="Lower batch_size, width or jobs",
)
def speaking(
    kind: Kind,
    trained_on: Mix,
    captions: Captions,
    backbone: Backbone,
    recipe: Recipe,
    meteor: bool,
    seed: int,
    device: str,
) -> Tables:
    """Train one speaker, have it describe the held-out paintings, and score what it says."""
    train, tests, tables = captions.part(trained_on, "train"), captions.test_sets(), {}
    keys = ["image", "emotion"] if kind.endswith("grounded") else ["image"]
    asked = pd.concat(tests.values()).drop_duplicates(keys).sort_values(keys)[["image", "emotion"]]
    if kind == "nearest neighbour":
        vectors = features.vectors(backbone, captions.paintings, device)
        asked["caption"] = borrow_captions(vectors, train, asked["image"].to_numpy(), seed, device)
    else:
        grids = Grids(
            backbone, captions.paintings, recipe.finetune and kind.startswith("SAT"), device
        )
        with seeded(seed, device):
            run = Training(kind, grids, captions.vocabulary(recipe.min_count), recipe)
            tables["epochs"] = run.fit(train, captions.part(trained_on, "valid"), seed)
        asked["caption"] = run.describe(asked)

    def describe(rows: pd.DataFrame) -> list[str]:
        return list(rows[keys].merge(asked, on=keys, how="left")["caption"])

    scorer = Scorer(captions.part("union", "train"), meteor=meteor)
    scores = [
        {"test": name} | row
        for name, rows in tests.items()
        for row in scorer.evaluate(describe, rows)
    ]
    said = asked[[*keys, "caption"]].join(captions.paintings.labels[KEY], on="image")
    return tables | {"captions": said, "scores": pd.DataFrame(scores)}
