"""A Triton cast. Its kernel also stores the source afterwards, which shows a clobbered register."""

from functools import partial

import torch
import triton
import triton.language as tl

BLOCK = 1024


# Triton reads annotations as part of a kernel, so only the constant has one.
@triton.jit  # type: ignore
def cast_kernel(src, dst, src_after, stride, n, block: tl.constexpr) -> None:  # type: ignore
    at = tl.program_id(0).to(tl.int64) * block + tl.arange(0, block)
    value = tl.load(src + at * stride, mask=at < n)
    tl.store(dst + at, value.to(dst.dtype.element_ty), mask=at < n)
    tl.store(src_after + at, value, mask=at < n)


def cast(dtype: torch.dtype, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    result = x.new_empty(len(x), dtype=dtype)
    after = x.new_empty(len(x))
    cast_kernel[(triton.cdiv(len(x), BLOCK),)](x, result, after, x.stride(0), len(x), BLOCK)
    return result, after


to_f16 = partial(cast, torch.float16)
to_bf16 = partial(cast, torch.bfloat16)
to_e4m3 = partial(cast, torch.float8_e4m3fn)
