"""Exact nearest neighbours by Euclidean distance, in tiles that fit in memory."""

import numpy as np
import torch

from fairrepro.errors import InputError
from fairrepro.nets.matmul import linear

_TILE = 2000


def nearest(
    features: np.ndarray, count: int, queries: np.ndarray | None = None, device: str = "cpu"
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `features` nearest to each query, closest first, and their distances.

    Without `queries`, each row's nearest others. A tile then serves both its rows and its columns.
    """
    within = queries is None
    rows = features if queries is None else queries
    if count > len(features) - within:
        raise InputError(f"{count} neighbours need more than {len(features)} paintings.")
    # Near the origin, float32 keeps more of the difference between two squared lengths.
    centre = features.mean(axis=0, dtype=float).astype(np.float32)
    best = torch.full((len(rows), count), torch.inf, device=device)
    found = torch.zeros(len(rows), count, dtype=torch.long, device=device)

    def tile(source: np.ndarray, start: int) -> tuple[torch.Tensor, torch.Tensor]:
        block = torch.from_numpy(source[start : start + _TILE] - centre).to(device, torch.float32)
        return block, block.norm(dim=1).square()

    def offer(squares: torch.Tensor, start: int, offset: int) -> None:
        part = slice(start, start + len(squares))
        values, columns = squares.topk(min(count, squares.shape[1]), largest=False, sorted=False)
        best[part], kept = torch.cat([best[part], values], dim=1).topk(count, largest=False)
        found[part] = torch.cat([found[part], columns + offset], dim=1).gather(1, kept)

    for down in range(0, len(rows), _TILE):
        left, left_squares = tile(rows, down)
        left *= -2
        for across in range(down if within else 0, len(features), _TILE):
            right, right_squares = tile(features, across)
            squares = linear(left, right, right_squares).add_(left_squares[:, None])
            if within and across == down:
                squares.fill_diagonal_(torch.inf)
            elif within:
                offer(squares.T.contiguous(), across, down)
            offer(squares, down, across)
    return found.cpu().numpy(), best.clamp(min=0).sqrt().cpu().numpy()
