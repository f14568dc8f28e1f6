"""The training images that least resemble their class, and words for what the others share."""

import re

import numpy as np
import pandas as pd
from scipy import special

from fairrepro.io.files import value_digest
from fairrepro.nets.embeddings import EmbeddingCache
from fairrepro.nets.frozen import FrozenClip

#: A class's suspects are this share of it, and its typical images the half at the other end.
SUSPECT_SHARE = 0.1
_FEWEST_SUSPECTS = 5
_MOST_HINTS = 5
#: A word that fits no image of a class can still fit some a little less badly than others.
_FITTING_WORDS = 20
#: The chance that some word stands out in a class whose suspects are like its other images.
_FALSE_HINTS = 0.05


def rank_suspects(images: pd.DataFrame, logits: np.ndarray) -> pd.DataFrame:
    """Rank each class's images from the least like it, by logits of a head that didn't see them.

    Ranked all together, the smallest or hardest class would fill the top of the list.
    """
    rows, target = np.arange(len(images)), images["truth"].cat.codes.to_numpy()
    rivals = logits.copy()
    rivals[rows, target] = -np.inf
    # Unlike probabilities, log odds don't all round to 1.
    odds = logits[rows, target] - special.logsumexp(rivals, axis=1)
    table = images[["file", "truth", "group"]].assign(
        probability=special.expit(odds).astype(np.float32),
        rival=pd.Categorical.from_codes(rivals.argmax(axis=1), dtype=images["truth"].dtype),
    )
    table = table.iloc[np.argsort(odds, kind="stable")]
    table.insert(2, "rank", table.groupby("truth", observed=True).cumcount() + 1)
    return table.sort_values(["truth", "rank"])


def embed_words(clip: FrozenClip, words: list[str], device: str) -> np.ndarray:
    """One unit vector a word, from the cache where it has them."""
    from fairrepro.nets.open_clip.model import load_clip

    prompts = [f"a photo of {word}" for word in words]
    return EmbeddingCache(clip.identity, embed_words).embed(
        prompts,
        [value_digest(prompt) for prompt in prompts],
        lambda new: load_clip(clip.checkpoint, device).encode_prompts(new),
    )


def find_hints(suspects: pd.DataFrame, likeness: pd.DataFrame) -> pd.DataFrame:
    """For each class, the words that fit its typical images better than its suspects.

    `likeness` has a row an image and a column a word. A word must also be among those that fit
    the typical images best, must not be in the class's name, and must be clear of noise.
    """
    from scipy.stats import ttest_ind

    rows = []
    for name, members in suspects.groupby("truth", observed=True):
        count = max(_FEWEST_SUSPECTS, round(SUSPECT_SHARE * len(members)))
        if len(members) < 2 * count:
            continue
        odd = likeness.loc[members.index[:count]]
        typical = likeness.loc[members.index[len(members) // 2 :]]
        p_values = ttest_ind(typical, odd, equal_var=False, alternative="greater").pvalue
        own_words = set(re.findall(r"[^\W_]+", str(name).lower()))
        telling = (
            (p_values < _FALSE_HINTS / likeness.shape[1])
            & (typical.mean().rank(ascending=False) <= _FITTING_WORDS)
            & ~likeness.columns.isin(own_words)
        )
        leads = (typical.mean() - odd.mean())[telling].nlargest(_MOST_HINTS)
        rows += [(name, word, lead) for word, lead in leads.items()]
    return pd.DataFrame(rows, columns=["truth", "word", "lead"])
