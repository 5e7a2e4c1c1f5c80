"""MXFP4 in NumPy, with an element in each byte."""

import numpy as np

MAGNITUDES = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
MIDPOINTS = (MAGNITUDES[1:] + MAGNITUDES[:-1]) / 2


def to_mxfp4(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(all="ignore"):
        blocks = x.astype(np.float64).reshape(-1, 32)
        amax = np.abs(blocks).max(axis=1, keepdims=True)
        exponent = np.clip(np.floor(np.log2(amax)) - 2, -127, 127)
        magnitude = np.abs(blocks) / 2**exponent
    below, above = (np.searchsorted(MIDPOINTS, magnitude, side) for side in ("left", "right"))
    codes = np.where(below % 2 == 0, below, above) + 8 * np.signbit(blocks)
    scales = np.where(np.isnan(amax), 255, exponent + 127)
    return codes.astype(np.uint8).reshape(x.shape), scales.astype(np.uint8)


def tiled(scales: np.ndarray) -> np.ndarray:
    rows, columns = scales.shape
    padded = np.pad(scales, ((0, -rows % 128), (0, -columns % 4)))
    tiles = padded.reshape(padded.shape[0] // 128, 4, 32, padded.shape[1] // 4, 4)
    return tiles.transpose(0, 3, 2, 1, 4).ravel()


def to_tiled_mxfp4(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    codes, scales = to_mxfp4(x)
    return codes, tiled(scales.reshape(x.shape[0], x.shape[1] // 32))
