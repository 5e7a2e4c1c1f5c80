"""CuPy's own casts."""

import cupy
import ml_dtypes


def to_f16(x: cupy.ndarray) -> cupy.ndarray:
    return x.astype(cupy.float16)


def to_bf16(x: cupy.ndarray) -> cupy.ndarray:
    return x.astype(ml_dtypes.bfloat16)
