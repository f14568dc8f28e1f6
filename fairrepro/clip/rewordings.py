"""Other ways to write the baseline prompts, any of which a careful person might have chosen."""

import re
from collections.abc import Callable, Sequence
from itertools import product

from fairrepro.clip.prompts import GENDER_WORDS, RACE_WORDS, PromptSet, with_article
from fairrepro.io.spelling import plain_words

_MEDIA = [
    "photo",
    "photograph",
    "picture",
    "image",
    "portrait",
    "snapshot",
    "close-up photo",
    "cropped photo",
    "color photo",
    "good photo",
]
_OPENINGS = ["{} of", "this is {} of", "{} showing"]
_ENDINGS = ["", "."]

#: A phrase for each class.
Naming = dict[str, str]


def _namings(task: str, classes: Sequence[str]) -> list[Naming]:
    if task == "gender" and set(classes) == set(GENDER_WORDS):
        pairs = ["woman/man", "female/male", "female person/male person", "female face/male face"]
        return [
            dict(zip(GENDER_WORDS, map(with_article, p.split("/")), strict=True)) for p in pairs
        ]
    if task == "race" and set(classes) == set(RACE_WORDS):
        nouns = {
            "person": "latino hispanic",
            "individual": "hispanic",
            "face": "latino",
            "human": "latino or hispanic",
        }
        return [
            {
                label: with_article(f"{word} {noun}")
                for label, word in (RACE_WORDS | {"Latino_Hispanic": latino}).items()
            }
            for noun, latino in nouns.items()
        ]
    forms: list[Callable[[str], str]] = [with_article, "the {}".format, "one {}".format, str]
    return [{label: form(plain_words(label)) for label in classes} for form in forms]


def rewordings(task: str, classes: Sequence[str]) -> list[Naming]:
    """240 sets of one prompt a class: 10 media, 3 openings, 2 endings and 4 class namings."""
    return [
        {
            label: f"{opening.format(with_article(medium))} {naming[label]}{ending}"
            for label in classes
        }
        for naming, medium, opening, ending in product(
            _namings(task, classes), _MEDIA, _OPENINGS, _ENDINGS
        )
    ]


def renames_a_class(wording: Naming, plain: PromptSet) -> bool:
    """Whether it calls any class something other than the plain prompts do."""
    names = {
        label: re.sub("^a photo of an? | person$", "", text) for label, [text] in plain.items()
    }
    return any(name not in wording[label] for label, name in names.items())
