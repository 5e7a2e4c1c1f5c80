"""torchao's quantisers. Each returns the elements, then the scales."""

from functools import partial

import torch
from torchao.prototype.mx_formats.config import ScaleCalculationMode
from torchao.prototype.mx_formats.mx_tensor import to_dtype, to_mx
from torchao.prototype.mx_formats.nvfp4_tensor import nvfp4_quantize

Pair = tuple[torch.Tensor, torch.Tensor]


def quantise(element: torch.dtype, mode: str, x: torch.Tensor, tiled: bool = False) -> Pair:
    scales, elements = to_mx(x, element, 32, ScaleCalculationMode[mode], tiled)
    return elements, scales


mxfp8_floor = partial(quantise, torch.float8_e4m3fn, "FLOOR")
mxfp8_rceil = partial(quantise, torch.float8_e4m3fn, "RCEIL")
mxfp4_tiled = partial(quantise, torch.float4_e2m1fn_x2, "FLOOR", tiled=True)


def nvfp4(x: torch.Tensor, scale: float) -> Pair:
    scales, elements = nvfp4_quantize(x, 16, torch.tensor(scale, device=x.device))
    return elements, scales


def from_mxfp8(elements: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
    return to_dtype(elements, scales, torch.float8_e4m3fn, 32, torch.bfloat16)
