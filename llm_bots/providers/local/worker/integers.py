"""Multiplies by a matrix of weights in 8 bits."""

import math
from functools import cache
from typing import Any

import torch

# Intel's and AMD's kernels. Elsewhere the same whole numbers are multiplied as floats.
HAS_KERNELS = "fbgemm" in torch.backends.quantized.supported_engines
if HAS_KERNELS:
    torch.backends.quantized.engine = "fbgemm"
# Inputs keep 7 bits, as a processor without VNNI adds two products in 16.
_LARGEST_WEIGHT, _LARGEST_INPUT = 127, 63
_ROWS_AT_ONCE = 64
# Sums of whole numbers up to this are exact as floats, in whatever order they are added.
_EXACT = 2**24


class IntegerLinear:
    """Is a linear layer in whole numbers, so that no row's result depends on those beside it.

    Inputs and weights are both rotated first. That leaves their product as it is, and spreads the
    few huge inputs that would round all others to 0 (Ashkboos et al., 2024, "QuaRot").
    """

    def __init__(self, weight: Any, bias: Any) -> None:
        self._bias = None if bias is None else bias.detach().float()
        self._weight = torch.empty(weight.shape, dtype=torch.int8)
        self._scales = torch.empty(len(weight))
        for first in range(0, len(weight), _ROWS_AT_ONCE):
            part = slice(first, first + _ROWS_AT_ONCE)
            rows, unit = _rotated(weight[part].float())
            self._weight[part], step = _rounded(rows, _LARGEST_WEIGHT)
            self._scales[part] = (unit * step).flatten()
        if HAS_KERNELS:
            whole = torch._make_per_tensor_quantized_tensor(self._weight, 1.0, 0)
            self._weight = torch.ops.quantized.linear_prepack(whole, None)

    def __call__(self, inputs: Any) -> Any:
        given = inputs.reshape(-1, inputs.shape[-1])
        rotated, unit = _rotated(given)
        rows, step = _rounded(rotated, _LARGEST_INPUT)
        product = self._times(rows).mul_(step)
        # A text's first token is such a row, and all later ones lean on it. It gets 14 bits.
        lopsided = _largest(given)[:, 0] > 0.8 * torch.linalg.vector_norm(given, dim=1)
        if lopsided.any():
            lost = rotated[lopsided] - rows[lopsided] * step[lopsided]
            rows, step = _rounded(lost, _LARGEST_INPUT)
            product[lopsided] += self._times(rows).mul_(step)
        product.mul_(unit).mul_(self._scales)
        if self._bias is not None:
            product += self._bias
        return product.view(*inputs.shape[:-1], -1)

    def _times(self, rows: Any) -> Any:
        if isinstance(self._weight, torch.Tensor):
            return torch.cat([rows @ part.float().T for part in self._weight.split(512)], 1)
        multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        return multiply(rows, 1.0, _LARGEST_INPUT + 1, self._weight)


def _rotated(rows: Any) -> tuple[Any, Any]:
    """Multiplies each row by a Hadamard matrix, in two parts. Gives the unit of each result too."""
    inner = math.gcd(rows.shape[1], 64)
    outer = math.gcd(rows.shape[1] // inner, 128)
    whole, first = _rounded(rows, _EXACT // inner)
    mixed = (whole.view(-1, inner) @ _hadamard(inner)).view_as(rows)
    whole, second = _rounded(mixed, _EXACT // outer)
    mixed = (_hadamard(outer) @ whole.view(-1, outer, inner)).reshape(rows.shape)
    return mixed, first * second / math.sqrt(inner * outer)


def _rounded(rows: Any, largest: int) -> tuple[Any, Any]:
    """Writes each row as whole numbers up to `largest`, and gives the step between two."""
    step = _largest(rows).clamp_(min=1e-20) / largest
    return (rows / step).round_(), step


def _largest(rows: Any) -> Any:
    return torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))


@cache
def _hadamard(width: int) -> Any:
    if width == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), _hadamard(width // 2))
