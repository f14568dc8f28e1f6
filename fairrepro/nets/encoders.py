"""Running an image network over files."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from fairrepro.io.images import read_image
from fairrepro.nets.devices import send
from fairrepro.nets.matmul import fast_linears


def encode_images(
    paths: Sequence[Path],
    transform: Callable[[Image.Image], torch.Tensor],
    network: Callable[[torch.Tensor], torch.Tensor],
    *,
    device: str,
    batch_size: int,
    side: int | None = None,
) -> np.ndarray:
    """Decode the files on all cores, then return the network's float32 output, one row a file.

    `side` is what `transform` resizes to. With it, large photographs are decoded faster.
    """
    with (
        ThreadPoolExecutor(torch.get_num_threads()) as pool,
        torch.inference_mode(),
        fast_linears(device),
    ):
        decoded = pool.map(lambda path: transform(read_image(path, side=side)), paths)
        # A GPU works while the rest are decoded. On a CPU the two would compete.
        ready = iter(list(decoded)) if device == "cpu" else decoded
        outputs = []
        while batch := list(islice(ready, batch_size)):
            outputs.append(network(send(torch.stack(batch), device)))
    return torch.cat(outputs).float().cpu().numpy()
