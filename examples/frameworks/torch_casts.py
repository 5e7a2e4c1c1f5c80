"""PyTorch's own casts."""

import torch


def to_f16(x: torch.Tensor) -> torch.Tensor:
    return x.to(torch.float16)


def to_bf16(x: torch.Tensor) -> torch.Tensor:
    return x.to(torch.bfloat16)


def to_e4m3(x: torch.Tensor) -> torch.Tensor:
    return x.to(torch.float8_e4m3fn)


def to_e5m2(x: torch.Tensor) -> torch.Tensor:
    return x.to(torch.float8_e5m2)
