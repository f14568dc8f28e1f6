"""The paper's way from a file to a network's input."""

from pathlib import Path

import numpy as np
import torch

from fairrepro.io.images import read_image


def paper_pixels(path: Path, side: int) -> torch.Tensor:
    """The top-left square, resized by area and scaled to 0 to 1, with no normalisation.

    As in the authors' OpenCV, transparency is dropped, which shows whatever colour lies under it.
    """
    image = read_image(path, drop_alpha=True)
    extent = min(image.size)
    square = torch.tensor(np.asarray(image)[:extent, :extent]).permute(2, 0, 1).float()
    shares = _overlaps(extent, side)
    return (shares @ square @ shares.T).round() / 255


def _overlaps(source: int, target: int) -> torch.Tensor:
    """The share of each new pixel that each old pixel covers. Pillow's box filter rounds it."""
    edges = torch.linspace(0, source, target + 1, dtype=torch.float64)
    covered = (edges[:, None] - torch.arange(source)).clamp(0, 1)
    return (covered.diff(dim=0) * target / source).float()
