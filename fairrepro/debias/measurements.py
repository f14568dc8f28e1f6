"""The chapter's units: the data, the detectors' vote, and one method trained with one seed."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import torch

from fairrepro.classifiers import pack_head
from fairrepro.data.groups import count_cells
from fairrepro.debias import ensemble as detection
from fairrepro.debias.batches import Feed
from fairrepro.debias.export import serialise
from fairrepro.debias.folders import ImageFolders
from fairrepro.debias.networks import Layout, Networks
from fairrepro.debias.objectives import Objective
from fairrepro.debias.recipes import Ensemble, Recipe
from fairrepro.debias.splits import BiasedData, Split
from fairrepro.debias.training import Training
from fairrepro.errors import InputError
from fairrepro.nets.backbones import ImageNetWeights
from fairrepro.run.units import KEPT_LOSSES, Tables, method

_TO_SAVE_MEMORY = "Lower batch_size, image_size or jobs"
_SHOWN_CLASSES = 10
_SHOWN_DETECTORS = 5


def _step_seconds(data: BiasedData, recipe: Recipe) -> float:
    """One network's step on one core, halved because two units run side by side."""
    if recipe.architecture != "resnet18":
        return 5e-6 * recipe.batch_size
    return 2e-6 * recipe.batch_size * float(getattr(data, "side", 224)) ** 2


def _voting_seconds(data: BiasedData, recipe: Recipe, ensemble: Ensemble | None, **_: Any) -> float:
    return ensemble.detectors * ensemble.steps * _step_seconds(data, recipe) if ensemble else 0


def _training_seconds(data: BiasedData, recipe: Recipe, layout: Layout, **rest: Any) -> float:
    steps = recipe.steps * (1 if layout == "single" else 2)
    return steps * _step_seconds(data, recipe) + _voting_seconds(data, recipe, **rest)


def _census_seconds(data: BiasedData, **_: Any) -> float:
    return 1 + (data.embedding_seconds if isinstance(data, ImageFolders) and data.encoder else 0)


def _as_networks_read(data: BiasedData, splits: dict[str, Split], device: str) -> dict[str, Split]:
    return data.embedded(splits, device) if isinstance(data, ImageFolders) else splits


def _model_file(networks: Networks, data: BiasedData, recipe: Recipe, train: Split) -> bytes:
    if isinstance(data, ImageFolders) and data.encoder:
        return pack_head(networks.as_head(), train.classes, data.encoder)
    return serialise(networks, recipe, train.classes, train.pixels.shape[-1])


def _examples(split: Split) -> pd.DataFrame:
    """The first training image of each class and group, with its position."""
    groups = split.groups().assign(row=np.arange(len(split)))
    first = groups[split.target < _SHOWN_CLASSES].drop_duplicates(["label", "group"])
    return first.sort_values(["group", "label"], ignore_index=True)


def _flat(images: np.ndarray) -> list[np.ndarray]:
    return list(images.reshape(len(images), -1))


@method(revision=1, seconds=_census_seconds)
def census(data: BiasedData, percent: float | None, seed: int, device: str) -> Tables:
    """The images of each split, class and group, and an example of each from the training set."""
    splits = data.load(percent, seed)
    # This unit has every core, so it fills the cache of embeddings for those that train.
    _as_networks_read(data, splits, device)
    counts = [
        count_cells(split.groups()).assign(split=name, balanced=split.is_balanced())
        for name, split in splits.items()
    ]
    examples = _examples(splits["train"])
    pixels = _flat(splits["train"].pixels[examples["row"]])
    return {
        "counts": pd.concat(counts, ignore_index=True),
        "examples": examples.assign(pixels=pixels),
    }


@method(revision=1, seconds=_voting_seconds, trains=True, to_save_memory=_TO_SAVE_MEMORY)
def voting(
    data: BiasedData,
    percent: float | None,
    recipe: Recipe,
    ensemble: Ensemble,
    thresholds: list[float],
    pretrained: ImageNetWeights | None,
    seed: int,
    device: str,
) -> Tables:
    """What the vote keeps for every ensemble size and threshold, and where the detectors look.

    For images in files, also each detector's confidence in each of them.
    """
    train = _as_networks_read(data, data.load(percent, seed), device)["train"]
    groups, examples = train.groups(), _examples(train)
    detectors = detection.train_detectors(
        Feed(train, recipe, device), ensemble.detectors, ensemble.steps, seed, pretrained
    )
    confidences, maps = [], []
    for number, detector in enumerate(detectors):
        confidences.append(detection.confidence(detector))
        if number < _SHOWN_DETECTORS and seed == 0 and recipe.architecture != "frozen":
            saliency = _flat(detection.saliency(detector, examples["row"].to_numpy(copy=True)))
            maps.append(examples.assign(detector=number, saliency=saliency))
    confidence = np.stack(confidences)
    kept = [
        count_cells(groups, kept=detection.vote(confidence[:size], threshold)).assign(
            detectors=size, threshold=threshold
        )
        for size, threshold in product(range(1, len(confidence) + 1), thresholds)
    ]
    tables = {"kept": pd.concat(kept, ignore_index=True)}
    if maps:
        tables["saliency"] = pd.concat(maps, ignore_index=True)
    if train.files:
        tables["images"] = groups.assign(file=train.files, confidence=list(confidence.T))
    return tables


@method(revision=1, seconds=_training_seconds, trains=True, to_save_memory=_TO_SAVE_MEMORY)
def training(
    name: str,
    data: BiasedData,
    percent: float | None,
    recipe: Recipe,
    objective: Objective,
    layout: Layout,
    ensemble: Ensemble | None,
    pretrained: ImageNetWeights | None,
    seed: int,
    keep_model: bool,
    device: str,
    balanced: bool = False,
    vote: detection.Vote = detection.vote,
) -> Tables:
    """Train, and count the right answers by class and group at every evaluation."""
    splits = _as_networks_read(data, data.load(percent, seed), device)
    feeds = {split: Feed(images, recipe, device) for split, images in splits.items()}
    groups = {split: images.groups() for split, images in splits.items()}
    train, tables = feeds.pop("train"), {}
    amplified = None
    if ensemble:
        members = _amplified_set(train, ensemble, vote, seed, pretrained)
        tables["kept"] = count_cells(groups["train"], kept=members)
        amplified = torch.tensor(members, dtype=torch.float32, device=device)

    run = Training(train, layout, seed, pretrained)

    def evaluate(split: str, *, biased: bool = False) -> pd.DataFrame:
        correct = run.logits(feeds[split], biased=biased).argmax(dim=1) == feeds[split].target
        return count_cells(groups[split], correct=correct.cpu().numpy()).assign(split=split)

    # A validation set that shares the shortcut would choose the checkpoint that relies on it most.
    chooses = "valid" in splits and splits["valid"].is_balanced()
    evaluated = set(np.linspace(0, recipe.steps, recipe.evaluations + 1).round()) - {0}
    evaluations: list[pd.DataFrame] = []
    losses, weights, best = [], [], -1
    steps = run.steps(objective, recipe.steps, amplified, balanced=balanced)
    for step, loss in enumerate(steps, start=1):
        if step <= KEPT_LOSSES:
            losses.append(loss)
        if step not in evaluated:
            continue
        if not loss.isfinite():
            raise InputError(f"{name} diverged by step {step:,}. Lower learning_rate.")
        counts = {split: evaluate(split).assign(step=step) for split in feeds}
        evaluations += counts.values()
        if layout != "single":
            weight = run.context.difficulty.weights().cpu().numpy()
            weights.append(count_cells(groups["train"], weight=weight).assign(step=step))
        score = counts["valid"]["correct"].sum() if chooses else 0
        if keep_model and (score > best if chooses else step == recipe.steps):
            best, content = score, _model_file(run.networks, data, recipe, splits["train"])
            tables["model"] = pd.DataFrame({"step": [step], "safetensors": [content]})

    tables["losses"] = pd.DataFrame({"loss": torch.stack(losses).cpu().numpy()})
    if layout != "single" and "test" in feeds:
        tables["biased"] = evaluate("test", biased=True)
    stacked = {"evaluations": evaluations, "weights": weights}
    return tables | {
        table: pd.concat(parts, ignore_index=True) for table, parts in stacked.items() if parts
    }


def _amplified_set(
    feed: Feed,
    ensemble: Ensemble,
    vote: detection.Vote,
    seed: int,
    pretrained: ImageNetWeights | None,
) -> np.ndarray:
    detectors = detection.train_detectors(
        feed, ensemble.detectors, ensemble.steps, seed, pretrained
    )
    confidence = np.stack([detection.confidence(detector) for detector in detectors])
    members = vote(confidence, ensemble.threshold)
    if not members.any():
        raise InputError(
            f"The amplified set is empty: no image got enough votes above {ensemble.threshold}. "
            f"The detectors' median confidence is {np.median(confidence):.3f}. "
            "Raise detector_steps or lower threshold."
        )
    return members
