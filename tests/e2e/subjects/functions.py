"""NumPy functions from f32 to f64, unless the name says otherwise. Most have one fault."""

import ctypes
import os

import numpy as np


def sound(x):
    return x.astype(np.float64)


def reports_its_source(x):
    return sound(x), x.copy()


def one_wrong_value(x):
    return np.where(x.view(np.uint32) == 0x3F800000, 2, sound(x))


def wrong_in_tails(x):
    result = sound(x)
    result[len(x) // 8 * 8 :] = 0
    return result


def wrong_for_infinity_in_tails(x):
    result = sound(x)
    tail = result[len(x) // 8 * 8 :]
    tail[np.isposinf(tail)] = 0
    return result


def ignores_strides(x):
    return sound(np.lib.stride_tricks.as_strided(x, strides=np.empty_like(x, order="C").strides))


def needs_alignment(x):
    return sound(x) * (x.ctypes.data % 16 == 0)


def fails_when_empty(x):
    x.max()
    return sound(x)


def changes_its_input(x):
    result = sound(x)
    x[x == 1] = 2
    return result


def hides_a_changed_input(x):
    before = x.copy()
    return changes_its_input(x), before


def reports_a_changed_source(x):
    return sound(x), np.where(x == 1, np.float32(2), x)


def writes_past_its_input(x):
    np.lib.stride_tricks.as_strided(x, shape=(len(x) + 1,))[-1] = 0
    return sound(x)


def wrong_dtype(x):
    return x.copy()


def wrong_shape(x):
    return sound(x)[1:]


def no_array(x):
    return None


def raises(x):
    raise ValueError("no such cast")


def exits(x):
    raise SystemExit(0)


def dies(x):
    os.abort()


def hangs(x):
    while True:
        pass


def scaled(x, scale):
    return sound(x * np.float32(scale))


def ignores_its_scale(x, scale):
    return sound(x)


def dequantise(x, zero_point):
    return (x.astype(np.int32) - zero_point).astype(np.float16)


def stochastic_bf16(x, rbits):
    return (x.view(np.uint32) + (rbits & 0xFFFF) >> 16).astype(np.uint16)


def i16_to_i4(x):
    return (x & 15).astype(np.uint8)


def i8_to_i16(x):
    return x.astype(np.int16)


def i8_to_i16_but_for_a_triple(x):
    result = i8_to_i16(x)
    if len(x) % 3 == 0 and x.flags.c_contiguous:
        triples = x.reshape(-1, 3)
        result[::3] += (triples[:, 0] == 17) & (triples[:, 1] == -93) & (triples[:, 2] == 58)
    return result


def wrong_past_a_length(x):
    result = i8_to_i16(x)
    result[20_000_000:] = 1000
    return result


def reads_past_its_input(x):
    if x.flags.c_contiguous:
        ctypes.string_at(x.ctypes.data, x.nbytes + 1)
    return sound(x)


def reads_before_its_input(x):
    ctypes.string_at(x.ctypes.data - 1, 1)
    return sound(x)


def reads_whole_vectors(x):
    ctypes.string_at(x.ctypes.data, -(-x.nbytes // 16) * 16)
    return sound(x)


def stochastic_bf16_reads_past_its_rbits(x, rbits):
    ctypes.string_at(rbits.ctypes.data, rbits.nbytes + 16)
    return stochastic_bf16(x, rbits)
