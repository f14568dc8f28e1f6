"""Matching names and labels that people spell in different ways."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import pandas as pd

from fairrepro.errors import unknown

_NUMBER = re.compile(r"([+-]?)([0-9]+)(?:\.([0-9]*))?")


def plain_words(label: str) -> str:
    """A name in lower case, with single spaces between its words."""
    return " ".join(unicodedata.normalize("NFKC", label).replace("_", " ").split()).casefold()


def normalise(label: str) -> str:
    """Reduce a name to what a person would count as its spelling. `01` and `1.0` become `1`."""
    words = plain_words(label)
    if not (number := _NUMBER.fullmatch(words)):
        return words
    sign, whole, fraction = number.groups("")
    size = f"{whole.lstrip('0') or '0'}.{fraction.rstrip('0')}".removesuffix(".")
    return f"-{size}" if sign == "-" and size != "0" else size


def composed(name: str) -> str:
    """A file's name with each accent joined to its letter, as macOS may store them apart."""
    return unicodedata.normalize("NFC", name)


def speller(kind: str, names: Iterable[str]) -> Callable[[str], str]:
    """A function from any spelling of one of the names to that name. It refuses other text."""
    exact = dict.fromkeys(names)
    loose = {normalise(name): name for name in exact}

    def spell(written: str) -> str:
        if normalise(written) not in loose:
            raise unknown(kind, written, exact)
        return written if written in exact else loose[normalise(written)]

    return spell


def respellings(labels: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each label, the known one that it spells, or itself if there is none."""
    exact = dict.fromkeys(known)
    loose = {normalise(name): name for name in exact}
    return {old: old if old in exact else loose.get(normalise(old), old) for old in labels}


def unify_spelling(labels: pd.Series) -> pd.Series:
    """Give labels that `normalise` counts as one their most common spelling. Blanks stay blank."""
    written = labels.value_counts().index
    spellings: dict[str, str] = {}
    for label in written:
        spellings.setdefault(normalise(label), label)
    return labels.map({label: spellings[normalise(label)] for label in written})
