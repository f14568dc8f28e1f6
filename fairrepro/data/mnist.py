"""MNIST (LeCun, Cortes and Burges): the four idx files, gzipped or not, anywhere in a folder."""

import gzip
import hashlib
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fairrepro.errors import InputError
from fairrepro.io.folders import dataset_dir

FILES = [
    f"{split}-{kind}-ubyte"
    for split in ("train", "t10k")
    for kind in ("images-idx3", "labels-idx1")
]
_DOWNLOAD_BYTES = 11_600_000


@dataclass(frozen=True)
class Mnist:
    """The digits. Without `folder` they are downloaded on first use."""

    folder: Path | None = None
    name: str = "MNIST"

    @property
    def download_bytes(self) -> int:
        return 0 if self.folder or holds_mnist(dataset_dir("mnist")) else _DOWNLOAD_BYTES

    @cached_property
    def identity(self) -> dict[str, Any]:
        arrays = self.read()
        digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
        return {"images": len(arrays[1]) + len(arrays[3]), "digest": digest}

    def read(self) -> list[np.ndarray]:
        """Training images (n, 28, 28), training labels, test images and test labels."""
        if self.download_bytes:
            _download(dataset_dir("mnist"))
        folder = self.folder or dataset_dir("mnist")
        arrays = [_read_idx(folder, name) for name in FILES]
        for images, labels in (arrays[:2], arrays[2:]):
            if images.shape != (len(labels), 28, 28) or labels.max() > 9:
                raise InputError(f"The files in {folder} are not 28 x 28 digits with a label each.")
        return arrays


def holds_mnist(folder: Path) -> bool:
    return all(_find(folder, name) for name in FILES)


def _find(folder: Path, name: str) -> Path | None:
    # Some copies spell the name with a dot, and torchvision keeps it two folders down.
    pattern = name.replace("-idx", "[-.]idx")
    patterns = [
        f"{depth}{pattern}{suffix}" for depth in ("", "*/", "*/*/") for suffix in ("", ".gz")
    ]
    return next((path for p in patterns for path in sorted(folder.glob(p)) if path.is_file()), None)


def _read_idx(folder: Path, name: str) -> np.ndarray:
    if (path := _find(folder, name)) is None:
        raise InputError(f"{folder} has no {name}. `fairrepro data mnist` downloads MNIST.")
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        shape = np.frombuffer(content, ">i4", count=content[3], offset=4).tolist()
        values = np.frombuffer(content, np.uint8, offset=4 + 4 * len(shape))
        if content[:3] != b"\0\0\x08" or len(values) != math.prod(shape):
            raise ValueError("its length doesn't match its header")
    except (OSError, EOFError, ValueError, IndexError) as error:
        raise InputError(f"{path} is not a whole idx file: {error}.") from None
    return values.reshape(shape)


def _download(folder: Path) -> None:
    from torchvision.datasets import MNIST

    try:
        MNIST(folder, download=True)
    except RuntimeError as error:
        # torchvision leaves a file that failed its check under its final name.
        for archive in (folder / "MNIST" / "raw").glob("*.gz"):
            archive.unlink()
        raise InputError(f"{error}\nYou can put MNIST's four files in {folder} by hand.") from None


def prepare(folder: Path) -> str:
    """Download the digits if they are absent, and describe the copy."""
    if not holds_mnist(folder):
        _download(folder)
    identity = Mnist(folder).identity
    return f"{identity['images']:,} digits, with digest {identity['digest'][:12]}"
