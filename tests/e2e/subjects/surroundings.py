"""Casts from f32 to f16 that are right on every value alone, and wrong in some arrays."""

import numpy as np

np.seterr(all="ignore")


def right(x):
    return x.astype("f2")


def truncated(x):
    y = right(x)
    grew = np.abs(y.astype("f4")) > np.abs(x)
    return (y.view("u2") - grew.astype("u2")).view("f2")


def fast_path(holds):
    return lambda x: truncated(x) if len(x) >= 256 and holds(x) else right(x)


all_finite = fast_path(lambda x: np.isfinite(x).all())
all_in_range = fast_path(lambda x: (np.abs(x) <= 65504).all())
all_positive = fast_path(lambda x: (x > 0).all())
all_negative = fast_path(lambda x: (x < 0).all())
all_equal = fast_path(lambda x: (x == x[0]).all())
all_small = fast_path(lambda x: (np.abs(x) < 1).all())


def in_tail(is_chosen, width=8):
    def cast(x):
        y = right(x)
        body = len(x) // width * width
        y.view("u2")[body:] ^= is_chosen(x[body:].copy().view("u4")).astype("u2")
        return y

    return cast


def magnitude(bits):
    return bits & 0x7FFFFFFF


just_past_the_largest = in_tail(lambda u: (magnitude(u) > 0x477FE000) & (magnitude(u) < 0x477FF000))
negative_even_ties = in_tail(
    lambda u: (u & 0x80003FFF == 0x80001000) & (np.abs((u >> 23 & 255).astype(int) - 127) < 15), 2
)
just_above_half_the_least = in_tail(lambda u: u == 0x33000001)
carries = in_tail(lambda u: u & 0x807FFFFF == 0x7FF000)
ties_after_wide_vectors = in_tail(lambda u: u & 0x80003FFF == 0x3000, 32)


def drops_a_long_ragged_end(x):
    y = right(x)
    if len(x) > 1 << 21:
        y[len(x) // 8 * 8 :] = 0
    return y


def wrong_in_the_middle_of_millions(x):
    y = right(x)
    y.view("u2")[3_000_000:3_000_001] ^= 0x4000
    return y


def one_warp_loses_an_underflows_sign(x):
    y = right(x)
    y[(np.arange(len(x)) % 1024 // 32 == 29) & (x.copy().view("u4") == 0xB3000000)] = 0
    return y


def zero_tail(x):
    y = right(x)
    y[len(x) // 4 * 4 :] = 0
    return y


def one_value(x):
    return np.where(x == 1, np.float16(2), right(x))


def one_value_and_finite_arrays(x):
    return np.where(x == 1, np.float16(2), all_finite(x))


def mxint8(x, spoils=None):
    """A right quantiser of finite values, unless `spoils` picks blocks to get wrong."""
    blocks = x.reshape(-1, 32)
    scales = (blocks.copy().view("u4") >> 23 & 255).max(axis=1, initial=0).astype("i4")
    exact = np.ldexp(blocks.astype("f8"), 133 - scales[:, None])
    elements = np.clip(np.rint(exact), -127, 127).astype("i1")
    if spoils:
        elements[spoils(blocks), 0] ^= 8
    return elements.reshape(x.shape), scales.astype("u1")


def blocks_at_a_long_end(x):
    return mxint8(
        x, lambda blocks: (np.arange(len(blocks)) >= len(blocks) // 4 * 4) & (x.size > 2e6)
    )


def blocks_all_positive(x):
    return mxint8(
        x,
        lambda blocks: np.full(
            len(blocks), x.size >= 256 and not np.signbit(x).any() and x.max() > 2 * x.min()
        ),
    )


def blocks_past_a_length(x):
    return mxint8(x, lambda blocks: np.arange(len(blocks)) == 300_000)
