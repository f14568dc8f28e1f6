"""The tool's units: a survey of the images, and one method trained and validated."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from torch import nn

from fairrepro.classifiers import pack_head
from fairrepro.fscl.probes import fit_probe
from fairrepro.nets.devices import one_thread
from fairrepro.nets.frozen import FrozenClip, FrozenEncoder, embedding_seconds
from fairrepro.run.units import Tables, method
from fairrepro.tools.mitigate.heads import Examples, Method
from fairrepro.tools.mitigate.suspects import embed_words, find_hints, rank_suspects
from fairrepro.tools.mitigate.task import Task
from fairrepro.tools.mitigate.validation import examples_of, logits_of, validate
from fairrepro.tools.mitigate.words import WORDS

_SURVEY_STRENGTH = 1e-2


def _survey_seconds(task: Task, encoder: FrozenEncoder, **_: Any) -> float:
    return 3 + embedding_seconds(encoder, task.images)


def _one_probe(train: Examples, seed: int) -> list[nn.Sequential]:
    return [nn.Sequential(fit_probe(train.embeddings, train.target, _SURVEY_STRENGTH))]


@method(revision=1, seconds=_survey_seconds)
def survey(task: Task, encoder: FrozenEncoder, device: str) -> Tables:
    """Embed and count the images, rank the suspects and, with a CLIP, put the shortcut in words."""
    table = task.table
    embeddings = encoder.embed(task.images, device)
    # Every training image must be judged out of fold, even where there is a validation set.
    folded = table.assign(split=table["split"].replace("valid", "test"))
    judged = validate(_one_probe, folded, examples_of(table, embeddings), task.seed)
    suspects = rank_suspects(table.iloc[judged.rows], judged.logits)
    counts = table.groupby(["split", "truth", "group"], observed=True, dropna=False).size()
    files = {"copies": len(task.images.copies), "skipped": len(task.images.skipped)}
    tables = {
        "counts": counts.reset_index(name="images"),
        "files": pd.DataFrame([{**files, "test_origin": task.test_origin}]),
        "suspects": suspects.reset_index(drop=True),
    }
    if isinstance(encoder, FrozenClip):
        likeness = embeddings @ embed_words(encoder, WORDS, device).T
        tables["hints"] = find_hints(suspects, pd.DataFrame(likeness, columns=WORDS))
    return tables


@method(revision=1, seconds=lambda task, **_: 1 + len(task.images) / 3000)
def fitting(
    name: str, fit: Method, task: Task, encoder: FrozenEncoder, keep_model: bool, device: str
) -> Tables:
    """Train one method, and give its answer for every validation and test image."""
    table = task.table
    examples = examples_of(table, encoder.embed(task.images, device))
    with one_thread():
        result = validate(fit, table, examples, task.seed)
        tested = np.flatnonzero(table["split"] == "test")
        test_logits = logits_of(result.head, examples.embeddings[tested])
    answers = [
        _answers(table.iloc[result.rows], result.logits).assign(split="valid"),
        _answers(table.iloc[tested], test_logits).assign(split="test"),
    ]
    tables = {"answers": pd.concat(answers, ignore_index=True)}
    if keep_model:
        content = pack_head(result.head, table["truth"].cat.categories.tolist(), encoder)
        tables["model"] = pd.DataFrame({"safetensors": [content]})
    return tables


def _answers(images: pd.DataFrame, logits: np.ndarray) -> pd.DataFrame:
    return images[["file", "truth", "group"]].assign(
        prediction=pd.Categorical.from_codes(logits.argmax(axis=1), dtype=images["truth"].dtype),
        probability=special.softmax(logits, axis=1).max(axis=1).astype(np.float32),
    )
