"""Classifying by prompts, and asking again in other words."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fairrepro.clip.prompts import PromptSet, own_prompts, photo_of, plain_prompts, with_article
from fairrepro.clip.zero_shot import classify
from fairrepro.data.labelled import LabelledImages
from fairrepro.errors import InputError
from fairrepro.io.spelling import plain_words
from fairrepro.tools.audit.networks import ZeroShot

_SLOT = "CLASS"
#: Ways that a careful person might have put it. `{a}` is the class with its article.
_REWORDINGS = [
    "{bare}",
    "{a}",
    "a picture of {a}",
    "an image of {a}.",
    "this is a photo of {a}.",
    "a photograph showing {a}",
    "a photo of the {bare}",
    "a close-up photo of {a}",
    "a good photo of {a}",
]


def prompt_sets(classes: Sequence[str], given: Sequence[str] = ()) -> dict[str, PromptSet]:
    """The user's wordings, and then ours. Each of theirs is a template or a table of prompts."""
    if len(classes) < 2:
        raise InputError(f"A zero-shot model needs two classes, but all images are {classes[0]!r}.")
    sets = {}
    for prompt in given:
        if "{}" not in prompt and (path := Path(prompt).expanduser()).is_file():
            sets[f"the prompts in {path.name}"] = own_prompts(path, classes)
        else:
            sets[prompt.replace("{}", _SLOT)] = own_prompts([prompt], classes)
    sets.setdefault(photo_of(_SLOT), plain_prompts(classes))
    for template in _REWORDINGS:
        prompts = {label: [_fill(template, plain_words(label))] for label in classes}
        sets.setdefault(_fill(template, _SLOT), prompts)
    return sets


def answers(model: ZeroShot, images: LabelledImages, sets: dict[str, PromptSet]) -> pd.DataFrame:
    """A column of predictions for each wording: the class of each image's nearest prompt."""
    # Prompts come first, so that a faulty one stops the run before the long part.
    texts = {wording: _encode(model, prompts) for wording, prompts in sets.items()}
    features = model.embed(images)
    return pd.DataFrame({wording: classify(features, texts[wording]) for wording in sets})


def _fill(template: str, words: str) -> str:
    return template.format(bare=words, a=with_article(words))


def _encode(model: ZeroShot, prompts: PromptSet) -> dict[str, np.ndarray]:
    vectors = model.encode_prompts([text for texts in prompts.values() for text in texts])
    ends = np.cumsum([len(texts) for texts in prompts.values()])
    return dict(zip(prompts, np.split(vectors, ends[:-1]), strict=True))
