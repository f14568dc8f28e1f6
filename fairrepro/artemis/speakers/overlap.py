"""pycocoevalcap's scores of the overlap in words between captions and their references."""

import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor import meteor as peer
from pycocoevalcap.rouge.rouge import Rouge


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


class Overlap:
    """METEOR starts Java, and is NaN unless it is asked for."""

    def __init__(self, *, meteor: bool) -> None:
        self.meteor = Meteor() if meteor else None

    def __call__(
        self, captions: Sequence[str], references: Sequence[list[str]]
    ) -> dict[str, float]:
        """The usual scores, over all the captions at once, as CIDEr's weights need."""
        pair = dict(enumerate(references)), {i: [c] for i, c in enumerate(captions)}
        bleu = Bleu().compute_score(*pair, verbose=0)[0]
        return {f"BLEU-{n}": value for n, value in enumerate(bleu, start=1)} | {
            "METEOR": self.meteor.compute_score(*pair)[0] if self.meteor else np.nan,
            "ROUGE-L": Rouge().compute_score(*pair)[0],
            "CIDEr": Cider().compute_score(*pair)[0],
        }
