"""What to ask an annotator next, and which answers to take."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fairrepro.artemis.answers import NO_ANCHOR, NO_PAINTING, Answer, AnswersFile, Key
from fairrepro.artemis.emotions import EMOTIONS, NEGATIVE, POSITIVE
from fairrepro.artemis.gallery import Gallery, Painting, loose
from fairrepro.artemis.labels import Reading, emotional_scores
from fairrepro.data.wikiart import KEY
from fairrepro.errors import InputError

MAX_CHARACTERS = 2000
#: Unicode's classes of control characters, half pairs, and breaks of a line or paragraph.
_BREAKS = ("Cc", "Cs", "Zl", "Zp")


@dataclass(frozen=True)
class Query:
    """A one-sided painting, and the similar ones among which to look for its opposite.

    In the first round it has neither a side nor neighbours, and is itself what is asked about.
    """

    painting: Painting
    positive: bool | None = None
    neighbours: tuple[Painting, ...] = ()

    @property
    def is_first_round(self) -> bool:
        return self.positive is None

    @property
    def emotions(self) -> list[str]:
        """Those that an answer can give."""
        if self.is_first_round:
            return EMOTIONS
        return NEGATIVE if self.positive else POSITIVE


class Collection:
    """Asks for a label of each painting that has none, then each one-sided one `rounds` times.

    The file is the only state, so a restart is safe.
    """

    def __init__(
        self,
        gallery: Gallery,
        path: Path | str,
        rounds: int = 5,
        reading: Reading = "all labels",
        threshold: float = 0.3,
    ) -> None:
        if not isinstance(rounds, int) or rounds < 0:
            raise InputError(f"rounds can't be {rounds!r}: it must be a whole number from 0.")
        self.gallery, self.file, self.rounds = gallery, AnswersFile(path), rounds
        self._reading, self._threshold = reading, threshold
        keys = [painting.key for painting in gallery.paintings]
        self._names = pd.DataFrame(keys, columns=KEY)
        self._positions = {loose(key): position for position, key in enumerate(keys)}
        self._reload()

    def _reload(self) -> None:
        self.answers = self.file.read()
        counts = self.gallery.counts.copy()
        self._asked: Counter[int | None] = Counter()
        for answer in self.answers:
            if answer.anchor != NO_ANCHOR:
                self._asked[self._position(answer.anchor)] += 1
            elif (position := self._position(answer.painting)) is not None:
                counts[position, EMOTIONS.index(answer.emotion)] += 1
        labelled = self._names.join(pd.DataFrame(counts, columns=EMOTIONS))
        scores = emotional_scores(labelled, self._reading, self._threshold)
        self._unlabelled = np.flatnonzero(~counts.any(axis=1))
        #: Whether each one-sided painting is positive. A painting on its own has no opposite.
        self._sides: dict[int, bool] = (
            (scores.loc[scores["biased"], "score"] > 0).to_dict() if len(counts) > 1 else {}
        )

    def _position(self, key: Key) -> int | None:
        return self._positions.get(loose(key))

    def find(self, key: Key) -> Painting | None:
        """The painting that an answer names, if it is in the gallery."""
        position = self._position(key)
        return None if position is None else self.gallery.paintings[position]

    @property
    def progress(self) -> tuple[int, int]:
        """How many questions are answered, and how many there are, of the kind now being asked."""
        if len(self._unlabelled):
            total = int(np.sum(~self.gallery.counts.any(axis=1)))
            return total - len(self._unlabelled), total
        answered = sum(min(self._asked[position], self.rounds) for position in self._sides)
        return answered, len(self._sides) * self.rounds

    @property
    def current(self) -> Query | None:
        """An unlabelled painting, or the first query with the fewest answers. None at the end."""
        if len(self._unlabelled):
            return Query(self.gallery.paintings[self._unlabelled[0]])
        position = min(self._sides, key=self._asked.__getitem__, default=None)
        if position is None or self._asked[position] >= self.rounds:
            return None
        return self._query(position, self._sides[position])

    def query_of(self, answer: Answer) -> Query | None:
        """The query that was answered so, or None if its paintings or its side aren't known."""
        chosen = self.find(answer.painting)
        if answer.anchor == NO_ANCHOR:
            return Query(chosen) if chosen else None
        if (position := self._position(answer.anchor)) is None:
            return None
        if answer.painting == NO_PAINTING:
            return self._query(position, self._sides[position]) if position in self._sides else None
        # The labels and the neighbours may have changed since.
        return self._query(position, answer.emotion in NEGATIVE, [chosen]) if chosen else None

    def _query(self, position: int, positive: bool, needed: Sequence[Painting] = ()) -> Query:
        paintings = self.gallery.paintings
        near = [paintings[other] for other in self.gallery.neighbours[position]]
        absent = [painting for painting in needed if painting not in near]
        return Query(paintings[position], positive, (*near[: len(near) - len(absent)], *absent))

    def answer(
        self,
        query: Query,
        choice: Painting | None,
        emotion: str | None,
        text: str,
        replacing: Answer | None = None,
    ) -> None:
        """Record the emotion that a painting gives, and why. The first round has no `choice`."""
        if query.is_first_round:
            chosen, anchor = query.painting.key, NO_ANCHOR
        elif choice is not None and choice in query.neighbours:
            chosen, anchor = choice.key, query.painting.key
        else:
            raise InputError("Choose one of the paintings.")
        if emotion is None or emotion not in query.emotions:
            raise InputError(f"Choose one of: {', '.join(query.emotions)}.")
        if not any(character.isprintable() and not character.isspace() for character in text):
            raise InputError("Say what makes you feel this way.")
        self._save(Answer(emotion, _one_line(text), chosen, anchor), replacing)

    def decline(self, query: Query, text: str = "", replacing: Answer | None = None) -> None:
        """Record that no neighbour gives the opposite emotion. Any text is kept with that."""
        self._save(Answer("", _one_line(text), NO_PAINTING, query.painting.key), replacing)

    def _save(self, answer: Answer, replacing: Answer | None) -> None:
        if replacing:
            self.file.replace(replacing, answer)
        else:
            self.file.append(answer)
        self._reload()


def _one_line(text: str) -> str:
    """The text as typed, with a space for each break. Joiners and direction marks are spelling."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"Use at most {MAX_CHARACTERS:,} characters. This has {len(text):,}.")
    spaced = (" " if unicodedata.category(each) in _BREAKS else each for each in text)
    return "".join(spaced).strip()
