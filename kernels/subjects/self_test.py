"""The functions of kernels/self_test.json, with the planted faults of self_test.cuh."""

from typing import Any

import numpy as np


def plant(words: Any, result: Any, step: int) -> None:
    result[words == 3 * step + 0x1D7] ^= 1
    words[words == 7 * step + 0x2E5] ^= 1


def each_lane(x: Any) -> Any:
    result = (x.view("u4") >> 16).astype("u2")
    plant(x.view("u4"), result, 0x10000)
    return result


def whole_register(x: Any) -> Any:
    result = x.copy()
    plant(x.view("u4"), result.view("u4"), 0x110000)
    return result


def directed(x: Any) -> Any:
    result = x.astype("u4")
    plant(x, result, 0x10000)
    return result


def blocks(x: Any) -> tuple[Any, Any]:
    words = x.view("u4").reshape(-1, 32)
    scales = (words >> 23 & 255).max(axis=1).astype("i4")
    exact = np.ldexp(x.reshape(-1, 32).astype("f8"), 133 - scales[:, None])
    elements = np.clip(np.rint(exact), -127, 127).astype("i1")
    is_chosen = words[:, 6] == 155 << 16
    elements[is_chosen & (scales == 130), 0] ^= 1
    words[is_chosen & (scales == 131), 0] ^= 1
    return elements.reshape(-1), scales.astype("u1")
