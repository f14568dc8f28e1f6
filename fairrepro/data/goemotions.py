"""GoEmotions (Demszky et al., 2020; Apache 2.0): Reddit comments, labelled by raters."""

import csv
import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from fairrepro.errors import InputError
from fairrepro.io.downloads import Remote
from fairrepro.io.files import file_digest, value_digest
from fairrepro.io.folders import dataset_dir
from fairrepro.io.sheets import read_text

EMOTIONS = [
    "admiration",
    "amusement",
    "anger",
    "annoyance",
    "approval",
    "caring",
    "confusion",
    "curiosity",
    "desire",
    "disappointment",
    "disapproval",
    "disgust",
    "embarrassment",
    "excitement",
    "fear",
    "gratitude",
    "grief",
    "joy",
    "love",
    "nervousness",
    "optimism",
    "pride",
    "realization",
    "relief",
    "remorse",
    "sadness",
    "surprise",
    "neutral",
]
_ROOT = (
    "https://raw.githubusercontent.com/Vision-CAIR/artemis-v2/"
    "c3128d4abc608ba384961eb229eb983fec70e435/extended_emotions/data"
)
REMOTES = {
    "train": Remote(
        f"{_ROOT}/train.tsv",
        3519053,
        "1c254a142be5c00e80d819b9ae1bbd36d94b2eeb8f4b1271846508d57e57d9c5",
    ),
    "test": Remote(
        f"{_ROOT}/test.tsv",
        436706,
        "0587b2dd8b27b97352adbfc3fb083d46005c8946657fdc2b1ca8b1cc7f1f8be4",
    ),
}


@dataclass(frozen=True)
class GoEmotions:
    """Without `folder`, the files are downloaded on first use."""

    folder: Path | None = None
    name: str = "GoEmotions"

    @property
    def download_bytes(self) -> int:
        root = dataset_dir("goemotions")
        absent = [remote for remote in REMOTES.values() if not remote.path_in(root).exists()]
        return 0 if self.folder else sum(remote.size for remote in absent)

    @cached_property
    def identity(self) -> dict[str, str]:
        return {"digest": value_digest([file_digest(self._path(split)) for split in REMOTES])}

    def read(self, split: str) -> tuple[list[str], np.ndarray]:
        """The comments, and a row of 28 truth values for each."""
        path, texts, labels = self._path(split), [], []
        reader = csv.reader(io.StringIO(read_text(path)), delimiter="\t")
        for row in filter(any, reader):
            try:
                numbers = [int(number) for number in row[1].split(",")]
                labels.append(np.eye(len(EMOTIONS), dtype=bool)[numbers].any(axis=0))
            except (IndexError, ValueError):
                raise InputError(
                    f"{path}, line {reader.line_num}: expected text, a tab and labels below 28."
                ) from None
            texts.append(row[0])
        return texts, np.array(labels)

    def _path(self, split: str) -> Path:
        remote = REMOTES[split]
        return (
            remote.path_in(self.folder) if self.folder else remote.fetch(dataset_dir("goemotions"))
        )


def prepare(folder: Path) -> str:
    """Download the comments if they are absent, and check their digests."""
    for remote in REMOTES.values():
        remote.fetch(folder)
    counts = (f"{len(GoEmotions(folder).read(split)[0]):,} {split}" for split in REMOTES)
    return f"{' and '.join(counts)} comments"
