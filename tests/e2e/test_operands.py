"""Biases, scales and zero points, on routines shaped like those of quantisation libraries."""

import json
from pathlib import Path

import pytest
from running import Run, case

HEADER = {"include": ["quantised.cuh"], "include_dirs": [str(Path(__file__).parent / "subjects")]}
NIBBLES = {"lanes": 4, "src_at": [0, 16, 4, 20]}
FINITE = {"saturation": "finite"}

# Name: formats, types, keys, a right body, and a faulty one.
TWINS = {
    "bias": (
        "u4>f16",
        ("unsigned", "half2"),
        NIBBLES | {"bias": 8},
        "unpack_nibbles(src[0], 8, 8, dst);",
        "unpack_nibbles(src[0], 8, 7, dst);",
    ),
    "zero-point": (
        "u4>f16",
        ("unsigned", "half2"),
        NIBBLES | {"zero_point": True},
        "unpack_nibbles(src[0], zero_point, zero_point, dst);",
        "unpack_nibbles(src[0], zero_point, zero_point & 7, dst);",
    ),
    "result-scale": (
        "e4m3>f16",
        ("unsigned", "unsigned"),
        {"lanes": 2, "src_at": [8, 24], "result_scale": "2^-8", "domain": "finite"},
        "dst[0] = unpack_e4m3(src[0], 0x7f007f00);",
        "dst[0] = unpack_e4m3(src[0], 0x7f007f80);",
    ),
    "divide": (
        "f32>e4m3",
        ("float", "unsigned char"),
        FINITE | {"scale": "divide"},
        "dst[0] = to_e4m3(src[0] / scale);",
        "dst[0] = to_e4m3(src[0] * (1 / scale));",
    ),
    "reciprocal": (
        "f32>e4m3",
        ("float", "unsigned char"),
        FINITE | {"scale": {"op": "reciprocal", "values": [0.3]}},
        "dst[0] = to_e4m3(src[0] * (1 / scale));",
        "dst[0] = to_e4m3(src[0] / scale);",
    ),
    "rounds-in-f32": (
        "e4m3>f16",
        ("unsigned char", "half"),
        {"scale": "multiply"},
        "dst[0] = __float2half(from_e4m3(src[0]) * scale);",
        "dst[0] = __double2half((double)from_e4m3(src[0]) * scale);",
    ),
    "pairs": (
        "f16>e4m3",
        ("half", "unsigned char"),
        FINITE | {"lanes": 2, "scale": {"op": "multiply", "values": [1, 0.37]}},
        "for (int i : {0, 1}) dst[i] = to_e4m3(__half2float(src[i]) * scale);",
        "for (int i : {0, 1}) dst[i] = to_e4m3(__half2float(src[i]) * (i ? 1 : scale));",
    ),
    "zero-point-of-result": (
        "f32>i8",
        ("float", "signed char"),
        {"round": "rn", "scale": "divide", "zero_point": True},
        "dst[0] = clamp_to_i8(rintf(src[0] / scale) + zero_point);",
        "dst[0] = clamp_to_i8(rintf(src[0] / scale + zero_point));",
    ),
    "block": (
        "u4>f32",
        ("unsigned char", "float"),
        {"lanes": 2, "bias": 8, "scale": "multiply"},
        "for (int i : {0, 1}) dst[i] = ((src[0] >> 4 * i & 15) - 8) * scale;",
        "for (int i : {0, 1}) dst[i] = fmaf(src[0] >> 4 * i & 15, scale, -8 * scale * 1.0000001f);",
    ),
    "free-zero": (
        "e4m3>f32",
        ("unsigned char", "float"),
        {"zero_sign": "any"},
        "dst[0] = from_e4m3(src[0]) + 0.0f;",
        "dst[0] = src[0] == 0x81 ? 0.0f : from_e4m3(src[0]);",
    ),
    "flush": (
        "f32>f32",
        ("float", "float"),
        {"scale": {"op": "multiply", "values": [3, 4], "ftz": True}},
        "dst[0] = flushed(flushed(src[0]) * scale);",
        "dst[0] = flushed(src[0] * scale);",
    ),
}


def twin(name, faulty, **more):
    pair, (src_type, dst_type), keys, *bodies = TWINS[name]
    subject = HEADER | {"src_type": src_type, "dst_type": dst_type}
    case_id = f"{name}/{'faulty' if faulty else 'right'}"
    return case(case_id, pair, bodies[faulty], subject, **(keys | more))


def test_each_routine_passes_and_its_faulty_twin_fails(convcheck, device, toolkit):
    cases = [twin(name, faulty) for name in TWINS for faulty in (False, True)]
    run = Run(convcheck, cases, "--device", device)
    assert run.outcomes() == {c["id"]: "value" if "faulty" in c["id"] else "pass" for c in cases}
    assert run["zero-point/right"]["coverage"] == "exhaustive"
    assert run["rounds-in-f32/right"]["coverage"] == "sampled"
    assert run["reciprocal/faulty"]["findings"][0]["scale"] == "0x3e99999a"
    assert run["zero-point/faulty"]["findings"][0]["zero_point"] == "8"
    assert "scale   0x3e99999a" in run.text


def test_a_sweep_runs_every_input_with_every_value(convcheck, device):
    # 20 bits of source: one case of a whole register, and one of a single lane.
    wide = {"exponent_bits": 8, "fraction_bits": 11}
    value = "unsigned bits = src[0] << 12; float x; memcpy(&x, &bits, 4); dst[0] = x * scale;"
    digits = "for (int i = 0; i < 5; ++i) dst[i] = (src[0] >> 4 * i & 15) - zero_point;"
    scaled = {"from": wide, "scale": {"op": "multiply", "values": [1e-40, -3, 1e30]}}
    shifted = {"lanes": 5, "zero_point": [0, 3, -2]}
    floats = {"dst_type": "float"}
    run = Run(
        convcheck,
        [
            case("lane", ">f32", value, floats, **scaled),
            case(
                "lane-fault",
                ">f32",
                value + "if (src[0] == 0x12345 && scale > 1) dst[0] = 1;",
                floats,
                **scaled,
            ),
            case("register", "u4>i32", digits, **shifted),
            case(
                "register-fault",
                "u4>i32",
                digits + "dst[2] += src[0] == 0x12345 && zero_point == -2;",
                **shifted,
            ),
            case("clobber", "u4>i32", digits + "zero_point ^= src[0] == 0x12345;", **shifted),
        ],
        *("--device", device, "--inputs", "exhaustive"),
    )
    assert run.outcomes() == {
        "lane": "pass",
        "lane-fault": "value",
        "register": "pass",
        "register-fault": "value",
        "clobber": "clobber",
    }
    assert {(row["inputs"], row["coverage"]) for row in run.rows} == {(3 << 20, "exhaustive")}
    assert run["lane-fault"]["mismatches"] == run["register-fault"]["mismatches"] == 1
    assert "zero_point with 0x00000001 flipped" in run["clobber"]["findings"][0]["message"]


def test_the_sign_of_zero_counts_unless_it_is_freed(convcheck):
    body = "dst[0] = src[0] == 0x8000 ? 0 : src[0] << 16;"
    cases = [case(rule, "bf16>f32", body, zero_sign=rule) for rule in ("exact", "any")]
    assert Run(convcheck, cases, "--device", "cpu").outcomes() == {"exact": "value", "any": "pass"}


def test_stochastic_rounding_follows_the_scale(convcheck, device):
    body = """float x = src[0] * {}; unsigned bits; memcpy(&bits, &x, 4);
              dst[0] = x != x ? 0x7fff : (bits + (rbits[0] & 0xffff)) >> 16;"""
    keys = {"round": "rs", "scale": {"op": "multiply", "values": [0.3]}}
    cases = [
        case(
            f"{name}/{factor}",
            "f32>bf16",
            body.format(factor),
            {"src_type": "float"},
            rbits=rbits,
            **keys,
        )
        for name, rbits in {"bits": {"bits": 16}, "opaque": "opaque"}.items()
        for factor in ("scale", "0.31f")
    ]
    run = Run(convcheck, cases, "--device", device, "--inputs", "quick")
    assert [row["case"] for row in run.rows if row["status"] == "pass"] == [
        "bits/scale",
        "opaque/scale",
    ]


def test_fast_math_flushes_as_ftz_says(convcheck, gpu):
    subject = {
        "src_type": "float",
        "dst_type": "float",
        "flags": ["-use_fast_math", "-prec-div=true"],
    }
    cases = [
        case(
            f"{op}/{ftz}",
            "f32>f32",
            f"dst[0] = src[0] {sign} scale;",
            subject,
            scale={"op": op, "ftz": ftz},
        )
        for op, sign in {"multiply": "*", "divide": "/"}.items()
        for ftz in (True, False)
    ]
    outcomes = Run(convcheck, cases, "--device", gpu).outcomes()
    assert outcomes == {c["id"]: "pass" if c["scale"]["ftz"] else "value" for c in cases}


def test_listed_cases_load_again_unchanged(convcheck):
    witness = {"in": 5, "scale": 2, "zero_point": -3, "out": -1}
    cases = [twin(name, False) for name in TWINS]
    cases.append(twin("zero-point-of-result", True, witnesses=[witness]))

    def listed(entries):
        result = convcheck("list", "--json", convcheck.write("cases.json", {"cases": entries}))
        assert result.returncode == 0, result.stderr
        return [
            {k: v for k, v in c.items() if k not in ("file", "line")}
            for c in json.loads(result.stdout)
        ]

    first = listed(cases)
    assert listed(first) == first
    for given, shown in zip(cases, first, strict=True):
        assert {
            "bias",
            "scale",
            "zero_point",
            "result_scale",
            "zero_sign",
        } & given.keys() <= shown.keys()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"bias": 8}, "shifts an integer"),
        ({"result_scale": 3}, "a power of two"),
        ({"scale": 0.5}, "say what the body does"),
        ({"scale": {"op": "divide", "values": []}}, "1 to 32 values"),
        ({"scale": "divide", "witnesses": [{"in": 1}]}, "which value it runs with"),
        ({"witnesses": [{"in": 1, "scale": 2}]}, 'the case has no "scale"'),
        (
            {"scale": "divide", "witnesses": [{"in": 1, "scale": 2, "out": 2}]},
            "contradicts the oracle",
        ),
        ({"scale": "divide", "subject": {"emits": ["cvt"]}}, "is passed at run time"),
        ({"result_scale": 2, "subject": {"emits": ["cvt"]}}, "a routine of your own"),
    ],
)
def test_a_key_that_cannot_apply_is_refused(convcheck, keys, message):
    result = convcheck(
        "list", convcheck.write("c.json", {"cases": [case("a", "f32>f16", "") | keys]})
    )
    assert result.returncode == 2
    assert message in result.stderr
