"""Stochastic rounding whose use of its random bits is not stated."""

import pytest
from python_cases import function, message, run_python
from running import Run, case

OPAQUE = {"round": "rs", "rbits": "opaque", "domain": {"min": -1e38, "max": 1e38}}
PYTHON = """
import numpy as np
def rounded(x, noise): return ((x.copy().view("u4") + noise) >> 16).astype("u2")
def draws(count): return np.random.default_rng(5).integers(1 << 16, size=count, dtype="u4")
def repeating(period):
    return lambda x, rbits: rounded(x, np.resize(draws(max(period(x), 1)), x.shape))
own_generator = repeating(lambda x: x.size)
by_layers = repeating(lambda x: -(-x.size // 12))
by_threads = repeating(lambda x: 256)
by_grid = repeating(lambda x: 132 * 2048)
by_rows = repeating(lambda x: x.shape[-1])
def in_pairs(x, rbits): return rounded(x, draws(x.size // 2 + 1).repeat(2)[: x.size])
"""


def adding(case_id, noise):
    """`e` is the input's exponent field, `f` its dropped bits and `r` 16 random bits."""
    start = "unsigned x = src[0], e = x >> 23 & 255, f = x & 0xffff, r = rbits[0] & 0xffff;"
    return case(case_id, "f32>bf16", f"{start} dst[0] = (x + ({noise})) >> 16;", **OPAQUE)


def test_a_bias_in_one_binade_or_at_extreme_fractions_is_found(convcheck, device):
    faulty = [
        *(adding(f"nearest in binade {e}", f"e == {e} ? 0x8000 : r") for e in (0, 1, 77, 127, 252)),
        adding("one sign of one binade", "x >> 23 == 0x1c3 ? r * 3 / 4 : r"),
        adding("small fractions", "f < 0x600 ? 0 : r"),
        adding("large fractions", "f > 0xfa00 ? 0xffff : r"),
        adding("small fractions of one binade", "e == 200 && f < 0x1800 ? 0 : r"),
        adding("four random bits", "r & 0xf000"),
    ]
    right = [adding("right", "r"), adding("eight random bits", "r & 0xff00")]
    run = Run(convcheck, faulty + right, "--device", device, "--inputs", "quick")
    wanted = {each["id"]: "statistics" for each in faulty} | {each["id"]: "pass" for each in right}
    assert run.outcomes() == wanted


@pytest.mark.parametrize(
    ("name", "distance"),
    [
        ("by_layers", 2731),
        ("by_threads", 256),
        ("by_grid", 270336),
        ("by_rows", 4096),
        ("in_pairs", 1),
    ],
)
def test_noise_that_repeats_along_an_array_is_found(convcheck, name, distance):
    script = convcheck.write("casts.py", PYTHON)
    run = run_python(
        convcheck, [function(name, "f32>bf16", OPAQUE, file=script, rows=name == "by_rows")]
    )
    assert run.outcomes() == {name: "statistics"}
    assert f"elements {distance} apart" in message(run, name) or name == "by_threads"


def test_a_generator_that_starts_anew_with_each_array_is_sound(convcheck):
    script = convcheck.write("casts.py", PYTHON)
    assert (
        run_python(convcheck, [function("own_generator", "f32>bf16", OPAQUE, file=script)]).code
        == 0
    )
