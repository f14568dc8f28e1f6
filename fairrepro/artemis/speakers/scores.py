"""Scoring a speaker's captions. Texts are already tokenised, by `words.tokenise`."""

import shutil
import subprocess
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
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


class Scorer:
    """`training` teaches a classifier to tell a caption's emotion. METEOR starts Java."""

    def __init__(self, training: pd.DataFrame, *, meteor: bool) -> None:
        # Imported late, as the rest of the chapter runs without pycocoevalcap's 100 MB.
        from fairrepro.artemis.speakers.overlap import Overlap

        words = TfidfVectorizer(ngram_range=(1, 2), analyzer="word", token_pattern=r"\S+")
        self.classifier = make_pipeline(words, SGDClassifier(alpha=1e-5, random_state=0))
        self.classifier.fit(training["text"], training["emotion"].astype(str))
        self.overlap = Overlap(meteor=meteor)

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
