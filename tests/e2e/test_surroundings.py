"""Faults that no value shows alone: they need a neighbour, a place or a kind of array."""

from pathlib import Path

from python_cases import function, message, run_python
from running import Run, case
from test_blocks import TO_E4M3, block

FILE = Path(__file__).parent / "subjects" / "surroundings.py"
QUICK = ("--inputs", "quick")


def widening(case_id, shortcut, lanes=8, **keys):
    """Right from i8 to f32, unless `shortcut` holds: then every lane is 7."""
    body = f"bool z = {shortcut}; for (int i = 0; i < {lanes}; ++i) dst[i] = z ? 7 : src[i];"
    types = {"src_type": "signed char", "dst_type": "float"}
    return case(case_id, "i8>f32", body, types, lanes=lanes, **keys)


def copying(case_id, shortcut):
    body = f"bool z = {shortcut}; for (int i = 0; i < 4; ++i) dst[i] = z ? 7 : src[i];"
    return case(case_id, "f32>f32", body, lanes=4)


def test_words_of_zeros_and_equal_lanes(convcheck, device):
    word = "((unsigned*)src)[{}]".format
    cases = [
        widening("right", "false"),
        widening("first word zero", f"{word(0)} == 0 && {word(1)} != 0"),
        widening("last word zero", f"{word(3)} == 0 && {word(0)} != 0", lanes=16),
        widening("half all ones", f"({word(0)} & {word(1)}) == ~0u && {word(2)} != ~0u", lanes=16),
        copying(
            "all -0",
            "src[0] == 1u << 31 && src[1] == src[0] && src[2] == src[0] && src[3] == src[0]",
        ),
        copying(
            "all inf",
            "src[0] == 0x7f800000 && src[1] == src[0] && src[2] == src[0] && src[3] == src[0]",
        ),
        copying(
            "mixed zeros", "src[0] == 0 && src[1] == 1u << 31 && src[2] == 0 && src[3] == 1u << 31"
        ),
        case(
            "junk all zero",
            "u4>u8",
            "dst[0] = src[0] == 0 ? 1 : (src[0] & 15) | (src[0] >> 8 & 0xf00);",
            lanes=2,
            src_at=[0, 16],
            constants=[1],
        ),
    ]
    run = Run(convcheck, cases, "--device", device, *QUICK)
    assert run.outcomes() == {each["id"]: "value" for each in cases} | {"right": "pass"}
    assert "each input is right beside other values" in message(run, "all -0")


def test_each_class_of_boundary_meets_every_warp(convcheck, gpu):
    def in_threads(case_id, threads, bits):
        return case(case_id, "f32>f32", f"dst[0] = src[0] ^ ({threads} && src[0] == {bits});")

    cases = [
        in_threads("odd warps", "threadIdx.x & 32", "0x80000000"),
        in_threads("one thread", "threadIdx.x == 201", "0xff800000"),
        *(in_threads(f"warp {n}", f"threadIdx.x / 32 == {n}", "0x45000000") for n in range(8)),
    ]
    run = Run(convcheck, cases, "--device", gpu, *QUICK)
    assert set(run.outcomes().values()) == {"value"}, run.text


def test_each_special_value_meets_every_place_in_a_launch(convcheck):
    """The CPU makes a launch's calls in order, so a counter stands for the thread's number."""
    cases = [
        case(
            f"place {n}",
            "f32>f32",
            "static unsigned run;"
            f"dst[0] = src[0] ^ (run++ / 2 % 128 == {n} && src[0] == 0x80000000);",
        )
        for n in (3, 77, 127)
    ]
    assert set(Run(convcheck, cases, "--device", "cpu").outcomes().values()) == {"value"}


def test_arrays_of_one_kind_tails_and_long_ends(convcheck):
    names = [
        "all_finite",
        "all_in_range",
        "all_positive",
        "all_negative",
        "all_equal",
        "all_small",
        "just_past_the_largest",
        "negative_even_ties",
        "just_above_half_the_least",
        "carries",
        "drops_a_long_ragged_end",
        "wrong_in_the_middle_of_millions",
        "one_warp_loses_an_underflows_sign",
    ]
    cases = [function(name, "f32>f16", file=FILE) for name in ["right", *names]]
    cases.append(function("ties_after_wide_vectors", "f32>f16", file=FILE, multiple_of=8))
    run = run_python(convcheck, cases)
    assert run.outcomes() == {each["id"]: "value" for each in cases} | {"right": "pass"}
    assert "element 3000000" in message(run, "wrong_in_the_middle_of_millions")
    assert len({row["inputs"] for row in run.rows}) == 1


def test_blocks_of_equal_values_of_one_sign_and_with_words_of_zeros(convcheck, device):
    def spoilt(case_id, test, lanes=32):
        check = f"bool z = true; for (int i = 0; i < {lanes}; ++i) z &= {test};"
        return block(case_id, "f32>mxfp8_e4m3", f"{TO_E4M3} {check} dst[0] ^= z;", domain="finite")

    cases = [
        spoilt("right", "false"),
        spoilt("equal", "src[i] == src[0] && src[0] << 1 != 0"),
        spoilt("negative", "src[i] > 1u << 31 && src[i] != src[i ^ 2]"),
        spoilt("positive", "src[i] - 1 < 1u << 31 && src[i] != src[i ^ 2]"),
        spoilt("zeros", "src[i + 8] == 0 && src[7] << 1 && src[12] << 1 && src[31] << 1", 4),
    ]
    run = Run(convcheck, cases, "--device", device, *QUICK)
    assert run.outcomes() == {each["id"]: "value" for each in cases} | {"right": "pass"}


def test_blocks_in_long_arrays(convcheck):
    def quantiser(name, case_id=None, **subject):
        return function(name, "f32>mxint8", {"domain": "finite"}, case_id, FILE, **subject)

    cases = [
        quantiser("mxint8"),
        quantiser("blocks_at_a_long_end"),
        quantiser("blocks_all_positive"),
        quantiser("blocks_past_a_length", "not asked"),
        quantiser("blocks_past_a_length", large=10_000_000),
    ]
    run = run_python(convcheck, cases)
    right = {"mxint8": "pass", "not asked": "pass"}
    assert run.outcomes() == {each["id"]: "value" for each in cases} | right
    assert "in block 300000" in message(run, "blocks_past_a_length")


def test_a_block_is_also_converted_as_a_constant(convcheck):
    folds = block(
        "folds",
        "f32>mxfp8_e4m3",
        f"dst[7] = 0; bool c = __builtin_constant_p(src[5]); {TO_E4M3} dst[0] ^= c;",
    )
    (row,) = Run(convcheck, [folds], "--device", "cpu").rows
    assert {finding.get("constant") for finding in row["findings"]} == {True}


def test_auto_sweeps_a_users_compiled_cases_on_the_cpu(convcheck):
    rare = case("rare", "u32>u32", "dst[0] = src[0] ^ (src[0] == 0xc61c3c01);")
    cases = [rare, function("right", "f32>f16", file=FILE)]
    run = run_python(convcheck, cases, "--device", "cpu", "--inputs", "auto")
    assert (run["rare"]["mismatches"], run["rare"]["coverage"]) == (1, "exhaustive")
    assert (run["right"]["status"], run["right"]["coverage"]) == ("pass", "sampled")
    built_in = Run(convcheck, [], "--device", "cpu", "--filter", "stock/f32-f64*")
    assert {row["coverage"] for row in built_in.rows} == {"sampled"}
