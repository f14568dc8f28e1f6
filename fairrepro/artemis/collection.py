"""The answers of a contrastive collection, in a file with `Contrastive.csv`'s columns."""

import csv
import io
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fairrepro.artemis.annotations import ANCHOR, NO_IMAGE, read_answers
from fairrepro.artemis.emotions import NEGATIVE, POSITIVE
from fairrepro.data.labelled import LabelledImages
from fairrepro.data.wikiart import KEY
from fairrepro.errors import InputError
from fairrepro.io.files import atomic_write, writing_in
from fairrepro.io.sheets import read_text
from fairrepro.io.tables import defuse

COLUMNS = ["emotion", "utterance", *KEY, *ANCHOR, "repetition"]
MAX_CHARACTERS = 2000


@dataclass(frozen=True)
class Painting:
    art_style: str
    painting: str
    path: Path

    @property
    def key(self) -> tuple[str, str]:
        return self.art_style, self.painting


@dataclass(frozen=True)
class Query:
    """A one-sided painting, and the similar ones among which to look for its opposite."""

    painting: Painting
    positive: bool
    neighbours: Sequence[Painting]

    @property
    def opposites(self) -> list[str]:
        return NEGATIVE if self.positive else POSITIVE


def make_queries(paintings: LabelledImages, near: np.ndarray, scores: pd.DataFrame) -> list[Query]:
    """A query for each biased painting. `near` holds each one's neighbours, by position."""
    table = paintings.labels[KEY].merge(scores, how="left")
    known = [
        Painting(row.art_style, row.painting, path)
        for row, path in zip(table.itertuples(), paintings.paths, strict=True)
    ]
    return [
        Query(known[row.Index], row.score > 0, [known[other] for other in near[row.Index]])
        for row in table[table["biased"].eq(True)].itertuples()
    ]


class Collection:
    """Asks each query in turn, `rounds` times. The file is the only state, so a restart is safe."""

    def __init__(self, queries: Sequence[Query], path: Path | str, rounds: int = 5) -> None:
        self.queries, self.path, self.rounds = queries, Path(path), rounds
        self._asked: Counter[tuple[str, ...]] = Counter()
        self._chosen: Counter[tuple[str, ...]] = Counter()
        lines = read_text(self.path).strip().splitlines() if self.path.exists() else []
        if lines and lines[0].strip() != ",".join(COLUMNS):
            raise InputError(
                f"Can't add to {self.path}: its first line must be {','.join(COLUMNS)}."
            )
        if len(lines) > 1:
            answers = read_answers(self.path)
            self._asked.update(answers[ANCHOR].itertuples(index=False, name=None))
            self._chosen.update(answers[KEY].itertuples(index=False, name=None))

    @property
    def answered(self) -> int:
        return sum(min(self._asked[query.painting.key], self.rounds) for query in self.queries)

    @property
    def current(self) -> Query | None:
        """The first query with the fewest answers, or None when all have enough."""
        open_queries = (q for q in self.queries if self._asked[q.painting.key] < self.rounds)
        return min(open_queries, key=lambda query: self._asked[query.painting.key], default=None)

    def answer(self, query: Query, choice: Painting | None, emotion: str | None, text: str) -> None:
        """Record a neighbour, the opposite emotion that it gives, and why."""
        text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
        if choice not in query.neighbours or choice is None:
            raise InputError("Choose one of the paintings.")
        if emotion not in query.opposites or emotion is None:
            raise InputError(f"Choose one of: {', '.join(query.opposites)}.")
        if not 0 < len(text) <= MAX_CHARACTERS:
            raise InputError(f"Explain your choice, in at most {MAX_CHARACTERS:,} characters.")
        self._append(query, emotion, text, choice.key)

    def decline(self, query: Query) -> None:
        """Record that no neighbour gives the opposite emotion."""
        self._append(query, "", "", ("", NO_IMAGE))

    def _append(self, query: Query, emotion: str, text: str, chosen: tuple[str, str]) -> None:
        row = [emotion, text, *chosen, *query.painting.key, self._chosen[chosen] + 1]
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if self.path.exists():
            _save_as_utf8(self.path)
        with writing_in(self.path.parent), self.path.open("a+b") as file:
            lines = io.StringIO()
            writer = csv.writer(lines, lineterminator="\n")
            if not file.tell():
                writer.writerow(COLUMNS)
            elif file.seek(-1, os.SEEK_END) and file.read(1) != b"\n":
                lines.write("\n")
            writer.writerow(map(defuse, row))
            file.write(lines.getvalue().encode())
            file.flush()
            os.fsync(file.fileno())
        self._asked[query.painting.key] += 1
        self._chosen[chosen] += 1


def _save_as_utf8(path: Path) -> None:
    """A spreadsheet may have saved the answers in another encoding, and a file can't mix two."""
    try:
        path.read_bytes().decode()
    except UnicodeDecodeError:
        with atomic_write(path) as scratch:
            scratch.write_text(read_text(path), encoding="utf-8-sig")
