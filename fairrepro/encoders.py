"""Running an image network over files."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from fairrepro.images import read_image


def encode_images(
    paths: Sequence[Path],
    transform: Callable[[Image.Image], torch.Tensor],
    network: Callable[[torch.Tensor], torch.Tensor],
    *,
    device: str,
    batch_size: int,
) -> np.ndarray:
    """Decode the files on all cores, then return the network's float32 output, one row a file."""
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        pixels = torch.stack(list(pool.map(lambda path: transform(read_image(path)), paths)))
    with torch.inference_mode():
        outputs = [network(batch.to(device)) for batch in pixels.split(batch_size)]
    return torch.cat(outputs).float().cpu().numpy()
