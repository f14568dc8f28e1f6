"""The label analysis and the neighbours at full size, on generated data."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from benchmarks.timing import Comparison, measure
from fairrepro.artemis import emotional_scores, labels, measurements, published
from fairrepro.artemis.corpus import Table
from fairrepro.artemis.emotions import EMOTIONS, NEGATIVE, POSITIVE
from fairrepro.artemis.neighbours import nearest
from fairrepro.data.wikiart import KEY
from fairrepro.io.folders import cache_dir

#: Each query costs scikit-learn the same, so it is timed on this many.
_BASELINE_QUERIES = 1500


def compare() -> Iterator[Comparison]:
    yield from (
        _neighbours(count) for count in (published.V1_PAINTINGS // 10, published.V1_PAINTINGS)
    )
    yield from (_labels(count) for count in (70_000, 700_000))


def _write_annotations(count: int) -> Path:
    random, path = np.random.default_rng(0), cache_dir() / f"{count}.csv"
    painting, words = (
        random.integers(count // 9, size=count),
        np.array([f"word{n}" for n in range(15_000)], object),
    )
    texts = [
        " ".join(row) + ", really." for row in words[random.zipf(1.3, (count, 15)) % len(words)]
    ]
    columns = {
        "art_style": [f"Style_{n % 27}" for n in painting],
        "painting": [f"artist_work-{n}" for n in painting],
    }
    pd.DataFrame(columns).assign(emotion=random.choice(EMOTIONS, count), utterance=texts).to_csv(
        path, index=False
    )
    return path


def plain_scores(path: Path) -> pd.Series:
    """pandas with a function for each painting and each caption, for one reading of the score."""
    rows = pd.read_csv(path)
    tokens = rows["utterance"].map(lambda text: re.findall(r"\w+", text.lower()))
    counts = Counter(word for words in tokens for word in words)
    surprise = dict(
        zip(counts, -np.log2(np.divide(list(counts.values()), counts.total())), strict=True)
    )
    tokens.map(lambda words: sum(surprise[word] for word in words) / len(words))
    rows.groupby("art_style")["emotion"].value_counts(normalize=True)
    return rows.groupby(KEY)["emotion"].apply(
        lambda own: own.isin(POSITIVE).mean() - own.isin(NEGATIVE).mean()
    )


def _labels(count: int) -> Comparison:
    path, scores = _write_annotations(count), []

    def analyse() -> None:
        counts = measurements.label_counts.function(Table("v1", path.resolve), None, None, "cpu")[
            "counts"
        ]
        counts = labels.mix_counts(counts, "v1")
        labels.polarities(counts.groupby("art_style")[EMOTIONS].sum())
        readings = [emotional_scores(counts, reading) for reading in get_args(labels.Reading)]
        scores.append(readings[0]["score"])

    ours, baseline = measure(analyse), measure(lambda: scores.append(plain_scores(path)))
    difference = np.abs(scores[0].to_numpy() - scores[1].to_numpy()).max()
    return Comparison(f"Label analysis of {count:,} annotations", baseline, ours, difference)


def _neighbours(count: int) -> Comparison:
    features, distances = np.random.default_rng(0).random((count, 4096), np.float32), []
    ours = measure(lambda: distances.append(nearest(features, 24)[1][:_BASELINE_QUERIES]))
    peer = NearestNeighbors(n_neighbors=25, algorithm="brute").fit(features)
    baseline = measure(
        lambda: distances.append(peer.kneighbors(features[:_BASELINE_QUERIES])[0][:, 1:])
    )
    return Comparison(
        f"24 neighbours among {count:,} × 4,096",
        baseline * (count / _BASELINE_QUERIES),
        ours,
        np.abs(np.subtract(*distances)).max(),
        count * min(2 * count, count + 2000) * 4096,
    )
