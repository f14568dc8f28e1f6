"""Images decoded once into a memory-mapped array, which training runs and workers share."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

from fairrepro.data.labelled import LabelledImages
from fairrepro.embeddings import REVISION
from fairrepro.files import atomic_write, value_digest
from fairrepro.images import read_image
from fairrepro.locations import cache_dir


def square_pixels(image: Image.Image, side: int) -> np.ndarray:
    """The image squeezed to a square, as bytes of shape (3, side, side)."""
    return np.asarray(image.resize((side, side), Image.Resampling.BILINEAR)).transpose(2, 0, 1)


def image_stack(sources: Sequence[LabelledImages], side: int) -> np.ndarray:
    """Bytes of shape (images, 3, side, side), read from disk as they are needed."""
    files = [path for images in sources for path in images.paths]
    digests = [digest for images in sources for digest in images.digests]
    path = cache_dir() / "stacks" / f"{value_digest([REVISION, digests, side])[:24]}.npy"
    if not path.exists():
        with atomic_write(path) as scratch, ThreadPoolExecutor() as pool:
            stack = np.lib.format.open_memmap(scratch, "w+", np.uint8, (len(files), 3, side, side))
            decoded = pool.map(lambda file: square_pixels(read_image(file), side), files)
            for position, pixels in enumerate(decoded):
                stack[position] = pixels
            stack.flush()
            del stack
    return np.asarray(np.load(path, mmap_mode="r"))
