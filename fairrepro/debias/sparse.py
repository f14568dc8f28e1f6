"""A linear layer that skips black pixels.

Seven in eight of Colored MNIST's values are zero, and the first layer is nearly all of the work. A
product with a sparse matrix is a weighted sum of rows, which `embedding_bag` does quickly on a CPU.
"""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.nn import functional


class SparseRows:
    """A batch of flattened images. Two networks that read it share the cost of transposing it."""

    def __init__(self, matrix: sparse.csr_array | sparse.csc_array) -> None:
        self.matrix = matrix

    @cached_property
    def transposed(self) -> "SparseRows":
        # A matrix stored by column has the arrays of its transpose stored by row.
        return SparseRows(self.matrix.tocsc())

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        columns, starts, values = map(
            torch.from_numpy, (self.matrix.indices, self.matrix.indptr, self.matrix.data)
        )
        return functional.embedding_bag(
            columns,
            dense.detach().contiguous(),
            starts,
            mode="sum",
            per_sample_weights=values,
            include_last_offset=True,
        )


def compress(pixels: np.ndarray) -> sparse.csr_array:
    """Images as the rows of a sparse float32 matrix."""
    flat = pixels.reshape(len(pixels), -1)
    width, positions = flat.shape[1], np.flatnonzero(flat != 0)
    starts = positions.searchsorted(width * np.arange(len(flat) + 1)).astype(np.int32)
    values = flat.take(positions).astype(np.float32)
    positions %= width
    return sparse.csr_array((values, positions.astype(np.int32), starts), flat.shape)


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: torch.Tensor, rows: SparseRows) -> torch.Tensor:
        ctx.rows = rows
        return rows @ weight

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return ctx.rows.transposed @ gradient, None


class PixelLinear(nn.Module):
    """`nn.Linear` of `scale` times the flattened pixels, which may be dense or `SparseRows`."""

    def __init__(self, inputs: int, outputs: int, scale: float) -> None:
        super().__init__()
        usual = nn.Linear(inputs, outputs)
        self.weight = nn.Parameter(usual.weight.detach().T.contiguous())
        self.bias = usual.bias
        self.scale = scale

    def forward(self, pixels: torch.Tensor | SparseRows) -> torch.Tensor:
        if isinstance(pixels, SparseRows):
            product = _SparseProduct.apply(self.weight, pixels)
        else:
            product = pixels.flatten(1) @ self.weight
        return torch.add(self.bias, product, alpha=self.scale)
