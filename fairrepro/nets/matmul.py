"""Large matrix products at the full speed of an AVX-512 processor.

PyTorch gives products to MKL, which uses half of the vector width on AMD's processors, and
convolutions to oneDNN, which uses all of it. A product is a convolution with a 1 × 1 kernel.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_WIDE_VECTORS = torch.backends.cpu.get_cpu_capability() == "AVX512"
#: With fewer rows, rearranging the weights costs more than it saves.
_FEWEST_ROWS = 128


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`functional.linear`, with the same float32 arithmetic in another order."""
    rows = input.shape[:-1].numel()
    suits = input.is_cpu and input.dtype == torch.float32 and weight.ndim == 2
    if not (_WIDE_VECTORS and suits and rows >= _FEWEST_ROWS):
        return functional.linear(input, weight, bias)
    column = input.reshape(1, rows, 1, -1).permute(0, 3, 1, 2)
    # The dilation changes nothing, except that oneDNN is then chosen on a single thread too.
    result = functional.conv2d(column, weight[..., None, None], bias, dilation=2)
    return result.permute(0, 2, 3, 1).reshape(*input.shape[:-1], -1)


def fast_linears(device: str | torch.device) -> AbstractContextManager[Any]:
    """Within this, every linear layer goes through `linear`."""
    return _Redirect() if _WIDE_VECTORS and str(device) == "cpu" else nullcontext()


class _Redirect(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        return (linear if func is functional.linear else func)(*args, **kwargs or {})
