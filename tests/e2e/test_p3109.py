"""P3109's formats, against gfloat."""

import itertools
import math
import struct

import pytest
from running import Run, case

gfloat = pytest.importorskip("gfloat", reason="NOT RUN, no gfloat")
formats = pytest.importorskip("gfloat.formats")

MODES = {
    "rn": gfloat.RoundMode.TiesToEven,
    "rna": gfloat.RoundMode.TiesToAway,
    "rz": gfloat.RoundMode.TowardZero,
    "rm": gfloat.RoundMode.TowardNegative,
    "rp": gfloat.RoundMode.TowardPositive,
    "rs": gfloat.RoundMode.StochasticFastest,
}
RANDOM_BITS = 3
# These two hold no normal value.
REFUSED = {"p3109_k2p1se", "p3109_k2p2ue"}
FORMATS = [
    formats.format_info_p3109(width, precision, signedness, domain)
    for width in range(2, 9)
    for signedness in gfloat.Signedness
    for precision in range(1, width + (signedness == gfloat.Signedness.Unsigned))
    for domain in gfloat.Domain
]


def name_of(info):
    finite = "fnuz" if info.is_signed else "fn"
    specials = "p3109" if info.domain == gfloat.Domain.Extended else finite
    sign = "" if info.is_signed else "u"
    return f"{sign}e{info.expBits}m{info.precision - 1}_bias{info.bias}_{specials}"


def values_of(info):
    return [gfloat.decode_float(info, code).fval for code in range(2**info.k)]


def inputs_for(info):
    """Every value and every tie, with the doubles beside them, from zero to past the range."""
    grid = sorted(value for value in values_of(info) if 0 <= value < math.inf)
    step = 2.0 ** (math.floor(math.log2(info.max)) - info.precision + 1)
    grid += [info.max + step, 4 * info.max]
    points = grid + [(low + high) / 2 for low, high in itertools.pairwise(grid)]
    near = [math.nextafter(point, end) for point in points for end in (0, math.inf)]
    # gfloat adds in doubles, so it rounds up the last one under a half. Nor can it scale the least.
    near = [x for x in near if x > 1e-300 and x != math.nextafter(grid[1] / 2, 0)]
    inputs = [*points, *near, grid[1] / 1024, math.inf, math.nan]
    # gfloat rounds a negative number to one that an unsigned format does not hold.
    return inputs + [-value for value in inputs if info.is_signed]


def gfloat_code(info, value, mode, saturates, random=0):
    rounded = gfloat.round_float(info, value, MODES[mode], saturates, random, RANDOM_BITS)
    return gfloat.encode_float(info, rounded)


def converted(convcheck, data, *options):
    """As an array, which takes the vector code."""
    (convcheck.folder / "in.bin").write_bytes(data)
    (convcheck.folder / "out.bin").unlink(missing_ok=True)
    done = convcheck("convert", *options, "--input", "in.bin", "--output", "out.bin")
    assert done.returncode == 0, done.stderr
    return (convcheck.folder / "out.bin").read_bytes()


@pytest.mark.parametrize("info", FORMATS, ids=lambda info: info.name)
def test_every_format_agrees_with_gfloat(convcheck, info):
    name = name_of(info)
    if info.name in REFUSED:
        refusal = convcheck("convert", "--from", "f64", "--to", name, "0")
        assert (refusal.returncode, "unknown format" in refusal.stderr) == (2, True)
        return
    decoded = converted(convcheck, bytes(range(2**info.k)), "--from", name, "--to", "f64")
    assert [repr(x) for (x,) in struct.iter_unpack("d", decoded)] == [
        repr(float(x)) for x in values_of(info)
    ]

    for mode, saturates in itertools.product(MODES, (False, True)):
        options = ["--from", "f64", "--to", name, "--round", mode]
        options += ["--saturation", "finite" if saturates else "none"]
        inputs = inputs_for(info)
        randoms = [0] * len(inputs)
        if mode == "rs":
            # No bit so low that gfloat's sum with the random bits would be rounded.
            inputs = [x for x in inputs if struct.pack("d", x)[0] == 0]
            randoms = [3 * i % 2**RANDOM_BITS for i in range(len(inputs))]
            options += ["--rbits", RANDOM_BITS]
        calls = list(zip(inputs, randoms, strict=True))
        expected = [gfloat_code(info, x, mode, saturates, r) for x, r in calls]
        lines = [f"0x{struct.pack('>d', x).hex()} {r if mode == 'rs' else ''}" for x, r in calls]

        one_by_one = convcheck("convert", *options, "--bits", stdin="\n".join(lines))
        assert [int(word, 16) for word in one_by_one.stdout.split()] == expected, options
        if mode == "rs":
            (convcheck.folder / "random.bin").write_bytes(struct.pack(f"{len(inputs)}I", *randoms))
            options += ["--random", "random.bin"]
        data = struct.pack(f"{len(inputs)}d", *inputs)
        assert list(converted(convcheck, data, *options)) == expected, options


@pytest.mark.parametrize(
    ("arguments", "result", "note"),
    [
        ("e7m0_bias64_p3109 1.5", "0x40", "a tie goes to the even neighbour"),
        ("e7m0_bias64_p3109 3", "0x42", "a tie goes to the even neighbour"),
        ("e7m0_bias64_p3109 1.25 --round ro", "0x41", "the odd neighbour"),
        ("e7m0_bias64_p3109 1.5 --integral", "0x41", "a tie goes to the even neighbour"),
        ("e7m0_bias64_p3109 0x1.8p62", "0x7e", "a tie goes to the even neighbour"),
        ("e8m0 3", "0x81", "goes away from zero"),
        ("ue8m0_bias127_fn_nozero 3", "0x81", "goes away from zero"),
    ],
)
def test_a_choice_between_powers_of_two_is_explained(convcheck, arguments, result, note):
    lines = convcheck("convert", "--from", "f32", "--to", *arguments.split()).stdout.splitlines()
    assert lines[0].endswith(f" {result})")
    assert lines[-1].endswith(note)


# For f32 from 2^-8 to 2^8. Adding just under a half, and `tie`, carries into the exponent.
TO_POWER_OF_TWO = "dst[0] = ((src[0] + 0x3fffff + {tie}) >> 23) - 127 + 64;"


def test_a_sweep_takes_ties_to_the_even_code(convcheck, device):
    ties = {"even": "(~src[0] >> 23 & 1)", "away": "1"}
    cases = [
        case(
            name,
            "f32>e7m0_bias64_p3109",
            TO_POWER_OF_TWO.format(tie=tie),
            {"src_type": "unsigned", "dst_type": "unsigned char"},
            domain={"min": 2**-8, "max": 2**8},
        )
        for name, tie in ties.items()
    ]
    run = Run(convcheck, cases, "--device", device, "--inputs", "exhaustive")
    assert run.outcomes() == {"even": "pass", "away": "value"}
    # One tie in every second binade.
    assert (run["away"]["coverage"], run["away"]["mismatches"]) == ("exhaustive", 8)
