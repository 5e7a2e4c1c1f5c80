"""The NumPy example's quantiser with faults in its arrays, and its inverse."""

import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[3] / "examples" / "blocks"))
from numpy_blocks import MAGNITUDES, tiled, to_mxfp4, to_tiled_mxfp4


def pads_with_nan(x):
    codes, scales = to_tiled_mxfp4(x)
    is_scale = tiled(np.ones((x.shape[0], x.shape[1] // 32), bool))
    return codes, np.where(is_scale, scales, 255).astype(np.uint8)


def does_not_tile(x):
    codes, scales = to_mxfp4(x)
    scales = scales.reshape(x.shape[0], x.shape[1] // 32)
    return codes, np.pad(scales, ((0, -scales.shape[0] % 128), (0, -scales.shape[1] % 4)))


def spoils_an_odd_tail(x):
    codes, scales = to_mxfp4(x)
    if len(scales) % 2 == 1:
        codes[-1] ^= 8
    return codes, scales


def returns_no_scales(x):
    return to_mxfp4(x)[0]


def from_tiled_mxfp4(codes, scales):
    rows, columns = codes.shape[0], codes.shape[1] // 32
    blocks = tiled(np.arange(1, rows * columns + 1).reshape(rows, columns))
    plain = np.zeros(rows * columns + 1)
    plain[blocks] = scales.astype(np.float64)
    values = np.concatenate([MAGNITUDES, -MAGNITUDES])[codes.view(np.uint8)].reshape(-1, 32)
    with np.errstate(over="ignore"):
        return (values * plain[1:, None]).astype(np.float32).reshape(codes.shape)
