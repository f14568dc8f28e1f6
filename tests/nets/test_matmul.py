import pytest
import torch
from torch.nn import functional

from fairrepro.nets import matmul


@pytest.mark.parametrize("shape", [(200, 7), (3, 50, 7), (5, 7)])
@pytest.mark.parametrize("bias", [True, False])
def test_values_and_gradients_match_an_ordinary_layer(monkeypatch, shape, bias):
    monkeypatch.setattr(matmul, "_WIDE_VECTORS", True)
    layer, rows = (
        torch.nn.Linear(7, 4, bias),
        torch.randn(shape[::-1]).permute(*range(len(shape))[::-1]),
    )
    with matmul.fast_linears("cpu"):
        ours = layer(rows)
    expected = functional.linear(rows, layer.weight, layer.bias)
    torch.testing.assert_close(ours, expected)
    gradients = (
        torch.autograd.grad(result.square().mean(), layer.weight) for result in (ours, expected)
    )
    torch.testing.assert_close(*gradients)
