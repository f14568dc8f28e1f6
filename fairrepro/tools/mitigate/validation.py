"""Trying a method on images that it didn't learn from, and calibrating its probabilities."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy import optimize, special
from torch import nn

from fairrepro.errors import InputError
from fairrepro.tools.mitigate.heads import Examples, Method

_LOG_TEMPERATURES = (-5, 5)


@dataclass(frozen=True)
class Validated:
    """A calibrated head, and calibrated logits for the validation images at positions `rows`."""

    head: nn.Sequential
    rows: np.ndarray
    logits: np.ndarray


def examples_of(table: pd.DataFrame, embeddings: np.ndarray) -> Examples:
    """The images of a task's table, by number."""
    target, group = (table[column].cat.codes.to_numpy(np.int64) for column in ("truth", "group"))
    return Examples(embeddings, target, group)


def validate(method: Method, table: pd.DataFrame, examples: Examples, seed: int) -> Validated:
    """Train on the training images, and keep the head whose validation log loss is least.

    Without a validation set, each training image is judged by a head that the other folds trained.
    That gives five times the evidence of a held-out fifth, and wastes no image.
    """
    training = np.flatnonzero(table["split"] == "train")
    heads = method(examples.take(training), seed)
    if len(rows := np.flatnonzero(table["split"] == "valid")):
        logits = np.stack([logits_of(head, examples.embeddings[rows]) for head in heads])
    else:
        rows, logits = training, _out_of_fold(method, table, examples, seed)

    held_out = examples.take(rows)
    temperatures = [temperature(each, held_out.target) for each in logits]
    logits = logits / np.reshape(temperatures, (-1, 1, 1))
    weights = held_out.balancing_weights()
    best = np.argmin([weights @ _log_losses(each, held_out.target) for each in logits])
    return Validated(_cooled(heads[best], temperatures[best]), rows, logits[best])


@torch.no_grad()
def logits_of(head: nn.Module, embeddings: np.ndarray) -> np.ndarray:
    logits = head(torch.from_numpy(embeddings))
    if not logits.isfinite().all():
        raise InputError("Training diverged: a head's outputs are not finite.")
    return logits.numpy()


def temperature(logits: np.ndarray, target: np.ndarray) -> float:
    """What to divide the logits by, so that their probabilities fit these images best.

    One more image is counted as unsure, so that validation without an error doesn't give certainty.
    """

    def loss(log_temperature: float) -> float:
        scaled = logits.astype(float) / np.exp(log_temperature)
        return _log_losses(scaled, target).sum() - special.log_softmax(scaled, axis=1).mean()

    return float(np.exp(optimize.minimize_scalar(loss, bounds=_LOG_TEMPERATURES).x))


def _out_of_fold(method: Method, table: pd.DataFrame, examples: Examples, seed: int) -> np.ndarray:
    """Logits of shape (heads, training images, classes)."""
    folds = table["fold"].dropna()
    rows, parts = [], []
    for fold in folds.unique():
        held_out, others = folds.index[folds == fold], folds.index[folds != fold]
        heads = method(examples.take(others.to_numpy()), seed)
        parts.append(np.stack([logits_of(head, examples.embeddings[held_out]) for head in heads]))
        rows.append(held_out)
    return np.concatenate(parts, axis=1)[:, np.argsort(np.concatenate(rows))]


def _log_losses(logits: np.ndarray, target: np.ndarray) -> np.ndarray:
    return -special.log_softmax(logits, axis=1)[np.arange(len(target)), target]


def _cooled(head: nn.Sequential, temperature: float) -> nn.Sequential:
    head = deepcopy(head).requires_grad_(False)
    for weight in head[-1].parameters():
        weight.div_(temperature)
    return head
