"""Images decoded once into a memory-mapped array, which training runs and workers share."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from PIL import Image

from fairrepro.data.batching import chunks
from fairrepro.data.labelled import LabelledImages
from fairrepro.io.files import atomic_write, value_digest
from fairrepro.io.folders import cache_dir
from fairrepro.io.images import read_image
from fairrepro.run.code import code_of

_FILES_AT_ONCE = 1024


def square_pixels(image: Image.Image, side: int) -> np.ndarray:
    """The image squeezed to a square, as bytes of shape (3, side, side)."""
    return np.asarray(image.resize((side, side), Image.Resampling.BILINEAR)).transpose(2, 0, 1)


def image_stack(sources: Sequence[LabelledImages], side: int) -> np.ndarray:
    """Bytes of shape (images, 3, side, side), read from disk as they are needed."""
    files = [path for images in sources for path in images.paths]
    digests = [digest for images in sources for digest in images.digests]

    def read(file: Path) -> np.ndarray:
        return square_pixels(read_image(file, side=side), side)

    def decode() -> Iterator[np.ndarray]:
        with ThreadPoolExecutor() as pool:
            for part in chunks(files, _FILES_AT_ONCE):
                yield from pool.map(read, part)

    return cached_stack([digests, side], len(files), decode)


def cached_stack(
    key: list[Any], count: int, rows: Callable[[], Iterator[np.ndarray]]
) -> np.ndarray:
    """The `count` arrays that `rows` yields, as one on disk. `key` and its code decide them."""
    path = cache_dir() / "stacks" / f"{value_digest([code_of(cached_stack, rows), *key])[:24]}.npy"
    if not _is_whole(path, count):
        with atomic_write(path) as scratch, scratch.open("wb") as file:
            for position, row in enumerate(rows()):
                if not position:
                    header = {
                        "descr": row.dtype.str,
                        "fortran_order": False,
                        "shape": (count, *row.shape),
                    }
                    np.lib.format.write_array_header_1_0(file, header)
                file.write(row.tobytes())
    return np.asarray(np.load(path, mmap_mode="r"))


def _is_whole(path: Path, count: int) -> bool:
    """By its header and length. A checksum would mean reading gigabytes at every start."""
    try:
        stack = np.lib.format.open_memmap(path, mode="r")
    except (FileNotFoundError, ValueError, SyntaxError, TokenError):
        return False
    return stack.shape[:1] == (count,) and stack.offset + stack.nbytes == path.stat().st_size
