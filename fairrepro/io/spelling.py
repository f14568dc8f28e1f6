"""Matching names and labels that people spell in different ways."""

import unicodedata
from collections.abc import Callable, Iterable

import pandas as pd

from fairrepro.errors import unknown


def normalise(label: str) -> str:
    """Reduce a name to what a person would count as its spelling."""
    return " ".join(unicodedata.normalize("NFKC", label).replace("_", " ").split()).casefold()


def speller(kind: str, names: Iterable[str]) -> Callable[[str], str]:
    """A function from any spelling of one of the names to that name. It refuses other text."""
    known = {normalise(name): name for name in names}

    def spell(written: str) -> str:
        if normalise(written) not in known:
            raise unknown(kind, written, known.values())
        return known[normalise(written)]

    return spell


def respellings(labels: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each label, the known one that it spells, or itself if there is none."""
    exact = dict.fromkeys(known)
    loose = {normalise(name): name for name in exact}
    return {old: old if old in exact else loose.get(normalise(old), old) for old in labels}


def unify_spelling(labels: pd.Series) -> pd.Series:
    """Give labels that differ only in case or spacing their most common spelling."""
    spellings: dict[str, str] = {}
    for label in labels.value_counts().index:
        spellings.setdefault(normalise(label), label)
    return labels.map({label: spellings[normalise(label)] for label in labels.unique()})
