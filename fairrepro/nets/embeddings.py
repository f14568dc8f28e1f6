"""A resumable cache of image embeddings, keyed by weights, code and image content."""

import io
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from fairrepro.data.batching import chunks
from fairrepro.errors import InputError
from fairrepro.io.files import atomic_write, value_digest
from fairrepro.io.folders import cache_dir
from fairrepro.run.code import code_of

SHARD_SIZE = 128
#: What is embedded: an image's file, or a prompt.
Input = TypeVar("Input", Path, str)


class EmbeddingCache:
    """The embeddings of one encoder, which its `identity` and its `makers`' code decide.

    Each shard is written once, under a name of its own, so that runs can share the folder and a
    killed run loses one shard at most.
    """

    def __init__(self, identity: Mapping[str, object], *makers: object) -> None:
        key = [identity, code_of(EmbeddingCache, *makers)]
        self.folder = cache_dir() / "embeddings" / value_digest(key)[:24]
        self._vectors: dict[str, np.ndarray] = {}
        self._shards_read: set[Path] = set()

    def holds(self, digests: Sequence[str]) -> np.ndarray:
        """Whether each image, given by the digest of its file, is already embedded."""
        for shard in sorted(set(self.folder.glob("*.npz")) - self._shards_read):
            self._vectors.update(_read_shard(shard))
            self._shards_read.add(shard)
        return np.array([digest in self._vectors for digest in digests], dtype=bool)

    def embed(
        self,
        paths: Sequence[Input],
        digests: Sequence[str],
        encode: Callable[[Sequence[Input]], np.ndarray],
    ) -> np.ndarray:
        """Return one row an image, calling `encode` once for each new content."""
        held = self.holds(digests)
        new = list(
            {d: p for d, p, known in zip(digests, paths, held, strict=True) if not known}.items()
        )
        with tqdm(total=len(new), desc="Embedding", unit="image", delay=5, mininterval=5) as bar:
            for shard in map(dict, chunks(new, SHARD_SIZE)):
                self._store(shard, encode(list(shard.values())))
                bar.update(len(shard))
        return np.stack([self._vectors[digest] for digest in digests])

    def _store(self, images: dict[str, Input], vectors: np.ndarray) -> None:
        for path, vector in zip(images.values(), vectors, strict=True):
            if not np.isfinite(vector).all():
                raise InputError(f"The embedding of {path} is not finite. Are the weights damaged?")
        shard = self.folder / f"{uuid.uuid4().hex}.npz"
        with atomic_write(shard) as scratch, scratch.open("wb") as file:
            np.savez(file, digests=list(images), vectors=vectors)
        self._vectors.update(zip(images, vectors, strict=True))
        self._shards_read.add(shard)


def _read_shard(shard: Path) -> dict[str, np.ndarray]:
    """A damaged shard, which its checksums give away, is dropped: its images are embedded again."""
    try:
        content = shard.read_bytes()
    except FileNotFoundError:  # Another run has just dropped it.
        return {}
    try:
        with np.load(io.BytesIO(content)) as stored:
            return dict(zip(stored["digests"].tolist(), stored["vectors"], strict=True))
    except Exception:  # NumPy and zipfile raise many kinds.
        shard.unlink(missing_ok=True)
        return {}
