"""Scoring captions with pycocoevalcap. Texts are already tokenised, by `words.tokenise`."""

import shutil
import subprocess
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor import meteor as peer
from pycocoevalcap.rouge.rouge import Rouge
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

#: For scores by emotion, each painting's references are repeated or sampled to this many.
_PER_EMOTION = 5
#: From a table of `image` and `emotion` to a caption for each row.
Describe = Callable[[pd.DataFrame], Sequence[str]]


def has_java() -> bool:
    """macOS has a `java` command even without Java, so it must be tried."""
    java = shutil.which("java")
    return (
        java is not None
        and not subprocess.run([java, "-version"], capture_output=True, check=False).returncode
    )


class Meteor(peer.Meteor):
    """pycocoevalcap's, with Java in English: METEOR can't read its numbers with a decimal comma."""

    def __init__(self) -> None:
        java = ["java", "-Duser.language=en", "-Duser.country=US", "-Xmx2G"]
        self.meteor_p = subprocess.Popen(
            [*java, "-jar", peer.METEOR_JAR, "-", "-", "-stdio", "-l", "en", "-norm"],
            cwd=Path(peer.__file__).parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        # A failed score leaves the lock held, and the destructor would wait on a plain one.
        self.lock = threading.RLock()


class Scorer:
    """`training` teaches a classifier to tell a caption's emotion. METEOR starts Java."""

    def __init__(self, training: pd.DataFrame, *, meteor: bool) -> None:
        words = TfidfVectorizer(ngram_range=(1, 2), analyzer="word", token_pattern=r"\S+")
        self.classifier = make_pipeline(words, SGDClassifier(alpha=1e-5, random_state=0))
        self.classifier.fit(training["text"], training["emotion"].astype(str))
        self.meteor = Meteor() if meteor else None

    def overlap(self, captions: Sequence[str], references: Sequence[list[str]]) -> dict[str, float]:
        """The usual scores, over all the captions at once, as CIDEr's weights need."""
        pair: tuple[Any, Any] = (
            dict(enumerate(references)),
            {i: [c] for i, c in enumerate(captions)},
        )
        bleu = Bleu().compute_score(*pair, verbose=0)[0]
        return {f"BLEU-{n}": value for n, value in enumerate(bleu, start=1)} | {
            "METEOR": self.meteor.compute_score(*pair)[0] if self.meteor else np.nan,
            "ROUGE-L": Rouge().compute_score(*pair)[0],
            "CIDEr": Cider().compute_score(*pair)[0],
        }

    def evaluate(self, describe: Describe, test: pd.DataFrame) -> list[dict[str, Any]]:
        """A row of scores against `all` the references and against `one`, and a row an emotion."""
        votes = test.groupby(["image", "emotion"], observed=False).size().unstack()
        top = votes.max(axis=1)
        commonest = pd.Categorical(votes.idxmax(axis=1), test["emotion"].cat.categories)
        captions = np.array(describe(pd.DataFrame({"image": votes.index, "emotion": commonest})))
        clear = (
            (votes.eq(top, axis=0).sum(axis=1) == 1) & (2 * top >= votes.sum(axis=1))
        ).to_numpy()
        aligned = pd.Series(self.classifier.predict(captions) == commonest.astype(str))[
            clear
        ].mean()
        references = _references(test)
        facts = {
            "paintings": len(captions),
            "alignment": aligned,
            "distinct": len(set(captions)) / len(captions),
        }
        rows = [
            {"references": name} | facts | self.overlap(captions.tolist(), chosen)
            for name, chosen in (("all", references), ("one", [texts[:1] for texts in references]))
        ]
        for emotion, own in test.groupby("emotion", observed=True):
            asked = own.drop_duplicates("image").sort_values("image")
            five = [np.resize(texts, _PER_EMOTION).tolist() for texts in _references(own)]
            rows.append(
                {"references": emotion, "paintings": len(asked)}
                | self.overlap(describe(asked), five)
            )
        return rows


def _references(rows: pd.DataFrame) -> list[list[str]]:
    """Each painting's captions, shuffled the same way for every speaker."""
    return list(rows.sample(frac=1, random_state=0).groupby("image")["text"].agg(list))
