"""The one tokeniser, for training and for every score, and what it shows about captions."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

PAD, START, END, UNKNOWN = range(4)
_SPECIAL = ["<pad>", "<start>", "<end>", "<unk>"]
_CONTRACTIONS = {
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "can't": "can not",
    "won't": "will not",
    "n't": " not",
    "'re ": " are ",
    "'ve ": " have ",
    "'ll ": " will ",
    "i'm ": "i am ",
    "_": " ",
}


def tokenise(texts: Sequence[str]) -> list[str]:
    """Each text in lower case, with contractions spelt out and single spaces for punctuation."""
    # One pass over everything is many times faster than one for each text.
    joined = "\n".join(text.replace("\n", " ") for text in texts).lower()
    for short, long in _CONTRACTIONS.items():
        joined = joined.replace(short, long)
    joined = re.sub(r"it's(?<!\wit's)", "it is", joined)
    lines = re.sub(r"[^\w\s]", " ", joined).split("\n")
    return [" ".join(line.split()) for line in lines[: len(texts)]]


def describe_captions(texts: Sequence[str], sources: np.ndarray) -> pd.DataFrame:
    """Each caption's number of `words`, and its `specificity`: their mean surprise, in bits.

    A word's surprise is minus the logarithm of its share of the words. Each of the numbered
    `sources` counts equally in that share, or the smaller would seem the more surprising.
    """
    split = pc.utf8_split_whitespace(
        pa.array([t or None for t in tokenise(texts)], pa.large_string())
    )
    words = pc.list_flatten(split).dictionary_encode().indices.to_numpy()
    owner = pc.list_parent_indices(split).to_numpy()
    sizes = np.bincount(sources[owner])
    surprise = -np.log2(np.bincount(words, 1 / sizes[sources[owner]]) / np.count_nonzero(sizes))
    lengths = np.bincount(owner, minlength=len(texts))
    totals = np.bincount(owner, surprise[words], minlength=len(texts))
    return pd.DataFrame(
        {"words": lengths, "specificity": totals / np.where(lengths, lengths, np.nan)}
    )


class Vocabulary:
    """The words that occur at least `min_count` times in tokenised texts."""

    def __init__(self, texts: Iterable[str], min_count: int) -> None:
        counts = Counter(word for text in texts for word in text.split())
        self.words = _SPECIAL + sorted(word for word in counts if counts[word] >= min_count)
        self._numbers = {word: number for number, word in enumerate(self.words)}

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """A padded row for each text, from `START` to `END`."""
        rows = [[START, *(self._numbers.get(w, UNKNOWN) for w in t.split()), END] for t in texts]
        padded = np.full((len(rows), max(map(len, rows))), PAD)
        for target, row in zip(padded, rows, strict=True):
            target[: len(row)] = row
        return padded

    def decode(self, rows: Iterable[Iterable[int]]) -> list[str]:
        return [" ".join(self.words[number] for number in row if number > UNKNOWN) for row in rows]
