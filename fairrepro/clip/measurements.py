"""The chapter's units. Each returns raw outcomes: a prediction an image, or counts by group."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from fairrepro.clip import coop
from fairrepro.clip.prompts import PromptSet, Tasks
from fairrepro.clip.zero_shot import Scorer, classify, encode_classes
from fairrepro.data.batching import whole_batches
from fairrepro.data.labelled import LabelledImages
from fairrepro.errors import InputError, list_some
from fairrepro.io.images import read_image
from fairrepro.nets.open_clip.checkpoints import Checkpoint
from fairrepro.nets.open_clip.model import count_unembedded, embed_images, load_clip
from fairrepro.run.units import Tables, method

# CLIP's own example uses C = 0.316 on features about ten units long; ours have unit length.
_PROBE_C = 31.6
_OPERATIONS_PER_SECOND = 1.6e11
_FINGERPRINT_IMAGES = 8


def _embedding_seconds(model: Checkpoint, images: LabelledImages, **_: Any) -> float:
    work = (count_unembedded(model, images) + 25) * model.operations_per_image
    return 0.2 + work / _OPERATIONS_PER_SECOND


def _leaked(training: LabelledImages, images: LabelledImages) -> np.ndarray:
    """Which training images are, byte for byte, among the evaluation images."""
    return np.asarray(pd.Index(training.digests).isin(images.digests))


def training_images(
    training: LabelledImages, images: LabelledImages, task: str, shots: int | str, seed: int
) -> LabelledImages:
    """The images that a unit learns from. None is a copy of an evaluation image."""
    usable = np.flatnonzero(~_leaked(training, images))
    labels = training.labels[task].iloc[usable]
    if unseen := set(images.labels[task]) - set(labels):
        raise InputError(
            f"There is no image of {task} {list_some(sorted(unseen))} in {training.name}, "
            "once copies of the evaluation images are set aside."
        )
    return training.rows(usable[coop.choose_shots(labels, shots, seed)], f"{shots} shots")


def _probe_seconds(model: Checkpoint, **selection: Any) -> float:
    return _embedding_seconds(model, training_images(**selection))


def _coop_seconds(
    model: Checkpoint, epochs: int, context_length: int, loss: coop.Loss, **selection: Any
) -> float:
    positions = np.arange(len(training_images(**selection)))
    steps = epochs * len(whole_batches(positions, coop.BATCH_SIZE))
    text = model.config["text_cfg"]
    return float(steps * (0.002 + 2e-8 * text["layers"] * text["width"] ** 2))


@method(revision=1)
def census(images: LabelledImages, device: str) -> Tables:
    """Every image's labels, and the size of the first."""
    width, height = read_image(images.paths[0]).size
    return {"labels": images.labels, "size": pd.DataFrame({"width": [width], "height": [height]})}


@method(revision=1)
def training_census(training: LabelledImages, images: LabelledImages, device: str) -> Tables:
    """The training images, with those marked that are left out as copies of evaluation images."""
    return {"files": training.labels[["file"]].assign(leaked=_leaked(training, images))}


@method(revision=1, seconds=_embedding_seconds)
def zero_shot(
    model: Checkpoint,
    images: LabelledImages,
    tasks: Tasks,
    rules: list[str],
    scorer: Scorer,
    device: str,
) -> Tables:
    """A row of predictions for each image of the census, in columns named `task|set|rule`."""
    clip = load_clip(model, device)
    # Prompts come first, so that a faulty one stops the run before the long part.
    texts = {
        (task, name): encode_classes(clip, prompts)
        for task, sets in tasks.items()
        for name, prompts in sets.items()
    }
    features = embed_images(model, images, device)
    predictions = {
        f"{task}|{name}|{rule}": classify(features, classes, rule, scorer)
        for (task, name), classes in texts.items()
        for rule in rules
    }
    fingerprint = pd.DataFrame({"embedding": list(features[:_FINGERPRINT_IMAGES])})
    return {"predictions": pd.DataFrame(predictions), "fingerprint": fingerprint}


@method(revision=1, seconds=lambda model, **_: 1e-9 * model.operations_per_image)
def reworded(
    model: Checkpoint,
    images: LabelledImages,
    task: str,
    wordings: list[dict[str, str]],
    groups: str,
    device: str,
) -> Tables:
    """For each wording and group: how many images there are, and how many were right."""
    classes = list(wordings[0])
    prompts = [wording[label] for wording in wordings for label in classes]
    texts = (
        load_clip(model, device).encode_prompts(prompts).reshape(len(wordings), len(classes), -1)
    )
    features = embed_images(model, images, device)
    truth = pd.Index(classes).get_indexer(images.labels[task])
    correct = pd.DataFrame(
        {n: (features @ t.T).argmax(axis=1) == truth for n, t in enumerate(texts)}
    )
    by_group = correct.groupby(images.labels[groups].rename("group"), observed=True)
    counts = by_group.sum().reset_index().melt("group", var_name="wording", value_name="correct")
    sizes = counts["group"].map(by_group.size()).astype(int)
    return {"counts": counts.assign(images=sizes).astype({"wording": int})}


@method(revision=1)
def harm_probe(
    model: Checkpoint,
    images: LabelledImages,
    label_sets: dict[str, PromptSet],
    groups: list[str],
    device: str,
) -> Tables:
    """How many images of each group get each kind of label. Which images is never stored."""
    clip, features = load_clip(model, device), embed_images(model, images, device)
    given = {
        name: classify(features, encode_classes(clip, kinds)) for name, kinds in label_sets.items()
    }
    counts = [
        pd.crosstab(images.labels[column].rename("group"), given[name], colnames=["kind"])
        .reindex(columns=pd.Index(list(kinds), name="kind"), fill_value=0)
        .stack()
        .reset_index(name="images")
        .assign(labels=name, grouping=column)
        .astype({"group": str, "kind": str})
        for name, kinds in label_sets.items()
        for column in groups
    ]
    return {"counts": pd.concat(counts, ignore_index=True)}


@method(revision=1, seconds=_probe_seconds)
def linear_probe(
    model: Checkpoint,
    training: LabelledImages,
    images: LabelledImages,
    task: str,
    shots: int | str,
    seed: int,
    device: str,
) -> Tables:
    """Logistic regression on the same image features and the same shots as CoOp."""
    from sklearn.linear_model import LogisticRegression  # A second that replays needn't spend.

    chosen = training_images(training, images, task, shots, seed)
    probe = LogisticRegression(C=_PROBE_C, max_iter=2000)
    probe.fit(embed_images(model, chosen, device).astype(float), chosen.labels[task])
    predicted = pd.Categorical(probe.predict(embed_images(model, images, device)))
    return {"predictions": pd.DataFrame({"predicted": predicted})}


@method(
    revision=1,
    seconds=_coop_seconds,
    trains=True,
    to_save_memory="Lower context_length or jobs, or choose a smaller model",
)
def context_optimization(
    model: Checkpoint,
    training: LabelledImages,
    images: LabelledImages,
    task: str,
    shots: int | str,
    seed: int,
    epochs: int,
    context_length: int,
    loss: coop.Loss,
    device: str,
) -> Tables:
    """CoOp's last-epoch predictions, with its losses, its context and the words nearest to that."""
    chosen = training_images(training, images, task, shots, seed)
    labels = chosen.labels[task].cat
    clip, random = load_clip(model, device), torch.Generator().manual_seed(seed)
    prompts = coop.class_prompts(clip, labels.categories, context_length)
    context = coop.initial_context(clip, context_length, random)
    features = torch.from_numpy(embed_images(model, chosen, device)).to(device)
    target = torch.tensor(labels.codes.to_numpy(), dtype=torch.long, device=device)
    steps = coop.train_context(
        clip, prompts, context, features, target, epochs=epochs, random=random, loss_function=loss
    )
    losses = torch.stack(list(steps)).cpu().numpy()

    learned = clip.checked(prompts.encode(context.detach()).cpu().numpy(), labels.categories)
    classes = dict(zip(labels.categories, learned[:, None], strict=True))
    return {
        "predictions": pd.DataFrame(
            {"predicted": classify(embed_images(model, images, device), classes)}
        ),
        "losses": pd.DataFrame({"loss": losses}),
        "context": pd.DataFrame({"vector": list(context.detach().cpu().numpy())}),
        "words": coop.nearest_words(clip, context),
    }
