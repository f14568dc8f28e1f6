"""Is it the neighbours that help, or only the rebalancing? Ways to spend one budget of labels.

A one-sided set of comments grows by labels that raters have given already. One-sidedness, the
search for neighbours and the entropy are computed by the functions that paintings use.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from fairrepro.artemis import labels
from fairrepro.artemis.comments import EMOTIONS, POLARITIES, SIDES, Comments
from fairrepro.artemis.gallery import CANDIDATES
from fairrepro.artemis.neighbours import nearest
from fairrepro.errors import InputError

#: From a query's side, its neighbours and every comment's side, to the comments that could answer
#: it. A side is 1, -1 or 0. Comments are positions in the rest, and neighbours come closest first.
Way = Callable[[int, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Design:
    """The shares, the neighbours and the rounds are the paper's."""

    start_size: int
    budget: int
    positive: float = 0.62
    negative: float = 0.26
    shown_neighbours: int = CANDIDATES
    pooled_neighbours: int = 20
    rounds: int = 5
    #: scikit-learn's C, untuned. Vectors of unit length need a weaker penalty than its default.
    inverse_penalty: float = 10.0


def opposite_nearby(side: int, neighbours: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """The paper's way: a similar comment with the opposite polarity."""
    return neighbours[sides[neighbours] == -side]


def opposite_anywhere(side: int, neighbours: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """The same rebalancing, without the similarity."""
    return np.flatnonzero(sides == -side)


def anything(side: int, neighbours: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Just more labels."""
    return np.arange(len(sides))


def draw_start(pool: Comments, design: Design, random: np.random.Generator) -> np.ndarray:
    """The positions of a subset that is as one-sided as ArtEmis v1."""
    positive, negative = (
        round(share * design.start_size) for share in (design.positive, design.negative)
    )
    sizes = {1: positive, -1: negative, 0: design.start_size - positive - negative}
    parts = [
        random.permutation(np.flatnonzero(pool.sides == side))[: sizes[side]] for side in sizes
    ]
    if sum(map(len, parts)) < design.start_size:
        raise InputError(
            f"{len(pool):,} comments are too few for a one-sided start of {design.start_size:,}. "
            "Lower start_size, or raise pool_size."
        )
    return np.concatenate(parts)


def collect(pool: Comments, way: Way, design: Design, seed: int) -> tuple[np.ndarray, float]:
    """The positions of the start and then of what is added, and the share of queries declined.

    A seed fixes the start and the queries, whatever the way. The queries are those that the paper's
    way can answer, so that ways which ask for the opposite rebalance exactly alike.
    """
    random = np.random.default_rng(seed)
    start = draw_start(pool, design, random)
    rest = np.setdiff1d(np.arange(len(pool)), start)
    counts = pd.DataFrame(pool[start].counts, columns=EMOTIONS)
    scored = labels.one_sidedness(labels.polarities(counts, POLARITIES))
    queries, leanings = start[scored["biased"]], np.sign(scored["score"][scored["biased"]])
    near, _ = nearest(pool.vectors[rest], design.shown_neighbours, pool.vectors[queries])
    sides, positions = pool.sides[rest], np.arange(len(rest))

    def ask(way: Way, order: list[int]) -> tuple[list[int], list[int], int]:
        """The comments added, the queries that they answer, and how many were declined."""
        draws, is_free = np.random.default_rng([seed, 1]), np.ones(len(rest), dtype=bool)
        added, answered, declined = list[int](), list[int](), 0
        for query in order * design.rounds:
            if len(added) == design.budget:
                break
            offered = positions[way(int(leanings[query]), near[query], sides)]
            if len(free := offered[is_free[offered]]):
                added.append(draws.choice(free))
                answered.append(query)
                is_free[added[-1]] = False
            else:
                declined += 1
        if len(added) < design.budget:
            found = f"{len(added):,} of {design.budget:,} comments"
            raise InputError(f"{way.__name__} found only {found}. Lower budget.")
        return added, answered, declined

    shuffled = random.permutation(len(queries)).tolist()
    _, answerable, declined = ask(opposite_nearby, shuffled)
    # The others follow, for a way that can't answer all of those.
    added, _, _ = ask(way, answerable + shuffled)
    share = declined / (declined + design.budget) if design.budget else np.nan
    return np.concatenate([start, rest[added]]), share


def describe_neighbourhoods(labelled: Comments, design: Design) -> dict[str, float]:
    """Means over the start, which comes first and is the same for every way.

    They are the entropy under each definition, how often the nearest other comment has the same
    emotion, and for those that have a polarity, how often it has the same one.
    """
    start = labelled[np.arange(design.start_size)]
    near = nearest(labelled.vectors, design.pooled_neighbours)[0][: len(start)]
    entropies = {
        name: np.nanmean(labels.neighbourhood_entropy(labelled.counts, near, name, POLARITIES))
        for name in labels.ENTROPIES
    }
    closest = labelled[near[:, 0]]
    return entropies | {
        "same emotion": np.mean(closest.emotions == start.emotions),
        "same polarity": np.mean((closest.sides == start.sides)[start.sides != 0]),
    }


def classify(labelled: Comments, test: Comments, design: Design) -> tuple[pd.DataFrame, float]:
    """Fit a linear classifier of emotions. Give its counts for each, and its polarity's AUC.

    `right_side` counts the test comments whose own polarity is likelier than the opposite one.
    """
    model = LogisticRegression(C=design.inverse_penalty, max_iter=1000)
    model.fit(labelled.vectors.astype(float), labelled.emotions)
    chances, sides = model.predict_proba(test.vectors.astype(float)), SIDES[model.classes_]
    positive, negative = (chances[:, sides == side].sum(axis=1) for side in (1, -1))
    tallied = {
        "labels": labelled.emotions,
        "tests": test.emotions,
        "correct": test.emotions[model.classes_[chances.argmax(axis=1)] == test.emotions],
        "right_side": test.emotions[(positive - negative) * test.sides > 0],
    }
    counts = {name: np.bincount(found, minlength=len(EMOTIONS)) for name, found in tallied.items()}
    polar = test.sides != 0
    auc = roc_auc_score(test.sides[polar] > 0, (positive / (positive + negative))[polar])
    return pd.DataFrame({"emotion": EMOTIONS, "side": SIDES, **counts}), float(auc)
