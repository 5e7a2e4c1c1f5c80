"""The PTX manual's rules for the cvt forms after CUDA 13.0. It shares no code with
the oracle: a format is the list of its values, and rounding is a search in that list."""

import bisect
import functools
import math
import struct
from fractions import Fraction

# Exponent bits, fraction bits, and the magnitudes at the top that are not finite numbers.
FLOATS = {
    "tf32": (8, 10, 1024),
    "f16": (5, 10, 1024),
    "bf16": (8, 7, 128),
    "e4m3": (4, 3, 1),
    "e5m2": (5, 2, 4),
    "ue5m3": (5, 3, 1),
    "e2m3": (2, 3, 0),
    "e3m2": (3, 2, 0),
    "e2m1": (2, 1, 0),
}
STORED_BITS = {"f32": 32, "tf32": 32, "f16": 16, "bf16": 16, "e2m1": 4}
LEAST_NORMAL = {"f32": 2.0**-126, "bf16": 2.0**-126, "f16": 2.0**-14}


def stored_bits(kind):
    return STORED_BITS.get(kind, 8)


def sign_bit(kind):
    return 0 if kind == "ue5m3" else 1 << sum(FLOATS[kind][:2])


@functools.cache
def magnitudes(kind):
    """The finite ones by code, then the next that the format would have. A double holds each."""
    if kind == "s2f6":
        return [code / 64 for code in range(129)]
    exponent_bits, fraction_bits, special = FLOATS[kind]
    bias = 2 ** (exponent_bits - 1) - 1
    fields = (divmod(code, 2**fraction_bits) for code in range(2 ** sum(FLOATS[kind][:2]) + 1))
    values = [math.ldexp(f / 2**fraction_bits + (e > 0), max(e, 1) - bias) for e, f in fields]
    return values[: len(values) - special]


def value_of(kind, code):
    if kind == "f32":
        return struct.unpack("f", struct.pack("I", code))[0]
    if kind == "s2f6":
        return (code - 2 * (code & 128)) / 64
    code >>= 13 if kind == "tf32" else 0
    magnitude, beyond = code & ~sign_bit(kind), len(magnitudes(kind)) - 1
    if magnitude >= beyond:
        value = math.inf if magnitude == beyond and FLOATS[kind][2] > 1 else math.nan
    else:
        value = magnitudes(kind)[magnitude]
    return -value if code & sign_bit(kind) else value


def rounded(kind, value, mode, saturates):
    """The value that a number or an infinity becomes."""
    if kind == "ue5m3":
        value = abs(value)
    values, size = magnitudes(kind), abs(value)
    beyond = len(values) - 1
    code = bisect.bisect_right(values, size) - 1
    inward = mode in ("rz", "rm" if value > 0 else "rp")
    if code < beyond and size > values[code] and not inward:
        excess = 2 * Fraction(size) - Fraction(values[code]) - Fraction(values[code + 1])
        code += mode != "rn" or excess > 0 or (excess == 0 and code % 2 == 1)
    if code == beyond and (saturates or (inward and math.isfinite(size))):
        code -= 1
    overflow = math.nan if kind == "ue5m3" else math.inf
    return math.copysign(overflow if code == beyond else values[code], value)


def lane_result(form, code, scale):
    """The value of one lane's result, for a source code and a ue8m0 code."""
    _, mode, *flags, target, source = form.replace("x2", "").split(".")
    value = value_of(source, code)
    if "scaled::n1::ue8m0" in flags and abs(value) < LEAST_NORMAL[source]:
        value = 0.0
    factor = math.nan if scale == 0xFF else 2.0 ** (scale - 127)
    value = value * factor if stored_bits(target) > stored_bits(source) else value / factor
    if math.isnan(value):
        return magnitudes(target)[-2] if target == "s2f6" or FLOATS[target][2] == 0 else value
    value = rounded(target, value, mode, "satfinite" in flags)
    return 0.0 if ("relu" in flags and value <= 0) or ("pzo" in flags and value == 0) else value
