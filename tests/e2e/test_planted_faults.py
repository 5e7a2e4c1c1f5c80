"""The generators find each kind of fault by themselves: no case here has a witness."""

from pathlib import Path

from running import Run, case

HEADER = {"include": ["planted.cuh"], "include_dirs": [str(Path(__file__).parent / "subjects")]}
ROUNDING = """ties_away sticky_bits_lost ties_away_when_subnormal one_sticky_bit_lost carry_dropped
    double_rounding subnormal_results_flushed far_shift_wraps overflows_early low_nan_as_infinity
    negative_zero_lost"""
# Formats, element types, keys, body, and the faults that apply.
ROUTINES = [
    ("f64>f16", "Bits", "unsigned", {}, "dst[0] = narrow<F, 11, 52, 5, 10>(src[0]);", ROUNDING),
    ("f32>e5m2", "unsigned", "unsigned", {}, "dst[0] = narrow<F, 8, 23, 5, 2>(src[0]);", ROUNDING),
    (
        "f32>bf16",
        "unsigned",
        "unsigned",
        {},
        "dst[0] = narrow<F, 8, 23, 8, 7>(src[0]);",
        "subnormal_inputs_flushed",
    ),
    (
        "i32>i8",
        "int",
        "signed char",
        {"lanes": 5, "saturation": "finite"},
        "clamp_five<F>(src, dst);",
        "lanes_swapped tail_wraps",
    ),
    (
        "i4>i8",
        "unsigned",
        "signed char",
        {"lanes": 8},
        "widen_nibbles<F>(src[0], dst);",
        "no_sign_extension neighbour_leaks",
    ),
]


def test_quick_inputs_find_every_planted_fault_and_pass_the_twins(convcheck, device):
    cases = [
        case(
            f"{pair}/{fault}",
            pair,
            f"constexpr Fault F = Fault::{fault}; {body}",
            HEADER | {"src_type": src_type, "dst_type": dst_type},
            **keys,
        )
        for pair, src_type, dst_type, keys, body, faults in ROUTINES
        for fault in ["none", *faults.split()]
    ]
    outcomes = Run(convcheck, cases, "--device", device, "--inputs", "quick").outcomes()
    assert outcomes == {c["id"]: "pass" if c["id"].endswith("/none") else "value" for c in cases}
