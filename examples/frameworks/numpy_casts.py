"""The casts of NumPy and ml_dtypes."""

from typing import Any

import ml_dtypes
import numpy as np


def to_f16(x: Any) -> Any:
    return x.astype(np.float16)


def to_bf16(x: Any) -> Any:
    return x.astype(ml_dtypes.bfloat16)


def to_e4m3(x: Any) -> Any:
    return x.astype(ml_dtypes.float8_e4m3fn)


def to_e5m2(x: Any) -> Any:
    return x.astype(ml_dtypes.float8_e5m2)


def to_e2m1(x: Any) -> Any:
    return x.astype(ml_dtypes.float4_e2m1fn)
