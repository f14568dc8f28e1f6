"""The chapter's units: the data, one method trained with one seed, and an encoder left as it is."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from fairrepro.classifiers import pack_head, read_head
from fairrepro.data.groups import count_cells
from fairrepro.fscl import probes
from fairrepro.fscl.losses import Loss, Rule, masked_loss
from fairrepro.fscl.networks import Classifier, Encoder, EncoderFile, serialise
from fairrepro.fscl.recipes import PROBE_STRENGTHS, Recipe, stored_side
from fairrepro.fscl.splits import Sizes, Split
from fairrepro.fscl.tasks import Task
from fairrepro.fscl.training import STEP_COLUMNS, Training
from fairrepro.io.folders import cache_dir
from fairrepro.io.images import read_image
from fairrepro.nets.backbones import ImageNetWeights
from fairrepro.nets.devices import prefers_float16, seeded
from fairrepro.nets.frozen import embedding_seconds
from fairrepro.nets.heads import Adapter, finished
from fairrepro.run.units import KEPT_LOSSES, Tables, method

_TO_SAVE_MEMORY = "Lower batch_size, image_size or jobs"
#: One core's seconds to train on a pixel, by architecture.
_PIXEL_SECONDS = {"small": 4.3e-7, "resnet18": 4e-6, "resnet18-cifar": 5e-5, "frozen": 2e-8}


def _training_seconds(
    task: Task, alpha: float, recipe: Recipe, sizes: Sizes, rule: Rule | None, **_: Any
) -> float:
    """Halved, because two units run side by side."""
    views = (sizes.train if alpha else 0.75 * len(task.images)) * recipe.epochs * (2 if rule else 1)
    return views * recipe.image_size**2 * _PIXEL_SECONDS[recipe.architecture] / 2


@method(revision=1, seconds=lambda task, **_: 10 + embedding_seconds(task.encoder, task.images))
def census(
    task: Task, alpha: float | None, sizes: Sizes, image_size: int, seed: int, device: str
) -> Tables:
    """The images of each split and cell, and what is odd about the files."""
    splits = task.load(alpha, sizes, stored_side(image_size), seed, device)
    counts = [count_cells(split.cells()).assign(split=name) for name, split in splits.items()]
    listed, kept = task.listed, task.usable
    disputed = listed[~listed["digest"].isin(kept["digest"])]
    files = task.images.labels.attrs.get("remarks", {}) | {
        "labelled": len(listed),
        "surplus copies": len(listed) - len(set(task.images.digests)),
        "near copies": len(set(task.images.digests)) - listed["digest"].nunique(),
        "disputed pictures": disputed["digest"].nunique(),
        "usable": len(kept),
        "width": read_image(task.images.paths[0]).width,
    }
    return {"counts": pd.concat(counts, ignore_index=True), "files": pd.DataFrame([files])}


@method(revision=1, seconds=_training_seconds, trains=True, to_save_memory=_TO_SAVE_MEMORY)
def training(
    name: str,
    task: Task,
    alpha: float | None,
    sizes: Sizes,
    recipe: Recipe,
    rule: Rule | None,
    reweight: bool,
    reversal: float,
    pretrained: ImageNetWeights | None,
    seed: int,
    mapped: bool,
    saved_probe: float | None,
    device: str,
    loss: Loss = masked_loss,
) -> Tables:
    """Train an encoder and examine it. With `saved_probe`, keep the classifier of that strength."""
    unit = training(**{key: value for key, value in locals().items() if key != "device"})
    checkpoint = cache_dir() / "checkpoints" / f"{unit.file_name}.pt" if unit.storable else None
    splits = task.load(alpha, sizes, stored_side(recipe.image_size), seed, device)
    run = Training(
        splits["train"],
        recipe,
        seed,
        device,
        rule=rule,
        loss=loss,
        reweight=reweight,
        reversal=reversal,
        pretrained=pretrained,
        half_precision=prefers_float16(device),
    )
    history = run.fit(checkpoint)
    epochs = pd.DataFrame([steps.sum(dim=0).tolist() for steps in history], columns=STEP_COLUMNS)
    tables = {
        "losses": pd.DataFrame({"loss": torch.cat(history)[:KEPT_LOSSES, 0].numpy()}),
        "epochs": epochs.assign(steps=len(history[0])),
    }
    own_head = run.head.cpu() if isinstance(run.head, nn.Linear) else None
    tables |= _examine(run.encoder, own_head, task, splits, recipe, mapped, saved_probe, device)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    return tables


@method(revision=1, seconds=lambda **_: 4, trains=True, to_save_memory=_TO_SAVE_MEMORY)
def probing(
    name: str,
    task: Task,
    alpha: float | None,
    sizes: Sizes,
    recipe: Recipe,
    weights: EncoderFile | ImageNetWeights | None,
    seed: int,
    mapped: bool,
    device: str,
) -> Tables:
    """Examine an encoder without training it: as it starts, or with the given weights."""
    splits = task.load(alpha, sizes, stored_side(recipe.image_size), seed, device)
    encoder: nn.Module
    if task.encoder:
        # A saved head's features are what its last layer reads.
        encoder = read_head(weights.path, task.encoder)[:-1] if weights else nn.Identity()
    else:
        with seeded(seed):
            encoder = Encoder(recipe, weights)
    return _examine(encoder.to(device), None, task, splits, recipe, mapped, None, device)


def _examine(
    encoder: nn.Module,
    own_head: nn.Linear | None,
    task: Task,
    splits: dict[str, Split],
    recipe: Recipe,
    mapped: bool,
    saved_probe: float | None,
    device: str,
) -> Tables:
    """Count right answers by cell. `probe` is each probe's C, or NaN for a network's own head.

    A `balanced` probe gives every cell of the training set the same weight.
    """
    train, valid, test = splits["train"], splits["valid"], splits["test"]
    features = {name: probes.encode(encoder, split, device) for name, split in splits.items()}
    heads = {
        (c, balanced): probes.fit_probe(features["train"], train.target, c, weights)
        for balanced, weights in ((False, None), (True, train.balancing_weights()))
        for c in PROBE_STRENGTHS
    }
    if own_head:
        heads[np.nan, False] = own_head

    def score(head: nn.Module, name: str, truth: np.ndarray) -> pd.DataFrame:
        correct = probes.predict(head, features[name]) == truth
        return count_cells(splits[name].cells(correct=correct))

    answers = [
        score(head, name, splits[name].target).assign(split=name, probe=c, balanced=balanced)
        for (c, balanced), head in heads.items()
        for name in ("valid", "test")
    ]
    # With cells weighted equally, the class is no clue to the group.
    seen, known = features["valid"], valid
    if not set(test.cell) <= set(valid.cell):
        seen = np.concatenate([features["train"], features["valid"]])
        known = train.joined(valid)
    spy = probes.fit_probe(seen, known.group, 1, known.balancing_weights())
    tables = {
        "answers": pd.concat(answers, ignore_index=True),
        "leakage": score(spy, "test", test.group),
        "geometry": probes.geometry(features["test"], test),
    }
    if mapped:
        tables["map"] = probes.draw_map(features["test"], test)
    if saved_probe:
        last = own_head or heads[saved_probe, False]
        if task.encoder and isinstance(encoder, Adapter):
            content = pack_head(finished([encoder], last), train.classes, task.encoder)
        else:
            content = serialise(Classifier(encoder, last), recipe, train.classes)
        tables["model"] = pd.DataFrame({"safetensors": [content]})
    return tables
